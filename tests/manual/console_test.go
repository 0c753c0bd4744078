package manual

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// patience is how long a command may take, with compiling, before it is taken for hung.
const patience = 5 * time.Minute

// A terminal runs the commands of one page.
type terminal struct {
	folder    string // where the page's files go
	bin       string // the folder of ecsql
	workspace string // a value for GOWORK
	cwd       string // a file that holds the working folder between commands
	status    int    // of the last command
}

// goFlags are the user's, and one that leaves out the debugging information, which takes most of a link's time.
var goFlags = sync.OnceValue(func() string {
	own, _ := exec.Command("go", "env", "GOFLAGS").Output() // Without Go, the pages that need it fail.
	return strings.TrimSpace(string(own)) + " -ldflags=-w"
})

// run returns the command's stdout and stderr, and keeps its status and working folder for the next.
func (t *terminal) run(command, stdin string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	script := fmt.Sprintf(`cd "$(<"$MANUAL_CWD")" || exit; trap 'pwd >"$MANUAL_CWD"' EXIT; (exit %d); %s`, t.status, command)
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script)
	cmd.Env = append(os.Environ(), "MANUAL_CWD="+t.cwd, "GOWORK="+t.workspace, "LC_ALL=C.UTF-8", "GOFLAGS="+goFlags(),
		"PATH="+t.bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	cmd.Stdin = strings.NewReader(stdin)
	cmd.WaitDelay = patience / 10
	out, err := cmd.CombinedOutput()
	t.status = cmd.ProcessState.ExitCode()
	if t.status > 0 {
		err = nil
	}
	return string(out), err
}

// play runs the commands of a console block, and compares their output with what the block shows.
func (t *terminal) play(b block) error {
	lines := b.lines
	if len(lines) == 0 || !strings.HasPrefix(lines[0], "$ ") {
		return fmt.Errorf(`a console block starts with "$ "`)
	}
	for len(lines) > 0 {
		command, n := lines[0][len("$ "):], 1
		for ; n < len(lines) && unfinished(command); n++ {
			command += "\n" + strings.TrimPrefix(lines[n], "> ")
		}
		shown := ""
		for lines = lines[n:]; len(lines) > 0 && !strings.HasPrefix(lines[0], "$ "); lines = lines[1:] {
			shown += lines[0] + "\n"
		}
		got, err := t.run(command, "")
		switch {
		case err != nil:
			return fmt.Errorf("$ %s\n%w\n%s", command, err, got)
		case !shows(shown, got):
			return fmt.Errorf("$ %s\nprinted:\n%s\nbut the page shows:\n%s", command, got, shown)
		case t.status != 0 && (lastLine(shown) == "" || lastLine(shown) == "…"):
			return fmt.Errorf("$ %s\nexited with %d, and the page does not show its last line:\n%s", command, t.status, got)
		}
	}
	return nil
}

// unfinished reports whether bash would wait for more after the command.
func unfinished(command string) bool {
	complaint, _ := exec.Command("bash", "-n", "-c", command).CombinedOutput()
	return strings.HasSuffix(command, `\`) || len(complaint) > 0
}

var lineEnd = regexp.MustCompile(`[ \t\r]*\n`)

// shows reports whether a page's text fits a command's output, but for white space at the ends of lines.
func shows(shown, got string) bool {
	trim := func(s string) string { return strings.TrimRight(lineEnd.ReplaceAllString(s+"\n", "\n"), "\n") + "\n" }
	var pattern strings.Builder
	for line := range strings.Lines(trim(shown)) {
		if strings.TrimSpace(line) == "…" {
			pattern.WriteString(`(.*\n)?`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return regexp.MustCompile(`(?s)\A` + pattern.String() + `\z`).MatchString(trim(got))
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndex(text, "\n")+1:])
}
