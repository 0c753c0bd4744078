package format

import (
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// Extras are what migrations have added to a file: lookup tables, views, indexes and their own history. They do not
// change while a world is open, so they are kept in memory, for copies of the world and for its SQL.
type Extras []Extra

// An Extra is one table, view or index.
type Extra struct {
	Type, Name string
	Table      string `db:"tbl_name"`
	SQL        string

	Columns []string         `db:"-"`
	Rows    [][]driver.Value `db:"-"`
}

// Visible returns the extras that users' SQL can use: the views, and the lookup tables with their indexes.
func (x Extras) Visible() Extras {
	return slices.DeleteFunc(slices.Clone(x), func(e Extra) bool {
		lookup := func(t Extra) bool { return t.Type == "table" && strings.EqualFold(t.Name, e.Table) }
		return strings.HasPrefix(strings.ToLower(e.Table), "ecs_") || e.Type == "index" && !slices.ContainsFunc(x, lookup)
	})
}

// Create adds the extras to a database.
func (x Extras) Create(conn *sqlite.Conn) error {
	for _, e := range x {
		if _, err := conn.Exec(e.SQL); err != nil {
			return Damaged("the %s %s cannot be created: %w", e.Type, e.Name, err)
		}
		if len(e.Rows) > 0 {
			if err := e.writeRows(conn); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Extra) writeRows(conn *sqlite.Conn) error {
	b := sqlite.NewInsert(conn, "INSERT", e.Name, e.Columns)
	for _, row := range e.Rows {
		for _, v := range row {
			b.Add(v)
		}
	}
	return errors.Join(b.Flush(), b.Close())
}
