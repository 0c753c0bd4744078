// Package file opens the SQLite file of a world, and makes sure that it is one. The packages below it lock, screen,
// load, save and upgrade it.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/lock"
)

// A File is a world's file, open. Opening it changes nothing.
type File struct {
	Conn   *sqlite.Conn
	Path   string
	Format int64 // the version of its format; only the current one can be loaded

	Info   fs.FileInfo
	Frozen bool // it is read without locks, as if nobody could change it

	hadWAL bool
}

// Open opens an existing file and makes sure that it is a world.
func Open(path string, readOnly bool) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, sentinel.Errorf(format.ErrNotWorld, "it is a folder or a device, not a world's file")
	case info.Size() == 0:
		return nil, sentinel.Errorf(format.ErrNotWorld, "the file is empty, so it is not a world; remove it to start a new one")
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	f := &File{Path: path, Info: info, hadWAL: Exists(path + "-wal")}
	if err := f.open(readOnly); err != nil {
		return nil, format.Classify(err)
	}
	return f, nil
}

var errUnwritable = fmt.Errorf("the file cannot be written, so it opens only read-only: %w", fs.ErrPermission)

func (f *File) open(readOnly bool) error {
	if f.hadWAL {
		return f.openBesideWAL(readOnly)
	}
	// A read-only connection cannot remove the WAL that it has to create, so one is used only where there is a WAL.
	err := f.connect(sqlite.ReadWrite)
	if code := sqlite.Code(err); readOnly && (errors.Is(err, errUnwritable) || code == lib.SQLITE_CANTOPEN || code == lib.SQLITE_READONLY) {
		f.Frozen = true
		return f.connect(sqlite.Immutable)
	}
	return err
}

// openBesideWAL refuses a WAL that ends before what the database has already taken from it, since its pages would hide
// newer ones and mix two ticks. No crash leaves one: a checkpoint first syncs the WAL.
func (f *File) openBesideWAL(readOnly bool) error {
	mode, taken := sqlite.ReadWrite, int64(0)
	if readOnly {
		mode = sqlite.ReadOnly
	}
	if (!readOnly || !lock.Held(f.Path)) && f.connect(sqlite.Immutable) == nil {
		taken, _ = f.Saves() // Half way through a checkpoint, the database may not be readable alone.
		_ = f.Close()
	}
	if err := f.connect(mode); sqlite.Code(err) == lib.SQLITE_CANTOPEN && !Exists(f.Path+"-shm") {
		return fmt.Errorf("it was not closed, and SQLite cannot create its -shm file here; copy it and %s-wal to a folder that can be written: %w",
			filepath.Base(f.Path), fs.ErrPermission)
	} else if err != nil {
		return err
	}
	if saves, err := f.Saves(); err == nil && saves < taken {
		return errors.Join(format.Damaged("%s-wal is cut short, or older than the database; move it away and check what is left",
			filepath.Base(f.Path)), f.Close())
	}
	return nil
}

// Saves returns how many transactions ecsql has committed to the file.
func (f *File) Saves() (saves int64, err error) {
	err = f.Conn.Get(&saves, "SELECT saves FROM ecs_state")
	return saves, err
}

// Exists reports whether anything has the name path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f *File) connect(mode sqlite.Mode) (err error) {
	if f.Conn, err = sqlite.Open(nil, f.Path, mode); err != nil {
		return err
	}
	if err = errors.Join(f.Conn.DisableTriggers(), f.Conn.DisableViews()); err == nil && mode == sqlite.ReadWrite && !f.Conn.Writable() {
		err = errUnwritable
	}
	if err == nil {
		err = f.Conn.WithCause(f.identify())
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	return nil
}

// Close closes a file that was only read, and leaves it byte for byte as it was found.
func (f *File) Close() error {
	var err error
	if f.hadWAL {
		err = f.Conn.KeepWAL()
	}
	return errors.Join(err, f.Conn.Close())
}

// Stamp returns a number that changes whenever another connection commits.
func (f *File) Stamp() (stamp int64, err error) {
	err = f.Conn.Get(&stamp, "PRAGMA data_version")
	return stamp, err
}

// Replaced reports whether the path must be opened again to see what it holds now.
func (f *File) Replaced() bool {
	info, err := os.Stat(f.Path)
	return err == nil && (!os.SameFile(info, f.Info) || f.Frozen && (Exists(f.Path+"-wal") || !info.ModTime().Equal(f.Info.ModTime())))
}

// Integrity passes each fault that SQLite finds in the file's structure to report.
func (f *File) Integrity(report func(error) bool) {
	var findings []string
	// CHECK constraints are left to the rules, which name the entity.
	_, err := f.Conn.Exec("PRAGMA ignore_check_constraints = ON")
	if err == nil {
		err = f.Conn.Select(&findings, "PRAGMA integrity_check")
	}
	for _, finding := range findings {
		if finding != "ok" && !report(format.Damaged("%s", finding)) {
			return
		}
	}
	if err != nil {
		report(format.Classify(err))
	}
}
