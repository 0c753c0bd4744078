package screen

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Column is a row of SQLite's table_xinfo.
type Column struct {
	Name, Type string
	Hidden, PK int
}

// Tables are the ordinary tables of a file. SQLite has no index of its schema, so they are listed once for all checks.
type Tables struct {
	db    sqlx.Queryer
	names map[string]bool
}

// ReadTables lists them.
func ReadTables(db sqlx.Queryer) (Tables, error) {
	var names []string
	err := sqlx.Select(db, &names, "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND sql LIKE 'CREATE TABLE%'")
	t := Tables{db, make(map[string]bool, len(names))}
	for _, name := range names {
		t.names[Fold(name)] = true
	}
	return t, format.Classify(err)
}

// Has reports whether there is an ordinary table of this name.
func (t Tables) Has(name string) bool { return t.names[Fold(name)] }

// columns returns those of a table that the engine reads, and refuses one that could run code when it is read: a view,
// a virtual table, or a table with generated columns.
func (t Tables) columns(table string) (columns []Column, err error) {
	if !t.Has(table) {
		return nil, format.Damaged("the table %s is missing", table)
	}
	if err := sqlx.Select(t.db, &columns, "SELECT name, type, hidden, pk FROM pragma_table_xinfo(?)", table); err != nil {
		return nil, format.Classify(err)
	}
	for _, c := range columns {
		if c.Hidden != 0 {
			return nil, format.Damaged("%s.%s is a generated column", table, c.Name)
		}
	}
	return columns, nil
}

// A Shape is what a save relies on in a table.
type Shape struct {
	table   string
	columns []string   // each as its name and its type, those of the key first
	unique  [][]string // the sets of columns in which no two rows agree, the key first
}

// The shapes of the engine's own tables.
var (
	Entity  = Shape{"entity", []string{"handle INTEGER", "slot INTEGER", "template TEXT"}, [][]string{{"handle"}}}
	Journal = Shape{
		"ecs_journal", []string{"id INTEGER", "component TEXT", "layout TEXT", "checksum INTEGER", "data BLOB"}, [][]string{{"id"}},
	}
	Ledger = Shape{format.LedgerTable, []string{"key TEXT", "value BLOB"}, [][]string{{"key"}}}
	State  = Shape{"ecs_state", []string{
		"id INTEGER", "version INTEGER", "tick INTEGER", "seed INTEGER", "next_handle INTEGER", "journal_rows INTEGER",
		"saves INTEGER", "features TEXT",
	}, [][]string{{"id"}}}
)

// Declarations is the shape of a table that holds one of a schema's lists.
func Declarations(table string) Shape {
	return Shape{table, []string{"name TEXT", "declaration TEXT"}, [][]string{{"name"}}}
}

// Component is the shape of a component's table.
func Component(t *state.Table) Shape {
	names := shape.ColumnNames(t.Component)
	key := names[:len(names)-len(t.Columns)]
	s := Shape{table: t.Name, unique: [][]string{key}}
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

// Check refuses a table that a save would not keep whole: one with other columns, types or key than declared, or with
// another unique index, on which replacing a row would delete a second.
func (t Tables) Check(s Shape) error {
	columns, err := t.columns(s.table)
	if err != nil {
		return err
	}
	var found, key []string
	for _, c := range columns {
		if strings.EqualFold(c.Type, "INT") {
			c.Type = "INTEGER"
		}
		found = append(found, c.Name+" "+c.Type)
		if c.PK > 0 {
			key = append(key, c.Name)
		}
	}
	list := func(names []string) string { return strings.Join(names, ", ") }
	switch {
	case len(found) != len(s.columns) || !includes(found, s.columns):
		return format.Damaged("the table %s has the columns %s, but is declared with %s", s.table, list(found), list(s.columns))
	case len(key) != len(s.unique[0]) || !includes(key, s.unique[0]):
		return format.Damaged("the primary key of the table %s is %s, and must be %s", s.table, cmp.Or(list(key), "missing"), list(s.unique[0]))
	}
	return s.checkIndexes(t.db)
}

func (s Shape) checkIndexes(db sqlx.Queryer) error {
	var indexes []string
	if err := sqlx.Select(db, &indexes, `SELECT name FROM pragma_index_list(?) WHERE "unique"`, s.table); err != nil {
		return format.Classify(err)
	}
	for _, index := range indexes {
		var columns []sql.NullString
		if err := sqlx.Select(db, &columns, `SELECT name FROM pragma_index_xinfo(?) WHERE key AND coll LIKE 'BINARY'`, index); err != nil {
			return format.Classify(err)
		}
		names := make([]string, len(columns))
		for i, c := range columns {
			names[i] = c.String
		}
		if !slices.ContainsFunc(s.unique, func(group []string) bool { return includes(names, group) }) {
			return format.Damaged("the table %s has the unique index %s, which is not declared; drop it, and declare the fields unique", s.table, index)
		}
	}
	return nil
}

// includes reports whether all has each of some, in any case.
func includes(all, some []string) bool {
	have := make(map[string]bool, len(all))
	for _, name := range all {
		have[Fold(name)] = true
	}
	for _, name := range some {
		if !have[Fold(name)] {
			return false
		}
	}
	return true
}
