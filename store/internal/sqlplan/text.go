package sqlplan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/sqlparse"
)

// A text is SQL in which every table is being given an alias of its own, so that the lines of SQLite's plan can be told
// apart. A view, or a CTE that is used again, is written out in its place as a text of its own.
type text struct {
	sql     string
	span    sqlparse.Span
	edits   map[int]edit // by where they start
	aliases map[*sqlparse.Table]string
	usedAt  int // where the statement uses the view that this is of, or -1
}

// An edit replaces what runs up to an offset.
type edit struct {
	to            int
	before, after string
	between       *text
}

func newText(sql string, span sqlparse.Span, usedAt int) *text {
	return &text{sql: sql, span: span, edits: map[int]edit{}, aliases: map[*sqlparse.Table]string{}, usedAt: usedAt}
}

// place turns an offset in the text into one in the statement.
func (t *text) place(at int) int {
	if t.usedAt >= 0 {
		return t.usedAt
	}
	return at
}

func (t *text) replace(span sqlparse.Span, with string) {
	t.edits[span.From] = edit{to: span.To, before: " " + with + " "}
}

func (t *text) requalify(qualifier sqlparse.Name, alias string) {
	if qualifier.Given() {
		t.replace(qualifier.Span, alias)
	}
}

// writeOut puts the query of a CTE or a view in the place of its name.
func (t *text) writeOut(table *sqlparse.Table, alias string, def *sqlparse.CTE, query *text) {
	e := edit{to: table.To, before: " (", between: query, after: ")"}
	if def.Columns != nil {
		var names []string
		for _, name := range def.Columns {
			names = append(names, name.Text)
		}
		e.before = " (WITH ecs_view(" + sqltext.QuoteAll(names) + ") AS ("
		e.after = ") SELECT * FROM ecs_view AS " + alias + ")"
	}
	t.edits[table.From] = e
}

// alias returns a table's own alias, and puts it in the text.
func (p *planner) alias(t *text, table *sqlparse.Table) string {
	if t.aliases[table] == "" {
		p.aliases++
		t.aliases[table] = "ecs_" + strconv.Itoa(p.aliases)
	}
	if table.Alias.Given() {
		t.replace(table.Alias.Span, t.aliases[table])
	} else {
		t.replace(sqlparse.Span{From: table.To, To: table.To}, "AS "+t.aliases[table])
	}
	return t.aliases[table]
}

func (t *text) write(b *strings.Builder) {
	at := t.span.From
	for _, from := range slices.Sorted(maps.Keys(t.edits)) {
		e := t.edits[from]
		b.WriteString(t.sql[at:from])
		b.WriteString(e.before)
		if e.between != nil {
			e.between.write(b)
		}
		b.WriteString(e.after)
		at = e.to
	}
	b.WriteString(t.sql[at:t.span.To])
}
