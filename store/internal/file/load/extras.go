package load

import (
	"database/sql/driver"
	"slices"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/state"
)

var engineObjects = []string{"entity", "ecs_format", "ecs_state", "ecs_journal", format.LoadedIndex, format.LedgerTable}

func (l *loader) readExtras() error {
	var all format.Extras
	err := l.conn.Select(&all, `SELECT lower(type) AS type, name, tbl_name, sql FROM sqlite_schema
		WHERE sql <> '' AND lower(type) <> 'trigger' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND lower(tbl_name) NOT GLOB ?
		ORDER BY lower(type) <> 'table', rowid`, format.HistoryPrefix+"*")
	if err != nil {
		return err
	}
	own := ownNames(l.draft.Catalog)
	for _, e := range all {
		if own[screen.Fold(e.Name)] {
			continue
		}
		e.SQL = sqltext.Split(e.SQL)[0].Text
		if e.Type == "table" {
			if err := readExtraRows(l.conn.Conn, &e, l.budget); err != nil {
				return err
			}
		}
		l.image.Extras = append(l.image.Extras, e)
	}
	if l.Into != nil && !l.image.Extras.Same(l.Into.Extras) {
		return errUpgraded
	}
	return nil
}

// ownNames returns the tables and indexes that the engine makes.
func ownNames(catalog *state.Catalog) map[string]bool {
	own := map[string]bool{}
	for _, name := range engineObjects {
		own[name] = true
	}
	for _, list := range format.Lists {
		own[list.Table] = true
	}
	for _, t := range format.Saved(catalog) {
		own[screen.Fold(t.Name)] = true
		for _, definition := range t.DDL()[1:] {
			own[screen.Fold(schemadiff.IndexName(definition))] = true
		}
	}
	return own
}

func readExtraRows(conn *sqlite.Conn, e *format.Extra, b *budget) error {
	if err := conn.Select(&e.Columns, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 0", e.Name); err != nil {
		return err
	}
	query := "SELECT " + sqltext.QuoteAll(e.Columns) + " FROM " + sqltext.Quote(e.Name) + " NOT INDEXED"
	return conn.Scan(query, b.paying(e.Name, func(row []driver.Value) error {
		e.Rows = append(e.Rows, slices.Clone(row))
		return nil
	}))
}
