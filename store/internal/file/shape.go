package file

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/store/internal/state"
)

type columnInfo struct {
	Name, Type string
	Hidden, PK int
}

// plainColumns returns the columns of a table that the engine reads, and refuses one that could run code when it is
// read: a view, a virtual table, or a table with generated columns.
func plainColumns(db sqlx.Queryer, table string) (columns []columnInfo, err error) {
	var plain bool
	err = sqlx.Get(db, &plain, `SELECT count(*) FROM sqlite_schema
		WHERE name = ? COLLATE NOCASE AND type = 'table' AND rootpage > 0 AND sql LIKE 'CREATE TABLE%'`, table)
	if err != nil {
		return nil, classify(err)
	} else if !plain {
		return nil, damaged("the table %s is missing", table)
	}
	if err := sqlx.Select(db, &columns, "SELECT name, type, hidden, pk FROM pragma_table_xinfo(?)", table); err != nil {
		return nil, classify(err)
	}
	for _, c := range columns {
		if c.Hidden != 0 {
			return nil, damaged("%s.%s is a generated column", table, c.Name)
		}
	}
	return columns, nil
}

// A shape is what a save relies on in a table.
type shape struct {
	table   string
	columns []string   // each as its name and its type, those of the key first
	unique  [][]string // the sets of columns in which no two rows agree, the key first
}

var (
	entityShape  = shape{"entity", []string{"handle INTEGER", "slot INTEGER", "template TEXT"}, [][]string{{"handle"}}}
	journalShape = shape{
		"ecs_journal", []string{"id INTEGER", "component TEXT", "layout TEXT", "checksum INTEGER", "data BLOB"}, [][]string{{"id"}},
	}
	stateShape = shape{"ecs_state", []string{
		"id INTEGER", "version INTEGER", "tick INTEGER", "seed INTEGER", "next_handle INTEGER", "journal_rows INTEGER",
		"saves INTEGER", "features TEXT",
	}, [][]string{{"id"}}}
)

func declarationsShape(table string) shape {
	return shape{table, []string{"name TEXT", "declaration TEXT"}, [][]string{{"name"}}}
}

func shapeOf(t *state.Table) shape {
	names := t.ColumnNames()
	key := names[:len(names)-len(t.Columns)]
	s := shape{table: t.Name, unique: [][]string{key}}
	for _, name := range key {
		s.columns = append(s.columns, name+" INTEGER")
	}
	for _, c := range t.Columns {
		s.columns = append(s.columns, c.Name+" "+c.Codec.SQL)
	}
	for _, ix := range t.Indexes {
		var group []string
		for _, c := range ix.Columns {
			group = append(group, c.Name)
		}
		if ix.Unique {
			s.unique = append(s.unique, group)
		}
	}
	return s
}

// check refuses a table that a save would not keep whole: one with other columns, types or key than declared, or with
// another unique index, on which replacing a row would delete a second.
func (s shape) check(db sqlx.Queryer) error {
	columns, err := plainColumns(db, s.table)
	if err != nil {
		return err
	}
	var found, key []string
	for _, c := range columns {
		if strings.EqualFold(c.Type, "INT") {
			c.Type = "INTEGER"
		}
		if found = append(found, c.Name+" "+c.Type); c.PK > 0 {
			key = append(key, c.Name)
		}
	}
	list := func(names []string) string { return strings.Join(names, ", ") }
	switch {
	case len(found) != len(s.columns) || !includes(found, s.columns):
		return damaged("the table %s has the columns %s, but is declared with %s", s.table, list(found), list(s.columns))
	case len(key) != len(s.unique[0]) || !includes(key, s.unique[0]):
		return damaged("the primary key of the table %s is %s, and must be %s", s.table, cmp.Or(list(key), "missing"), list(s.unique[0]))
	}
	return s.checkIndexes(db)
}

func (s shape) checkIndexes(db sqlx.Queryer) error {
	var indexes []string
	if err := sqlx.Select(db, &indexes, `SELECT name FROM pragma_index_list(?) WHERE "unique"`, s.table); err != nil {
		return classify(err)
	}
	for _, index := range indexes {
		var columns []sql.NullString
		if err := sqlx.Select(db, &columns, `SELECT name FROM pragma_index_xinfo(?) WHERE key AND coll LIKE 'BINARY'`, index); err != nil {
			return classify(err)
		}
		names := make([]string, len(columns))
		for i, c := range columns {
			names[i] = c.String
		}
		if !slices.ContainsFunc(s.unique, func(group []string) bool { return includes(names, group) }) {
			return damaged("the table %s has the unique index %s, which is not declared; drop it, and declare the fields unique", s.table, index)
		}
	}
	return nil
}

// includes reports whether all has each of some, in any case.
func includes(all, some []string) bool {
	for _, name := range some {
		if !slices.ContainsFunc(all, func(other string) bool { return strings.EqualFold(name, other) }) {
			return false
		}
	}
	return true
}
