package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Backup writes the newest version to a single file with exact tables, in one atomic step, and delays no transaction.
// It replaces a world at path unless that is open for writing, and refuses any other file that is not empty.
// A read-only world with unloaded entities or a history writes the newest tick in its file.
func (w *World) Backup(path string) error {
	if w.present != nil {
		return w.BackupWithoutHistory(path)
	}
	return w.backupBy(path, w.writeCopy)
}

func (w *World) backupBy(path string, write func(path string) error) error {
	if err := w.backup(path, write); err != nil {
		return fmt.Errorf("backup to %s: %w", path, withoutPath(err, path))
	}
	return nil
}

func (w *World) backup(path string, write func(path string) error) (err error) {
	switch {
	case w.closed.Load():
		return ErrClosed
	case path == Memory:
		return misuse("a backup needs a file")
	case w.lock != nil && w.lock.Is(path):
		return sentinel.Errorf(ErrLocked, "that is the world's own file; give the backup another name")
	}
	if world := lock.Owner(path); world != "" {
		return misuse("that name belongs to the files that are kept beside %s; give the backup another", world)
	}
	held, err := lock.Take(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.Release()) }()
	if err := replaceable(path); err != nil {
		return fmt.Errorf("%w, and it was not replaced", err)
	}
	return writeTo(held, write)
}

// replaceable refuses a file that is neither empty nor a world. A damaged or a newer world is one.
func replaceable(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 && info.Mode().IsRegular() {
		return nil // If it cannot be reached, writing will say so.
	}
	f, err := file.Open(path, true)
	if err == nil {
		return f.Close()
	}
	if errors.Is(err, ErrNotWorld) || !format.Unusable(err) {
		return err
	}
	return nil
}

// writeTo makes what write writes the world that a lock is for.
func writeTo(held *lock.Lock, write func(path string) error) error {
	if err := write(held.Scratch()); err != nil {
		return err
	}
	return save.Install(held)
}

func (w *World) writeCopy(path string) error {
	return w.writeCopyTelling(path, func(*state.Version) {})
}

// writeCopyTelling starts from the world's file only if that holds more than memory does. A world that can be written
// first tells which version it copies.
func (w *World) writeCopyTelling(path string, tell func(*state.Version)) error {
	var bulk format.Bulk
	err := w.readFile(func(conn *sqlite.Conn) (err error) {
		bulk, err = format.ReadBulk(conn)
		return err
	})
	switch {
	case bulk.Any() && w.saver != nil:
		return w.saver.copyFile(path, tell)
	case bulk.Any():
		return w.copySource(path)
	case errors.Is(err, ErrClosed):
		return err
	}
	// Any other error leaves what is in memory, which may be all that is left of the world.
	v := w.image.World.Latest()
	defer v.Release()
	tell(v)
	return save.Write(path, &v.Snapshot, w.image.Extras, w.pageSize())
}

// pageSize returns that of the world's copies.
func (w *World) pageSize() int {
	var own int
	_ = w.readFile(func(conn *sqlite.Conn) (err error) { // Without a file that can be read, it has none.
		own, err = conn.PageSize()
		return err
	})
	return cmp.Or(own, w.options.PageSize, format.PageSize)
}

// copyFile copies what has been saved, and adds to the copy what has not.
func (s *saver) copyFile(path string, tell func(*state.Version)) error {
	s.saving.Lock()
	resume := sync.OnceFunc(s.saving.Unlock)
	defer resume()
	saved := s.holdSaved()
	if saved == nil {
		return ErrClosed
	}
	defer saved.Release()
	newest := s.world.Latest()
	defer newest.Release()
	tell(newest)
	var also func(*sqlite.Conn) error
	if newest != saved {
		also = s.appendix.pending(&saved.Snapshot, &newest.Snapshot)
	}
	return save.Copy(path, s.writer.Readers(), resume, func(conn *sqlite.Conn) error {
		return save.Overwrite(conn, &saved.Snapshot, &newest.Snapshot, also)
	})
}

// copySource copies a file that a game may have written to since it was loaded, so it loads the copy itself.
func (w *World) copySource(path string) error {
	return save.Copy(path, w.source.readers.Load(), func() {}, func(conn *sqlite.Conn) error {
		image, found, err := load.FromConn(conn, load.Options{Schema: w.options.Schema})
		if err != nil {
			return err
		}
		return save.Settle(conn, image, found)
	})
}
