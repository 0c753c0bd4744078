package save

import (
	"errors"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/state"
)

var entityColumns = []string{"handle", "slot", "template"}

// A tableWriter writes the rows of one component, or of the entities themselves if table is nil.
//
// Rows are replaced, not updated, so that any valid version can be saved over any other. A row that still holds a
// unique value that another is taking is deleted by SQLite; it has changed too, so its turn will come.
type tableWriter struct {
	table            *state.Table
	replaces, erases *sqlite.Batch
	tally            *Tally
}

// A Tally counts what was written.
type Tally struct{ Rows, Bytes int64 }

func newTableWriter(conn *sqlite.Conn, t *state.Table, tally *Tally) *tableWriter {
	name, columns := "entity", entityColumns
	if t != nil {
		name, columns = t.Name, t.ColumnNames()
	}
	erases := sqlite.NewBatch(conn, "DELETE FROM "+sqltext.Quote(name)+" WHERE handle IN (", "?", ")", 1)
	return &tableWriter{t, sqlite.NewInsert(conn, "REPLACE", name, columns), erases, tally}
}

func (w *tableWriter) erase(members []state.Member) error {
	for _, m := range state.ByHandle(members) {
		w.erases.Add(int64(m.Handle))
	}
	w.tally.Rows += int64(len(members))
	return w.erases.Flush()
}

// write sorts the rows first, because SQLite moves along a B-tree far faster than it seeks in one.
func (w *tableWriter) write(s *state.Snapshot, members []state.Member) error {
	for _, m := range state.ByHandle(members) {
		if w.table == nil {
			w.addEntity(m, s.Template(m.Slot))
		} else {
			w.addComponent(s, m)
		}
	}
	return w.replaces.Flush()
}

func (w *tableWriter) addEntity(m state.Member, template string) {
	w.replaces.Add(int64(m.Handle))
	w.replaces.Add(int64(m.Slot))
	if template == "" {
		w.replaces.Add(nil)
	} else {
		w.replaces.Add(template)
	}
	w.tally.Rows, w.tally.Bytes = w.tally.Rows+1, w.tally.Bytes+int64(12+len(template))
}

func (w *tableWriter) addComponent(s *state.Snapshot, m state.Member) {
	rows := s.Rows(w.table, m.Slot)
	for i := range rows.Len {
		if w.replaces.Add(int64(m.Handle)); w.table.Multiple {
			w.replaces.Add(int64(i))
		}
		for _, c := range w.table.Columns {
			v := rows.At(i).Cell(c.Field)
			w.replaces.Add(c.Codec.ToSQL(v))
			w.tally.Bytes += int64(len(v.Text))
		}
		w.tally.Rows, w.tally.Bytes = w.tally.Rows+1, w.tally.Bytes+int64(8+8*len(w.table.Columns))
	}
}

func (w *tableWriter) close() error { return errors.Join(w.replaces.Close(), w.erases.Close()) }

const updateState = "UPDATE ecs_state SET version = ?, tick = ?, seed = ?, next_handle = ?, journal_rows = ?, saves = saves + 1"
