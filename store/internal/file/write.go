package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/state"
)

// write makes a new file at path, which nobody else may be using, with exact tables and no journal.
func write(path string, s *state.Snapshot, extras Extras, progress migrate.Progress) error {
	if err := Remove(path); err != nil {
		return err
	}
	conn, err := sqlite.Open(nil, path, sqlite.Create)
	if err != nil {
		return err
	}
	if err := errors.Join(conn.WithCause(fill(conn, s, extras, progress)), conn.Close()); err != nil {
		return errors.Join(err, Remove(path))
	}
	return nil
}

// A file that fails half way is thrown away, so it needs no journal until it is done.
func fill(conn *sqlite.Conn, s *state.Snapshot, extras Extras, progress migrate.Progress) error {
	exec := func(sql string) func() error {
		return func() error { _, err := conn.Exec(sql); return err }
	}
	for _, step := range []func() error{
		exec(fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = %d;
			PRAGMA ignore_check_constraints = ON`, pageSize, applicationID)),
		func() error { return migrate.Format(conn, migrations.FormatFiles()) },
		exec("BEGIN"),
		func() error { return writeDeclarations(conn, s.Schema) },
		func() error { return fillTables(conn, s, progress) },
		func() error { return extras.Create(conn) },
		exec("COMMIT; PRAGMA journal_mode = WAL"),
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func fillTables(conn *sqlite.Conn, s *state.Snapshot, progress migrate.Progress) error {
	done, total := 0, s.Handles.Len
	for _, t := range saved(s.Catalog) {
		total += s.Map(t).Len
	}
	writeRows := func(t *state.Table, members []state.Member) error {
		w := newTableWriter(conn, t, &Tally{})
		for some := range slices.Chunk(members, rowsPerReport) {
			if err := w.write(s, some); err != nil {
				return errors.Join(err, w.close())
			}
			done += len(some)
			progress.Report(done, total)
		}
		return w.close()
	}
	_, err := conn.Exec(updateState, s.Version, s.Tick, s.Seed, s.NextHandle, 0)
	if err == nil {
		err = writeRows(nil, s.Sorted(&s.Handles))
	}
	for _, t := range saved(s.Catalog) {
		for i, statement := range t.DDL() {
			if err == nil {
				_, err = conn.Exec(statement)
			}
			if err == nil && i == 0 { // Indexes are built faster from a full table.
				err = writeRows(t, s.Sorted(s.Map(t)))
			}
		}
	}
	return err
}

// Remove deletes a database that nobody is using, with what SQLite keeps beside it.
func Remove(path string) error { return removeAll(path, "-journal", "-wal", "-shm", "") }

func removeAll(path string, suffixes ...string) error {
	for _, suffix := range suffixes {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Scratch is the path at which the holder of a lock prepares a file to take the world's place.
func (l *Lock) Scratch() string { return l.Path + "-ecsql-scratch" }

// Install puts the closed database at Scratch in the place of the world, in one step, and removes it from Scratch.
// This process must have closed the world's file.
func (l *Lock) Install() (err error) {
	defer func() { err = errors.Join(err, Remove(l.Scratch())) }()
	old, err := os.Stat(l.Path)
	if err == nil && !old.Mode().IsRegular() {
		return errors.New("it is a folder or a device")
	}
	// A WAL belongs to the old file, and a reader may be using it, so there the pages go in through SQLite.
	if err == nil && exists(l.Path+"-wal") {
		if err := l.copyIn(); !Unusable(err) {
			return err
		}
	}
	if err := removeAll(l.Path, "-journal", "-wal", "-shm"); err != nil {
		return err
	}
	if err := syncFile(l.Scratch(), old); err != nil {
		return err
	} else if err := os.Rename(l.Scratch(), l.Path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(l.Path)); err == nil {
		_ = dir.Sync() // Not every system can sync a folder.
		return dir.Close()
	}
	return nil
}

func (l *Lock) copyIn() error {
	old, err := Open(l.Path, true)
	if err != nil {
		return err
	}
	saves, _ := old.saves() // What cannot be read cannot look newer than the WAL.
	if err := old.Close(); err != nil {
		return err
	}
	conn, err := sqlite.Open(nil, l.Scratch(), sqlite.ReadWrite)
	if err != nil {
		return err
	}
	if _, err = conn.Exec("UPDATE ecs_state SET saves = ? + 1", saves); err == nil {
		err = conn.CopyTo(l.Path)
	}
	return errors.Join(classify(err), conn.Close())
}

// syncFile waits for the disk, and gives the file the permissions of the one that it will replace, if any.
func syncFile(path string, like fs.FileInfo) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if like != nil {
		_ = f.Chmod(like.Mode().Perm()) // Not every file system has permissions.
	}
	return errors.Join(f.Sync(), f.Close())
}

// Replace makes s the world that the lock is for.
func (l *Lock) Replace(s *state.Snapshot, extras Extras) error {
	if err := write(l.Scratch(), s, extras, nil); err != nil {
		return err
	}
	return l.Install()
}
