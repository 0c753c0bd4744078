package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// commentMarks has the kinds of block that may be files or excerpts.
var commentMarks = map[string]string{"go": "//", "sql": "--", "yaml": "#"}

// A source is a file that a page may quote.
type source struct {
	path, kind string
	lines      []string
}

// readSources reads every Go, SQL and YAML file. Doing so also tells go test's cache that the pages depend on them.
func readSources(root string) ([]source, error) {
	var sources []source
	files := os.DirFS(root)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		kind := map[string]string{
			".go": "go", ".sql": "sql", ".yaml": "yaml", ".components": "yaml", ".template": "yaml", ".gameobjects": "yaml",
		}[path.Ext(name)]
		if kind == "" || !entry.Type().IsRegular() {
			return nil
		}
		text, err := fs.ReadFile(files, name)
		if kind != "go" || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "examples/") {
			sources = append(sources, source{name, kind, squeeze(strings.Split(string(text), "\n"))})
		}
		return err
	})
	return sources, err
}

// squeeze drops blank lines and indentation, and makes each run of white space one space.
func squeeze(lines []string) []string {
	var squeezed []string
	for _, line := range lines {
		if words := strings.Fields(line); len(words) > 0 {
			squeezed = append(squeezed, strings.Join(words, " "))
		}
	}
	return squeezed
}

// findExcerpt returns nil if a source of the block's kind holds it, and otherwise says where the closest one differs.
func findExcerpt(b block, sources []source) error {
	want, gap := squeeze(b.lines), commentMarks[b.kind]+" …"
	if !slices.ContainsFunc(want, func(line string) bool { return line != gap }) {
		return fmt.Errorf("the %s block is empty", b.kind)
	}
	best, closest := 0, ""
	for _, s := range sources {
		if s.kind != b.kind {
			continue
		}
		if n := matched(want, s.lines, gap); n == len(want) {
			return nil
		} else if n > best {
			best, closest = n, s.path
		}
	}
	if closest == "" {
		return fmt.Errorf("no %s file that tests run has the line %q", b.kind, want[0])
	}
	return fmt.Errorf("not an excerpt: %s comes closest, but does not go on with %q", closest, want[best])
}

// matched returns how many of the first lines of want stand in have, in order, and together but for the gaps.
func matched(want, have []string, gap string) int {
	end := slices.Index(want, gap)
	if end < 0 {
		end = len(want)
	}
	best := 0
	for start := range len(have) + 1 {
		n := 0
		for n < end && start+n < len(have) && have[start+n] == want[n] {
			n++
		}
		if n == len(want) {
			return n
		} else if n == end {
			return end + 1 + matched(want[end+1:], have[start+n:], gap)
		}
		best = max(best, n)
	}
	return best
}
