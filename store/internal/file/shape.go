package file

import (
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/state"
)

// plainColumns returns the columns of a table that the engine reads, and refuses one that could run code when it is
// read: a view, a virtual table, or a table with generated columns.
func plainColumns(db sqlx.Queryer, table string) ([]string, error) {
	var plain bool
	err := sqlx.Get(db, &plain, `SELECT count(*) FROM sqlite_schema
		WHERE name = ? COLLATE NOCASE AND type = 'table' AND rootpage > 0 AND sql LIKE 'CREATE TABLE%'`, table)
	if err != nil {
		return nil, classify(err)
	} else if !plain {
		return nil, damaged("the table %s is missing", table)
	}
	var columns []struct {
		Name   string
		Hidden int
	}
	if err := sqlx.Select(db, &columns, "SELECT name, hidden FROM pragma_table_xinfo(?)", table); err != nil {
		return nil, classify(err)
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		if names[i] = c.Name; c.Hidden != 0 {
			return nil, damaged("%s.%s is a generated column", table, c.Name)
		}
	}
	return names, nil
}

// checkShape refuses a table that a save would not keep whole: one with other columns than declared, or with another
// unique index, on which replacing a row would delete a second.
func checkShape(db sqlx.Queryer, table string, columns, indexes []string) error {
	found, err := plainColumns(db, table)
	if err != nil {
		return err
	}
	sorted := func(names []string) string {
		return strings.Join(slices.Sorted(slices.Values(strings.Split(strings.ToLower(strings.Join(names, ",")), ","))), ",")
	}
	if sorted(found) != sorted(columns) {
		return damaged("the table %s has the columns %s, but is declared with %s", table, strings.Join(found, ", "), strings.Join(columns, ", "))
	}
	var unique []string
	if err := sqlx.Select(db, &unique, `SELECT name FROM pragma_index_list(?) WHERE "unique" AND origin <> 'pk'`, table); err != nil {
		return classify(err)
	}
	for _, name := range unique {
		if !slices.Contains(indexes, name) {
			return damaged("the table %s has the unique index %s, which is not declared; drop it, and declare the fields unique", table, name)
		}
	}
	return nil
}

// indexNames returns the names of the indexes that a table is declared with.
func indexNames(t *state.Table) (names []string) {
	for _, statement := range t.DDL()[1:] {
		for token := range sqltext.Tokens(statement) {
			if token.Kind == sqltext.Name {
				names = append(names, token.Unquoted())
				break
			}
		}
	}
	return names
}
