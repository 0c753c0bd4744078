package manual

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A checkout is a repository whose pages are checked.
type checkout struct {
	root    string
	sources []source
}

// check returns the faults of a page, each with its line.
func (c checkout) check(name string, term *terminal) []error {
	text, err := os.ReadFile(filepath.Join(c.root, name))
	if err != nil {
		return []error{err}
	}
	var faults []error
	note := func(line int, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", name, line, err))
		}
	}
	p := parsePage(string(text))
	for i, b := range p.blocks {
		note(b.line, c.checkBlock(b, p.blocks[i+1:], term))
	}
	for _, l := range p.links {
		note(l.line, c.checkLink(name, l.target))
	}
	return faults
}

func (c checkout) checkBlock(b block, later []block, term *terminal) error {
	switch path := filePath(b); {
	case b.unclosed:
		return errors.New("the block is never closed")
	case path != "":
		if !slices.ContainsFunc(later, func(b block) bool { return b.kind == "console" }) {
			return fmt.Errorf("no command follows that could use %s", path)
		}
		return writeFile(filepath.Join(term.folder, path), b.text())
	}
	switch b.kind {
	case "text":
		return nil
	case "console":
		return term.play(b)
	case "sh":
		return c.checkRunByCI(b)
	case "go", "yaml":
		return findExcerpt(b, c.sources)
	case "sql":
		return c.checkSQL(b, term)
	}
	return fmt.Errorf("unknown kind of block %q; use console, go, sh, sql, text or yaml", b.kind)
}

var relativePath = regexp.MustCompile(`^[\w./-]+\.\w+$`)

// filePath returns the path in the comment that starts a block, if there is one.
func filePath(b block) string {
	mark, ok := commentMarks[b.kind]
	if !ok || len(b.lines) == 0 {
		return ""
	}
	if path, ok := strings.CutPrefix(b.lines[0], mark+" "); ok && relativePath.MatchString(path) && filepath.IsLocal(path) {
		return path
	}
	return ""
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

func (c checkout) checkSQL(b block, term *terminal) error {
	notExcerpt := findExcerpt(b, c.sources)
	if notExcerpt == nil {
		return nil
	}
	out, err := term.run("ecsql world.db", b.text())
	if err == nil && term.status != 0 {
		return fmt.Errorf("%w, and ecsql world.db refuses it:\n%s", notExcerpt, out)
	}
	return err
}

var shellComment = regexp.MustCompile(`(?m)(^|\s)#.*$`)

func (c checkout) checkRunByCI(b block) error {
	statements := func(script string) []string {
		return squeeze(strings.Split(shellComment.ReplaceAllString(script, ""), "\n"))
	}
	var run []string
	for _, name := range []string{"run", "install"} {
		script, err := os.ReadFile(filepath.Join(c.root, ".ci", name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		run = append(run, statements(string(script))...)
	}
	var faults []error
	for _, command := range statements(b.text()) {
		whole := regexp.MustCompile(`(^|[ (])` + regexp.QuoteMeta(command) + `($|[ );])`)
		if !slices.ContainsFunc(run, whole.MatchString) {
			faults = append(faults, fmt.Errorf("neither .ci/run nor .ci/install has %q", command))
		}
	}
	return errors.Join(faults...)
}

func (c checkout) checkLink(from, target string) error {
	u, err := url.Parse(target)
	if err != nil || u.IsAbs() {
		return err
	}
	to := from
	if u.Path != "" {
		to = filepath.Join(filepath.Dir(from), u.Path)
	}
	if _, err := os.Stat(filepath.Join(c.root, to)); err != nil || !filepath.IsLocal(to) {
		return fmt.Errorf("link to %s: the repository has no %s", target, to)
	} else if u.Fragment == "" || filepath.Ext(to) != ".md" {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(c.root, to))
	if err == nil && !parsePage(string(text)).anchors[u.Fragment] {
		return fmt.Errorf("link to %s: %s has no such heading", target, to)
	}
	return err
}
