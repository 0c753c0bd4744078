package save

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/lock"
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

// ErrStillInWAL is returned by Install when the new world is in place, but not yet in its one file.
var ErrStillInWAL = errors.New("another program is reading it, so the new world is whole only together with its -wal file; " +
	"try again when that has finished")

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
	if err := Sync(l.Scratch(), old); err != nil {
		return err
	}
	return Rename(l)
}

// Rename is the last step of Install, for a database that is synced and a world that has no WAL to keep. It never writes
// to the old file.
func Rename(l *lock.Lock) error {
	return steps(
		func() error { return removeAll(l.Path, "-journal", "-wal", "-shm") },
		func() error { return os.Rename(l.Scratch(), l.Path) },
		func() error { return syncFolder(filepath.Dir(l.Path)) },
	)
}

func syncFolder(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return nil // Not every system can open a folder, or sync one.
	}
	_ = dir.Sync()
	return dir.Close()
}

func copyIn(l *lock.Lock) (err error) {
	old, err := file.Open(l.Path, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(format.Classify(err), old.Conn.Close()) }()
	saves, _ := format.ReadSaves(old.Conn) // What cannot be read cannot look newer than the WAL.
	pageSize, err := old.Conn.PageSize()   // In WAL mode it cannot take another.
	if err != nil {
		return err
	}
	scratch, err := file.Connect(l.Scratch(), sqlite.ReadWrite)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return steps(
		func() error { return repage(scratch, pageSize) },
		exec(scratch, fmt.Sprintf("UPDATE ecs_state SET saves = %d", saves.Next())),
		func() error { return scratch.CopyInto(old.Conn, nil) },
		func() error { return emptyWAL(old.Conn) },
	)
}

// emptyWAL waits some seconds for readers to finish.
func emptyWAL(conn *sqlite.Conn) error {
	var busy, frames, moved int
	if err := conn.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err != nil {
		return conn.WithCause(err)
	}
	if busy != 0 && (frames < 0 || moved < frames) {
		return ErrStillInWAL
	}
	return nil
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
