package save

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Vet finds the values that SQLite would refuse, where the rows reach it only after their commit: in the background,
// or from the journal. They are rows that are too long, and those on which the expression of a migration's index fails.
// It is for one goroutine at a time.
type Vet struct {
	long    []*state.Table // those that can have long rows
	indexed []trial
	scratch *tables // empty, in memory, with those indexes
}

// A trial is a table whose rows must be tried when one of some columns changes.
type trial struct {
	table   *state.Table
	columns []*state.Column
}

// maxRow leaves room for what SQLite adds to a row. Tests lower it.
var maxRow = sqlite.MaxLength - 1<<16

// NewVet returns a vet of the hot tables, and of the others if they are saved in the background.
func NewVet(catalog *state.Catalog, extras format.Extras, background bool) (*Vet, error) {
	v := &Vet{}
	for _, t := range format.Saved(catalog) {
		if background && slices.ContainsFunc(t.Columns, func(c *state.Column) bool { return c.Codec.Memory.Kind() == reflect.String }) {
			v.long = append(v.long, t)
		}
	}
	for _, e := range extras {
		t, err := catalog.Table(e.Table)
		// Of the functions that an index may use, only abs can fail.
		if e.Type != "index" || err != nil || !mentions(e.SQL, "abs") || !background && t.Storage != schema.Hot {
			continue
		}
		if err := v.addIndex(t, e.SQL); err != nil {
			return nil, errors.Join(err, v.Close())
		}
	}
	return v, nil
}

func mentions(sql, name string) bool {
	for token := range sqltext.Tokens(sql) {
		if strings.EqualFold(token.Unquoted(), name) {
			return true
		}
	}
	return false
}

func (v *Vet) addIndex(t *state.Table, sql string) error {
	if v.scratch == nil {
		conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
		if err != nil {
			return err
		}
		v.scratch = newTables(conn, t.Catalog)
	}
	at := slices.IndexFunc(v.indexed, func(other trial) bool { return other.table == t })
	if at < 0 {
		at = len(v.indexed)
		v.indexed = append(v.indexed, trial{table: t})
		if _, err := v.scratch.conn.Exec("PRAGMA ignore_check_constraints = ON; " + t.DDL()[0]); err != nil {
			return err
		}
	}
	for _, c := range t.Columns {
		if mentions(sql, c.Name) {
			v.indexed[at].columns = append(v.indexed[at].columns, c)
		}
	}
	_, err := v.scratch.conn.Exec(sql)
	return err
}

// Check returns the first row that has changed between two snapshots, and could not be saved.
func (v *Vet) Check(before, after *state.Snapshot) error {
	for _, t := range v.long {
		if err := eachWritten(before, after, t, nil, checkLength); err != nil {
			return err
		}
	}
	for _, trial := range v.indexed {
		if err := v.try(trial, before, after); err != nil {
			return err
		}
	}
	return nil
}

// eachWritten calls fn for the rows that are new or have changed; with columns, for those that have changed in one of them.
func eachWritten(before, after *state.Snapshot, t *state.Table, columns []*state.Column, fn func(*state.Table, schema.Handle, pages.Rows) error) error {
	for c := range state.Changes(before, after, t) {
		for i := range c.Added.Or(c.Changed).All() {
			slot := pages.SlotAt(c.Page, i)
			rows := after.Rows(t, slot)
			if columns != nil && !t.Multiple && c.Changed.Has(i) && !differ(columns, before.Rows(t, slot).At(0), rows.At(0)) {
				continue
			}
			if err := fn(t, after.Handle(slot), rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkLength(t *state.Table, h schema.Handle, rows pages.Rows) error {
	for i := range rows.Len {
		length := 0
		for _, c := range t.Columns {
			length += storedLength(c, rows.At(i).Cell(c.Field))
			if length > maxRow {
				return t.Fault(state.ErrValue, h, c.Declared.Name, "%s is too long to save: a row holds at most %d bytes", c.Label(), maxRow)
			}
		}
	}
	return nil
}

// storedLength is exact only for a value that is long enough to matter, since a list must be turned into text for that.
func storedLength(c *state.Column, v cell.Cell) int {
	if len(v.Text) > maxRow>>10 && c.Codec.Class != cell.Blob {
		text, _ := c.Codec.ToSQL(v).(string)
		return len(text)
	}
	return len(v.Text)
}

func (v *Vet) try(trial trial, before, after *state.Snapshot) error {
	w := v.scratch.byID[trial.table.ID]
	begun := false
	err := eachWritten(before, after, trial.table, trial.columns, func(t *state.Table, h schema.Handle, rows pages.Rows) error {
		if !begun {
			begun = true
			if _, err := v.scratch.conn.Exec("BEGIN"); err != nil {
				return err
			}
		}
		w.add(h, rows)
		if err := w.replaces.Flush(); err != nil {
			return t.Fault(state.ErrValue, h, "", "%s cannot be saved, because an index that a migration made fails on it: %s", t.Name, sqlite.Message(err))
		}
		return nil
	})
	if begun {
		_, _ = v.scratch.conn.Exec("ROLLBACK") // After some errors SQLite has rolled back already.
	}
	return err
}

// Close frees what the vet holds.
func (v *Vet) Close() error {
	if v.scratch == nil {
		return nil
	}
	return errors.Join(v.scratch.close(), v.scratch.conn.Close())
}

// Refused reports whether a save failed for the values in it, so that only another commit can mend it.
func Refused(err error) bool {
	code := sqlite.Code(err)
	return code == lib.SQLITE_ERROR || code == lib.SQLITE_TOOBIG || code == lib.SQLITE_CONSTRAINT || code == lib.SQLITE_MISMATCH
}
