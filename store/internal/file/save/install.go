package save

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/state"
)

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

// Install puts the closed database at Scratch in the place of the world, in one step, and removes it from Scratch.
// This process must have closed the world's file.
func Install(l *lock.Lock) (err error) {
	defer func() { err = errors.Join(err, Remove(l.Scratch())) }()
	old, err := os.Stat(l.Path)
	if err == nil && !old.Mode().IsRegular() {
		return errors.New("it is a folder or a device")
	}
	// A WAL belongs to the old file, and a reader may be using it, so there the pages go in through SQLite.
	if err == nil && file.Exists(l.Path+"-wal") {
		if err := copyIn(l); !format.Unusable(err) {
			return err
		}
	}
	if err := removeAll(l.Path, "-journal", "-wal", "-shm"); err != nil {
		return err
	}
	if err := Sync(l.Scratch(), old); err != nil {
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

func copyIn(l *lock.Lock) error {
	old, err := file.Open(l.Path, true)
	if err != nil {
		return err
	}
	saves, _ := old.Saves() // What cannot be read cannot look newer than the WAL.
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
	return errors.Join(format.Classify(err), conn.Close())
}

// Sync waits for the disk, and gives the file the permissions of the one that it will replace, if any.
func Sync(path string, like fs.FileInfo) error {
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
func Replace(l *lock.Lock, s *state.Snapshot, extras format.Extras) error {
	if err := Write(l.Scratch(), s, extras, nil); err != nil {
		return err
	}
	return Install(l)
}
