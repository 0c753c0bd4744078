package shell

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// However a script falls into lines, the splitter finds the statements, and the places, that reading it whole does.
func TestSplitterAgreesWithReadingTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", " ", "\n", "\n", "\r\n", ";", ";", "'", `"`, "--", "/*", "*/", "CREATE TRIGGER ", " END"}
	for range 5000 {
		script := ""
		for range random.IntN(25) {
			script += pieces[random.IntN(len(pieces))]
		}
		var want, got []string
		for _, s := range sqltext.Split(script) {
			line, column := sqltext.Place(script, s.Offset)
			want = append(want, fmt.Sprintf("%d:%d %q", line, column, s.Text))
		}
		var p splitter
		var entries []entry
		for line := range strings.Lines(script) {
			entries = append(entries, p.feed(line)...)
		}
		for _, e := range append(entries, p.take(true)...) {
			line, column := sqltext.Place(e.lines, e.offset)
			got = append(got, fmt.Sprintf("%d:%d %q", e.first+line, column, e.text))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", script, got, want)
		}
	}
}

func TestVerbOf(t *testing.T) {
	for want, statements := range map[verb][]string{
		ordinary:  {"SELECT 1", "WITH a AS (SELECT 1) VALUES (2)", "EXPLAIN DELETE FROM a", "WITH", "update a SET b = 1"},
		savepoint: {"ROLLBACK TO a", "BEGIN DELETE FROM a", "SAVEPOINT a"},
		begin:     {"BEGIN", "begin /* now */ immediate transaction"},
		commit:    {"COMMIT", "END TRANSACTION"},
		rollback:  {"ROLLBACK TRANSACTION"},
	} {
		for _, statement := range statements {
			if got := verbOf(statement); got != want {
				t.Errorf("%s: got %d, want %d", statement, got, want)
			}
		}
	}
}

func TestExcerptOfALongLine(t *testing.T) {
	before := strings.Repeat("漢", 100)
	lines := strings.Split(excerpt("a\n"+before+"here"+strings.Repeat("\x1b", 100)+"\nb", 2+len(before)), "\n")
	shown, _, _ := strings.Cut(strings.ReplaceAll(lines[0], "漢", "__"), "here")
	if len(shown) != strings.Index(lines[1], "^") || len(lines[1]) > 80 || !strings.HasSuffix(lines[0], "...") {
		t.Errorf("got\n%s\n%s", lines[0], lines[1])
	}
}

func TestHistoryEntries(t *testing.T) {
	for typed, want := range map[string]string{
		"SELECT 1 -- one":                  "SELECT 1 -- one",
		"SELECT '--  ', -- one\n  f(a.b);": "SELECT '--  ', f(a.b);",
		"SELECT 'a\nb';":                   "SELECT 'a\nb';",
	} {
		if got := strings.Join(historyEntries(strings.Split(typed, "\n")), "\n"); got != want {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}

func TestHistoryKeepsTheNewest(t *testing.T) {
	h, long := history(filepath.Join(t.TempDir(), "history")), strings.Repeat("x", 10_000)
	if err := os.WriteFile(string(h), []byte(strings.Repeat("old\n", 2500)), 0o600); err != nil {
		t.Fatal(err)
	} else if err := h.add(long); err != nil {
		t.Fatal(err)
	}
	entries, err := h.load()
	if err != nil || len(entries) != 1000 || entries[999] != long {
		t.Fatalf("got %d entries and %v", len(entries), err)
	}
	if data, _ := os.ReadFile(string(h)); strings.Count(string(data), "\n") != 1000 {
		t.Error("the file was not cut down")
	}
}
