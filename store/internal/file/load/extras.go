package load

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/state"
)

var engineTables = []string{"entity", "ecs_format", "ecs_state", "ecs_declarations", "ecs_templates", "ecs_journal"}

// Extras reads the extras of a file that this process has just written.
func Extras(f *file.File, catalog *state.Catalog) (format.Extras, error) {
	return readExtras(f.Conn, format.Saved(catalog), unlimited())
}

// readExtras takes a file that has been screened.
func readExtras(conn *sqlite.Conn, tables []*state.Table, b *budget) (format.Extras, error) {
	var all, extras format.Extras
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
		if e.Type == "trigger" || screen.Includes(own, []string{e.Name}) {
			continue
		}
		if e.SQL = sqltext.Split(e.SQL)[0].Text; e.Type == "table" {
			if err := readRows(&e, conn, b); err != nil {
				return nil, err
			}
		}
		extras = append(extras, e)
	}
	return extras, nil
}

func readRows(e *format.Extra, conn *sqlite.Conn, b *budget) error {
	if err := conn.Select(&e.Columns, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 0", e.Name); err != nil {
		return err
	}
	list := make([]string, len(e.Columns))
	for i, name := range e.Columns {
		list[i] = "+" + sqltext.Quote(name) // Without its declared type, the driver leaves a DATE column as it is.
	}
	return b.scan(conn, e.Name, "SELECT "+strings.Join(list, ", ")+" FROM "+sqltext.Quote(e.Name)+" NOT INDEXED", func(row []driver.Value) error {
		e.Rows = append(e.Rows, slices.Clone(row))
		return nil
	})
}
