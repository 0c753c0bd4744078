package file

import (
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/state"
)

var engineTables = []string{"entity", "ecs_format", "ecs_state", "ecs_declarations", "ecs_templates", "ecs_journal"}

// Extras are what migrations have added to a file: lookup tables, views, indexes and their own history. They do not
// change while a world is open, so they are kept in memory, for copies of the world and for its SQL.
type Extras []Extra

// An Extra is one table, view or index.
type Extra struct {
	Type, Name string
	Table      string `db:"tbl_name"`
	SQL        string

	columns []string
	rows    [][]driver.Value
}

// readExtras takes a file that has been screened.
func readExtras(conn *sqlite.Conn, tables []*state.Table, b *budget) (Extras, error) {
	var all, extras Extras
	if err := conn.Select(&all, `SELECT lower(type) AS type, name, tbl_name, sql FROM sqlite_schema
		WHERE sql <> '' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY lower(type) <> 'table', rowid`); err != nil {
		return nil, err
	}
	own := slices.Clone(engineTables)
	for _, t := range tables {
		own = append(own, t.Name)
		for _, definition := range t.DDL()[1:] {
			own = append(own, schemadiff.IndexName(definition))
		}
	}
	for _, e := range all {
		if e.Type == "trigger" || includes(own, []string{e.Name}) {
			continue
		}
		if e.SQL = sqltext.Split(e.SQL)[0].Text; e.Type == "table" {
			if err := e.readRows(conn, b); err != nil {
				return nil, err
			}
		}
		extras = append(extras, e)
	}
	return extras, nil
}

func (e *Extra) readRows(conn *sqlite.Conn, b *budget) error {
	if err := conn.Select(&e.columns, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 0", e.Name); err != nil {
		return err
	}
	list := make([]string, len(e.columns))
	for i, name := range e.columns {
		list[i] = "+" + sqltext.Quote(name) // Without its declared type, the driver leaves a DATE column as it is.
	}
	return b.scan(conn, e.Name, "SELECT "+strings.Join(list, ", ")+" FROM "+sqltext.Quote(e.Name)+" NOT INDEXED", func(row []driver.Value) error {
		e.rows = append(e.rows, slices.Clone(row))
		return nil
	})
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
			return damaged("the %s %s cannot be created: %w", e.Type, e.Name, err)
		}
		if len(e.rows) > 0 {
			if err := e.writeRows(conn); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Extra) writeRows(conn *sqlite.Conn) error {
	b := newInsert(conn, "INSERT", e.Name, e.columns)
	for _, row := range e.rows {
		for _, v := range row {
			if blob, ok := v.([]byte); ok && blob == nil {
				v = []byte{} // The driver reads an empty blob as nil, and binds that as NULL.
			}
			b.add(v)
		}
	}
	return errors.Join(b.flush(), b.close())
}
