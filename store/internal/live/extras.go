package live

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
)

// extras are a session's views and lookup tables, by their names in lower case.
type extras map[string]extra

type extra struct {
	Type, Name, SQL string
	collates        bool
	copies          map[string]*sqlplan.Lookup // of a table, by the index whose order they have
}

func (x *extras) read(conn *sqlite.Conn) error {
	var all []extra
	err := conn.Select(&all, "SELECT type, name, sql FROM sqlite_schema WHERE type = 'view' OR type = 'table' AND rootpage > 0")
	*x = extras{}
	for _, e := range all {
		e.collates = slices.ContainsFunc(slices.Collect(sqltext.Tokens(e.SQL)), func(t sqltext.Token) bool { return t.Is("COLLATE") })
		e.copies = map[string]*sqlplan.Lookup{}
		(*x)[lowerASCII(e.Name)] = e
	}
	return err
}

func (x extras) find(name string) extra {
	if len(x) == 0 {
		return extra{}
	}
	return x[lowerASCII(name)]
}

// lowerASCII folds names as SQLite does.
func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func (x extras) view(name string) string {
	if e := x.find(name); e.Type == "view" {
		return e.SQL
	}
	return ""
}

// lookup is [sqlplan.Database.Lookup].
func (s *Session) lookup(name, index string) *sqlplan.Lookup {
	e := s.extras.find(name)
	if e.Type != "table" || e.copies[index] != nil {
		return e.copies[index]
	}
	columns, err := s.ask("SELECT name, type FROM pragma_table_xinfo("+sqltext.QuoteString(e.Name)+")", nil)
	if err != nil {
		return nil
	}
	order, err := s.orderOf(e.Name, index)
	if err != nil {
		return nil
	}
	rows, err := s.ask("SELECT * FROM "+sqltext.Quote(e.Name)+" "+order, nil)
	if err != nil {
		return nil
	}
	descending, err := s.ask(`SELECT 1 FROM pragma_index_list(`+sqltext.QuoteString(e.Name)+`) l, pragma_index_xinfo(l.name) WHERE "desc"`, nil)
	if err != nil {
		return nil
	}
	table := &sqlplan.Lookup{Name: e.Name, Values: rows.values, Descends: len(descending.values) > 0}
	for c := range slices.Chunk(columns.values, 2) {
		table.Columns = append(table.Columns, sqlplan.LookupColumn{Name: c[0].Text, Type: c[1].Text, Collated: e.collates})
	}
	e.copies[index] = table
	return table
}

// orderOf returns the words that have a table read along an index, or in its own order for "". A table WITHOUT ROWID
// ignores NOT INDEXED, so there they name its primary key.
func (s *Session) orderOf(table, index string) (string, error) {
	if index != "" {
		return "INDEXED BY " + sqltext.Quote(index), nil
	}
	key, err := s.ask(`SELECT name FROM pragma_index_list(`+sqltext.QuoteString(table)+`) l
		WHERE origin = 'pk' AND NOT EXISTS (SELECT 1 FROM pragma_index_xinfo(l.name) WHERE cid = -1)`, nil)
	if err != nil || len(key.values) == 0 {
		return "NOT INDEXED", err
	}
	return s.orderOf(table, key.values[0].Text)
}

// ask runs a query of the session's own.
func (s *Session) ask(query string, args []driver.NamedValue) (_ *heldRows, err error) {
	s.trusted = true
	defer func() { s.trusted = false }()
	prepared, err := s.conn.Driver().Prepare(query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, prepared.Close()) }()
	rows, err := prepared.(driver.StmtQueryContext).QueryContext(context.Background(), args)
	if err != nil {
		return nil, err
	}
	return gather(sqliteRows{rows, s.conn})
}

// queryPlan returns SQLite's plan for a text that stands for the current statement.
func (s *Session) queryPlan(text string, bound []driver.NamedValue) ([]sqlplan.Line, error) {
	rows, err := s.ask("EXPLAIN QUERY PLAN "+text, bound)
	if err != nil {
		return nil, err
	}
	var lines []sqlplan.Line
	for row := range slices.Chunk(rows.values, len(rows.columns)) {
		lines = append(lines, sqlplan.Line{ID: int(row[0].Int()), Parent: int(row[1].Int()), Detail: row[3].Text})
	}
	return lines, nil
}
