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

// If any of these read the whole statement again for each line, it would outlast the time limit of the tests.
func TestLongStatementsAreReadOnce(t *testing.T) {
	const lines = 100_000
	for _, c := range []struct{ first, repeated, last string }{
		{"SELECT '", "it''s a line of text;", "';"},
		{`SELECT 1 AS "`, "a line of a long name;", `";`},
		{"SELECT 1 /*", "DELETE FROM entity;", "*/;"},
		{"/*", ".tables of a comment", "*/ SELECT 1;"},
		{"CREATE TRIGGER a AFTER INSERT ON b BEGIN", "SELECT CASE 1 WHEN 1 THEN 2 END;", "END;"},
	} {
		var conversation conversation
		conversation.Shell = &Shell{target: &file{}}
		p := &conversation.splitter
		entries := p.feed(c.first + "\n")
		for range lines {
			if conversation.isStray(c.repeated) || conversation.prompt() == "ecsql> " {
				t.Fatalf("%s: the statement is taken for finished", c.first)
			}
			entries = append(entries, p.feed(c.repeated+"\n")...)
		}
		entries = append(entries, p.feed(c.last+"\n")...)
		if len(entries) != 1 || p.unfinished() {
			t.Errorf("%s: got %d statements", c.first, len(entries))
		}
	}
}

func TestParseCall(t *testing.T) {
	for text, want := range map[string]string{
		`rest`:                       `rest  0`,
		`rest by 7`:                  `rest  7`,
		`say "by 3" BY #4`:           `say "by 3" 4`,
		`trade {"a": [1, 2]}`:        `trade {"a": [1, 2]} 0`,
		`trade '{"a": "it's"}' by 2`: `trade {"a": "it's"} 2`,
		`pay 12 by 1`:                `pay 12 1`,
		`trade {a: 1}`:               `the argument of trade is not JSON`,
		`trade {} {}`:                `usage: .call`,
		`trade {} by`:                `usage: .call`,
		`trade {} by ann`:            `"ann" is not a handle`,
	} {
		c, err := parseCall(text)
		got := fmt.Sprintf("%s %s %d", c.name, []byte(c.argument), c.by)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
