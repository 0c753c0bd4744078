// Package save writes a world to its file: the difference between two versions, or a whole copy.
package save

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/journal"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Writer saves versions to a file, one at a time.
type Writer struct {
	file      *file.File
	conn      *sqlite.Conn
	extras    format.Extras
	disturbed bool  // another program has written
	stamp     int64 // the file's data_version while no other program has written
	entities  *tableWriter
	tables    []component
	wal       *checkpointer

	begin, commit, readStamp, putState, putBlob, trimJournal sqlite.Statement

	tally          Tally
	blob           []byte
	erased, stored []state.Member
}

type component struct {
	*tableWriter
	hot *hotJournal // nil for a persistent one
}

// Attach turns the file into a writer of the versions that follow s, which it must hold: s was loaded from it, or it was
// written from s and found is nil. It first puts right what Load found, which after a crash includes folding the journal into the tables.
// The file is closed if it fails.
func Attach(f *file.File, s *state.Snapshot, found *load.Found, fsync bool) (_ *Writer, err error) {
	w := newWriter(f.Conn, s.Catalog)
	w.file = f
	if found != nil {
		w.stamp, w.extras = found.Stamp, found.Extras
	} else if w.stamp, err = f.Stamp(); err == nil {
		w.extras, err = load.Extras(f, s.Catalog)
	}
	if err == nil {
		err = w.configure(fsync)
	}
	if err == nil && found != nil {
		err = w.repair(s, found)
	}
	if err == nil {
		w.wal, err = startCheckpointer(f.Path, f.Conn)
	}
	if err != nil {
		return nil, errors.Join(format.Classify(err), w.closeStatements(), f.Close())
	}
	return w, nil
}

func newWriter(conn *sqlite.Conn, catalog *state.Catalog) *Writer {
	of := conn.Statement
	w := &Writer{
		conn: conn, begin: of("BEGIN IMMEDIATE"), commit: of("COMMIT"), readStamp: of("PRAGMA data_version"),
		putState: of(updateState), putBlob: of("REPLACE INTO ecs_journal VALUES (?, ?, ?, ?, ?)"),
		trimJournal: of("DELETE FROM ecs_journal WHERE id >= ? AND id < ?"),
	}
	w.entities = newTableWriter(conn, nil, &w.tally)
	for _, t := range format.Saved(catalog) {
		c := component{tableWriter: newTableWriter(conn, t, &w.tally)}
		if t.Storage == schema.Hot {
			c.hot = &hotJournal{table: t, layout: journal.Layout(t)}
		}
		w.tables = append(w.tables, c)
	}
	return w
}

// Every rule was checked in memory, so SQLite need not check keys and bounds again.
func (w *Writer) configure(fsync bool) error {
	synchronous := "NORMAL"
	if fsync {
		synchronous = "FULL; PRAGMA fullfsync = ON"
	}
	var mode string
	if err := w.conn.Get(&mode, "PRAGMA journal_mode"); err != nil {
		return err
	}
	_, err := w.conn.Exec(fmt.Sprintf(`PRAGMA journal_mode = WAL; PRAGMA synchronous = %s; PRAGMA wal_autocheckpoint = 0;
		PRAGMA journal_size_limit = %d; PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY; PRAGMA ignore_check_constraints = ON`,
		synchronous, walKept))
	if err == nil && mode != "wal" { // Another tool had switched it, and switching back moves the stamp.
		err = w.conn.Get(&w.stamp, "PRAGMA data_version")
	}
	return err
}

func (w *Writer) repair(s *state.Snapshot, l *load.Found) error {
	redeclare := !format.SameJSON(l.Declared, s.Schema)
	if !redeclare && l.JournalRows == 0 && len(l.Unplaced)+len(l.Rewrite) == 0 {
		return nil
	}
	return w.transaction(s, func() error {
		err := w.entities.write(s, l.Unplaced)
		for _, t := range w.tables {
			if err == nil && t.table.Multiple {
				err = t.erase(l.Rewrite[t.table])
			}
			if err == nil {
				err = t.write(s, l.Rewrite[t.table])
			}
		}
		if err == nil && redeclare {
			err = format.WriteDeclarations(w.conn, s.Schema)
		}
		if err == nil {
			err = w.clearJournal()
		}
		return err
	})
}

// transaction runs write and stores the counters of s, all or nothing.
func (w *Writer) transaction(s *state.Snapshot, write func() error) error {
	for _, t := range w.tables {
		if t.hot != nil {
			t.hot.next, t.hot.changed = t.hot.extent, t.hot.changed[:0]
		}
	}
	if err := w.begin.Exec(); err != nil {
		return w.conn.WithCause(err)
	}
	if err := w.conn.WithCause(w.fill(s, write)); err != nil {
		_, _ = w.conn.Exec("ROLLBACK") // After some errors SQLite has rolled back already.
		return err
	}
	for _, t := range w.tables {
		if t.hot != nil {
			t.hot.extent = t.hot.next
		}
	}
	return nil
}

func (w *Writer) fill(s *state.Snapshot, write func() error) error {
	if stamp, err := w.readStamp.Integers(); err != nil {
		return err
	} else if stamp[0] != w.stamp {
		return errForeign
	}
	if err := write(); err != nil {
		return err
	}
	before, after := w.journalRows()
	if before == 0 && after > 0 {
		if err := w.guard(); err != nil {
			return err
		}
	}
	if err := w.putState.Exec(s.Version, s.Tick, s.Seed, int64(s.NextHandle), after); err != nil {
		return err
	}
	return w.commit.Exec()
}

func (w *Writer) journalRows() (committed, next int64) {
	for _, t := range w.tables {
		if t.hot != nil {
			committed, next = committed+t.hot.blobs, next+t.hot.next.blobs
		}
	}
	return committed, next
}

// Save takes the file from one version, which it holds, to any later one. If it fails, the file is as it was.
func (w *Writer) Save(before, after *state.Snapshot) (Tally, error) {
	w.wal.makeRoom()
	err := w.undisturbed(before, func() error {
		return w.transaction(after, func() error { return w.saveChanges(before, after) })
	})
	w.wal.wrote(err != nil)
	return w.tally, err
}

func (w *Writer) saveChanges(before, after *state.Snapshot) error {
	w.tally = Tally{}
	err := w.saveEntities(before, after)
	for i := 0; i < len(w.tables) && err == nil; i++ {
		err = w.saveComponent(w.tables[i], before, after)
	}
	if err == nil && before.Schema != after.Schema {
		err = format.WriteDeclarations(w.conn, after.Schema)
	}
	return err
}

func (w *Writer) saveEntities(before, after *state.Snapshot) error {
	w.erased, w.stored = w.erased[:0], w.stored[:0]
	for c := range state.EntityChanges(before, after) {
		w.erased, w.stored = before.Members(w.erased, c.Page, c.Removed), after.Members(w.stored, c.Page, c.Added)
	}
	for slot := range state.Relabelled(before, after) {
		w.stored = append(w.stored, state.Member{Handle: after.Handle(slot), Slot: slot})
	}
	return w.apply(w.entities, after)
}

func (w *Writer) saveComponent(t component, before, after *state.Snapshot) error {
	w.erased, w.stored = w.erased[:0], w.stored[:0]
	for c := range state.Changes(before, after, t.table) {
		if t.hot != nil {
			t.hot.note(c)
		} else if c.Added = c.Added.Or(c.Changed); t.table.Multiple {
			c.Removed = c.Removed.Or(c.Changed) // The list may have become shorter.
		}
		w.erased, w.stored = before.Members(w.erased, c.Page, c.Removed), after.Members(w.stored, c.Page, c.Added)
	}
	if err := w.apply(t.tableWriter, after); err != nil || t.hot == nil {
		return err
	}
	return w.journal(t.hot, after)
}

func (w *Writer) apply(t *tableWriter, s *state.Snapshot) error {
	const keep = 1 << 16 // A burst should not hold its memory for ever.
	err := t.erase(w.erased)
	if err == nil {
		err = t.write(s, w.stored)
	}
	if cap(w.erased)+cap(w.stored) > keep {
		w.erased, w.stored = nil, nil
	}
	return err
}

// WALBytes returns how much the WAL held after the last save. Any goroutine may call it.
func (w *Writer) WALBytes() int64 { return w.wal.bytes.Load() }

// Close folds the journal into the tables, which makes them exactly s, the version that was saved last.
func (w *Writer) Close(s *state.Snapshot) error {
	var err error
	if rows, _ := w.journalRows(); rows > 0 {
		err = w.undisturbed(s, func() error { return w.transaction(s, func() error { return w.fold(s) }) })
	}
	return errors.Join(err, w.wal.close(), w.closeStatements(), w.conn.Close())
}

func (w *Writer) fold(s *state.Snapshot) error {
	for _, t := range w.tables {
		if t.hot != nil {
			if err := t.write(s, t.hot.stale.Members(s, t.table)); err != nil {
				return err
			}
			t.hot.next = extent{}
		}
	}
	return w.clearJournal()
}

func (w *Writer) closeStatements() error {
	errs := []error{w.entities.close()}
	for _, t := range w.tables {
		errs = append(errs, t.close())
	}
	for _, s := range []*sqlite.Statement{&w.begin, &w.commit, &w.readStamp, &w.putState, &w.putBlob, &w.trimJournal} {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}
