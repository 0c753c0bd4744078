//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const fleet = "testdata/fleet"

// ecsql runs the command, which must succeed, and returns its output.
func ecsql(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("ecsql", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("ecsql %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// A process is the command, running.
type process struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.WriteCloser
	stdout io.ReadCloser
	lines  *bufio.Scanner
	stderr strings.Builder
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), "ecsql", args...), t: t}
	p.Stderr = &p.stderr
	p.stdin, _ = p.StdinPipe()
	p.stdout, _ = p.StdoutPipe()
	p.lines = bufio.NewScanner(p.stdout)
	check(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *process) line() string {
	p.t.Helper()
	if !p.lines.Scan() {
		p.t.Fatalf("it ended with %v\n%s", p.Wait(), &p.stderr)
	}
	return p.lines.Text()
}

// ask sends a script to a shell in CSV mode, and returns its one row.
func (p *process) ask(sql string) string {
	p.t.Helper()
	fmt.Fprintln(p.stdin, sql)
	p.line()
	return p.line()
}

// end sends a signal, unless that is nil, and expects an exit code and a message.
func (p *process) end(signal os.Signal, code int, message string) {
	p.t.Helper()
	if signal != nil {
		check(p.t, p.Process.Signal(signal))
	}
	_, _ = io.Copy(io.Discard, p.stdout)
	_ = p.Wait()
	if got := p.ProcessState.ExitCode(); got != code || !strings.Contains(p.stderr.String(), message) {
		p.t.Fatalf("exit code %d, want %d and %q\n%s", got, code, message, &p.stderr)
	}
}

func builtFleet(t *testing.T) string {
	t.Helper()
	t.Parallel()
	path := filepath.Join(t.TempDir(), "w.db")
	ecsql(t, "build", fleet, "-o", path)
	return path
}

func checkClosed(t *testing.T, path string) {
	t.Helper()
	if left, _ := filepath.Glob(path + "-*"); len(left) > 0 {
		t.Errorf("the world was not closed: %q", left)
	}
}

func TestStoppedRunsFinishAsOneRunDoes(t *testing.T) {
	path := builtFleet(t)
	tick := int64(0)
	for _, c := range []struct {
		signal  os.Signal
		code    int
		message string
		flags   []string
	}{
		{syscall.SIGKILL, -1, "opened", []string{"--rate=60"}},
		{syscall.SIGKILL, -1, "opened", []string{"--save-every=20ms"}},
		{syscall.SIGTERM, 0, "until Ctrl-C", []string{"--save-every=20ms"}},
		{syscall.SIGINT, 1, "stopped after", []string{"--ticks=1000000000"}},
		{syscall.SIGKILL, -1, "opened", []string{"--ticks=1000000000"}},
	} {
		p := start(t, append([]string{"run", fleet, "--db", path}, c.flags...)...)
		check(t, awaitTick(path, tick+2))
		p.end(c.signal, c.code, c.message)
		if c.code >= 0 {
			checkClosed(t, path)
		}
		_, err := fmt.Sscan(ecsql(t, "digest", path), &tick)
		check(t, err)
	}
	ecsql(t, "run", fleet, "--db", path, "--ticks=5")
	once := path + ".once"
	ecsql(t, "run", fleet, "--db", once, "--save-every=1h", "--ticks", strconv.FormatInt(tick+5, 10))
	if got, want := ecsql(t, "digest", path), ecsql(t, "digest", once); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShellFollowsTheFileAndLocksOnlyToWrite(t *testing.T) {
	path := builtFleet(t)
	const where = "SELECT x FROM position WHERE handle = 1;"
	p := start(t, path, "--format=csv")
	expect := func(sql, want string) {
		t.Helper()
		if got := p.ask(sql); got != want {
			t.Fatalf("%s gave %s, want %s", sql, got, want)
		}
	}
	expect(where, "0.0")
	ecsql(t, "run", fleet, "--db", path, "--ticks=2", "--rate=1")
	expect(where, "12.0")
	ecsql(t, "run", fleet, "--db", path, "--ticks=1", "--rate=1", "--fresh")
	expect(where, "6.0")

	expect("UPDATE position SET x = 100; "+where, "100.0")
	start(t, "run", fleet, "--db", path, "--ticks=1").end(nil, 1, "open in another process")
	expect(".unlock\n"+where, "100.0")
	ecsql(t, "run", fleet, "--db", path, "--ticks=1", "--rate=1")
	expect(where, "106.0")

	ecsql(t, "build", "../../testdata/upgrade/v1", "-o", path, "--force")
	expect("SELECT count(*) FROM entity;", "0")
	expect("BEGIN; INSERT INTO entity(x) VALUES (1); SELECT count(*) FROM entity;", "1")
	fmt.Fprintln(p.stdin, ".mode") // Its answer shows that the statement is over, so the signal cannot land in that.
	p.line()
	p.end(syscall.SIGTERM, 1, "the open transaction was rolled back")
	checkClosed(t, path)
}

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func TestBrokenPipeIsQuietAndClosesTheWorld(t *testing.T) {
	path := builtFleet(t)
	p := start(t, path, "UPDATE position SET x = 5; "+endless+"SELECT i FROM n")
	p.line()
	p.stdout.Close()
	p.end(nil, 1, "")
	if p.stderr.Len() > 0 {
		t.Errorf("it said %s", &p.stderr)
	}
	checkClosed(t, path)
}

func TestScriptsFromOtherEditors(t *testing.T) {
	path := builtFleet(t)
	script := ".mode csv\r\nSELECT 1 AS é; -- one\r\n\r\n.mode json\r\nSELECT 2 AS b\r\n"
	wide := []byte{0xff, 0xfe}
	for _, r := range script {
		wide = append(wide, byte(r), byte(r>>8))
	}
	for _, encoded := range []string{"\ufeff" + script, string(wide)} {
		cmd := exec.Command("ecsql", path)
		cmd.Stdin = strings.NewReader(encoded)
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "é\n1\n[{\"b\":2}]\n" {
			t.Errorf("got %q and %v", out, err)
		}
	}
}

func TestPausedRunTicksOnlyWhenThePageAsks(t *testing.T) {
	path := builtFleet(t)
	p := start(t, "run", fleet, "--db", path, "--serve", "--paused", "--ticks=3")
	url := p.line()
	for tick := range 2 {
		if got := ecsql(t, "digest", path); !strings.HasPrefix(got, fmt.Sprint(tick, " ")) {
			t.Fatalf("after %d steps the digest is %s", tick, got)
		}
		response, err := http.Post(url+"step", "application/json", strings.NewReader("{}"))
		check(t, err)
		response.Body.Close()
	}
	p.end(os.Interrupt, 1, "paused until")
	checkClosed(t, path)
}

func TestExplorerIsServedUntilInterrupted(t *testing.T) {
	path := builtFleet(t)
	for _, args := range [][]string{{"serve", path}, {"run", fleet, "--db", path, "--serve"}} {
		p := start(t, args...)
		url := p.line()
		if !strings.HasPrefix(url, "http://127.0.0.1:") {
			t.Fatalf("its address is %s", url)
		}
		response, err := http.Get(url)
		check(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Errorf("%s gave %s", url, response.Status)
		}
		p.end(os.Interrupt, 0, "until Ctrl-C")
		checkClosed(t, path)
	}
}
