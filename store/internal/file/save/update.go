package save

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An updater changes a component's rows in place, one to a statement. That spares two costs of replacing them in
// batches, each of which can be a page for a row: SQLite rewrites a replaced row's entry in every index, and it copies
// each page that a statement of several rows writes, so as to be able to undo that statement alone.
type updater struct {
	indexed, plain []*state.Column
	statement      *sqlite.Cursor // sets the plain ones; nil until it is needed
	args           []driver.Value
}

func newUpdater(t *state.Table) (u updater) {
	for _, c := range t.Columns {
		if slices.ContainsFunc(t.Indexes, func(ix *state.Index) bool { return slices.Contains(ix.Columns, c) }) {
			u.indexed = append(u.indexed, c)
		} else {
			u.plain = append(u.plain, c)
		}
	}
	return u
}

func (u *updater) close() {
	if u.statement != nil {
		u.statement.Close()
		u.statement = nil
	}
}

// edit writes rows that have changed between two snapshots, and that the table has.
func (w *componentWriter) edit(before, after *state.Snapshot, members []state.Member) error {
	if len(w.updater.indexed) == 0 {
		return w.overwrite(after, members)
	}
	for _, m := range state.ByHandle(members) {
		row := after.Rows(w.table, m.Slot).At(0)
		if differ(w.updater.indexed, before.Rows(w.table, m.Slot).At(0), row) {
			w.addRow(m.Handle, 0, row)
		} else if err := w.update(after, m); err != nil {
			return err
		}
	}
	return w.replaces.Flush()
}

// overwrite writes rows that the table has, of a component without indexes.
func (w *componentWriter) overwrite(s *state.Snapshot, members []state.Member) error {
	const near = 32 // handles apart, on average, up to which batches are faster
	members = state.ByHandle(members)
	if n := len(members); n == 0 || int64(members[n-1].Handle-members[0].Handle) < near*int64(n-1) {
		return w.write(s, members)
	}
	for _, m := range members {
		if err := w.update(s, m); err != nil {
			return err
		}
	}
	return nil
}

func (w *componentWriter) update(s *state.Snapshot, m state.Member) (err error) {
	u := &w.updater
	if len(u.plain) == 0 {
		return nil
	}
	if u.statement == nil {
		u.statement, err = w.conn.Cursor(updateSQL(w.table, u.plain))
		if err != nil {
			return err
		}
	}
	row := s.Rows(w.table, m.Slot).At(0)
	bytes := 8
	for _, c := range u.plain {
		v := row.Cell(c.Field)
		u.args = append(u.args, c.Codec.ToSQL(v))
		bytes += 8 + len(v.Text)
	}
	u.args = append(u.args, int64(m.Handle))
	w.tally.add(1, bytes)
	err = u.statement.Exec(u.args...)
	u.args = slices.Delete(u.args, 0, len(u.args))
	return err
}

func updateSQL(t *state.Table, columns []*state.Column) string {
	settings := make([]string, len(columns))
	for i, c := range columns {
		settings[i] = sqltext.Quote(c.Name) + " = ?"
	}
	return "UPDATE OR FAIL " + sqltext.Quote(t.Name) + " SET " + strings.Join(settings, ", ") + " WHERE handle = ?"
}
