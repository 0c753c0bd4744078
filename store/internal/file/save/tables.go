package save

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Tally counts what was written.
type Tally struct{ Rows, Bytes int64 }

func (t *Tally) add(rows, bytes int) {
	t.Rows += int64(rows)
	t.Bytes += int64(bytes)
}

// tables write rows to one database.
//
// A row whose indexed values change is replaced, so that any valid version can be saved over any other. A row that still
// holds a unique value that another is taking is deleted by SQLite; it has changed too, so its turn will come.
type tables struct {
	conn       *sqlite.Conn
	entities   entityWriter
	components []*componentWriter // the saved ones
	byID       []*componentWriter
	tally      Tally
}

func newTables(conn *sqlite.Conn, catalog *state.Catalog) *tables {
	all := &tables{conn: conn, byID: make([]*componentWriter, len(catalog.Tables))}
	all.entities.rowWriter = all.newRowWriter("entity", []string{"handle", "slot", "template"})
	for _, t := range format.Saved(catalog) {
		w := &componentWriter{rowWriter: all.newRowWriter(t.Name, shape.ColumnNames(t.Component)), conn: conn, table: t, updater: newUpdater(t)}
		w.truncates = conn.Statement("DELETE FROM " + sqltext.Quote(t.Name) + " WHERE handle = ? AND instance >= ?")
		all.components = append(all.components, w)
		all.byID[t.ID] = w
	}
	return all
}

func (all *tables) flush() error {
	err := all.entities.flush()
	for i := 0; i < len(all.components) && err == nil; i++ {
		err = all.components[i].flush()
	}
	return err
}

// discard drops what a failed transaction has left waiting.
func (all *tables) discard() {
	all.entities.discard()
	for _, w := range all.components {
		w.discard()
	}
}

func (all *tables) close() error {
	errs := []error{all.entities.close()}
	for _, w := range all.components {
		w.updater.close()
		errs = append(errs, w.close(), w.truncates.Close())
	}
	return errors.Join(errs...)
}

// A rowWriter has the statements of one table.
type rowWriter struct {
	replaces, erases *sqlite.Batch
	tally            *Tally
}

func (all *tables) newRowWriter(table string, columns []string) rowWriter {
	return rowWriter{
		replaces: sqlite.NewInsert(all.conn, "REPLACE", table, columns),
		erases:   sqlite.NewBatch(all.conn, "DELETE FROM "+sqltext.Quote(table)+" WHERE handle IN (", "?", ")", 1),
		tally:    &all.tally,
	}
}

func (w *rowWriter) addErase(h schema.Handle) {
	w.erases.Add(int64(h))
	w.tally.add(1, 0)
}

// erase sorts the rows first, as write does, because SQLite moves along a B-tree far faster than it seeks in one.
func (w *rowWriter) erase(members []state.Member) error {
	for _, m := range state.ByHandle(members) {
		w.addErase(m.Handle)
	}
	return w.erases.Flush()
}

func (w *rowWriter) flush() error { return cmp.Or(w.erases.Flush(), w.replaces.Flush()) }

func (w *rowWriter) discard() {
	w.replaces.Discard()
	w.erases.Discard()
}

func (w *rowWriter) close() error { return errors.Join(w.replaces.Close(), w.erases.Close()) }

type entityWriter struct{ rowWriter }

func (w *entityWriter) write(s *state.Snapshot, members []state.Member) error {
	for _, m := range state.ByHandle(members) {
		w.add(m.Handle, int64(m.Slot), s.Template(m.Slot))
	}
	return w.replaces.Flush()
}

func (w *entityWriter) add(h schema.Handle, slot int64, template string) {
	w.replaces.Add(int64(h))
	w.replaces.Add(slot)
	if template == "" {
		w.replaces.Add(nil)
	} else {
		w.replaces.Add(template)
	}
	w.tally.add(1, 12+len(template))
}

type componentWriter struct {
	rowWriter
	conn      *sqlite.Conn
	table     *state.Table
	updater   updater
	truncates sqlite.Statement // a list
}

func (w *componentWriter) write(s *state.Snapshot, members []state.Member) error {
	for _, m := range state.ByHandle(members) {
		w.add(m.Handle, s.Rows(w.table, m.Slot))
	}
	return w.replaces.Flush()
}

func (w *componentWriter) add(h schema.Handle, rows pages.Rows) {
	for i := range rows.Len {
		w.addRow(h, i, rows.At(i))
	}
}

func (w *componentWriter) addRow(h schema.Handle, instance int, row pages.Row) {
	w.replaces.Add(int64(h))
	if w.table.Multiple {
		w.replaces.Add(int64(instance))
	}
	bytes := 8
	for _, c := range w.table.Columns {
		v := row.Cell(c.Field)
		w.replaces.Add(c.Codec.ToSQL(v))
		bytes += 8 + len(v.Text)
	}
	w.tally.add(1, bytes)
}

// editLists writes those instances that differ, for entities that have the component at one slot in both snapshots.
func (w *componentWriter) editLists(before, after *state.Snapshot, members []state.Member) error {
	for _, m := range state.ByHandle(members) {
		old, rows := before.Rows(w.table, m.Slot), after.Rows(w.table, m.Slot)
		if rows.Len < old.Len {
			if err := w.truncates.Exec(int64(m.Handle), int64(rows.Len)); err != nil {
				return err
			}
			w.tally.add(1, 0)
		}
		for i := range rows.Len {
			if i >= old.Len || differ(w.table.Columns, old.At(i), rows.At(i)) {
				w.addRow(m.Handle, i, rows.At(i))
			}
		}
	}
	return w.replaces.Flush()
}

func differ(columns []*state.Column, a, b pages.Row) bool {
	return slices.ContainsFunc(columns, func(c *state.Column) bool { return a.Cell(c.Field) != b.Cell(c.Field) })
}

const updateState = "UPDATE ecs_state SET version = ?, tick = ?, seed = ?, next_handle = ?, journal_rows = ?, saves = ?"

// stateValues returns the arguments of updateState.
func stateValues(s *state.Snapshot, journalRows int64, saves format.Saves) []driver.Value {
	return []driver.Value{s.Version, s.Tick, s.Seed, int64(s.NextHandle), journalRows, int64(saves)}
}
