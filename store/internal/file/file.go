// Package file keeps a world in SQLite: it loads one, saves the difference between two versions, and writes copies.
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
)

// Package store documents these.
var (
	ErrLocked      = errors.New("world is open in another process")
	ErrNotWorld    = errors.New("not an ecsql world")
	ErrNewerFormat = errors.New("world was written by a newer ecsql")
	ErrDamaged     = errors.New("world is damaged")
	ErrModified    = errors.New("another program changed the world's file")
)

const (
	applicationID = 0x65637371 // "ecsq"
	pageSize      = 16 << 10
)

// A File is a world's file, open. Nothing in it changes until Attach.
type File struct {
	Conn   *sqlite.Conn
	Path   string
	Format int64 // the version of its format; only the current one can be loaded

	info   fs.FileInfo
	hadWAL bool
	frozen bool    // it is read without locks, as if nobody could change it
	loaded *loader // what the last Load found that Attach must put right
}

// Open opens an existing file and makes sure that it is a world.
func Open(path string, readOnly bool) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, sentinel.Errorf(ErrNotWorld, "it is a folder or a device, not a world's file")
	case info.Size() == 0:
		return nil, sentinel.Errorf(ErrNotWorld, "the file is empty, so it is not a world; remove it to start a new one")
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	f := &File{Path: path, info: info, hadWAL: exists(path + "-wal")}
	if err := f.open(readOnly); err != nil {
		return nil, classify(err)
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
		f.frozen = true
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
	if (!readOnly || !Locked(f.Path)) && f.connect(sqlite.Immutable) == nil {
		taken, _ = f.saves() // Half way through a checkpoint, the database may not be readable alone.
		_ = f.Close()
	}
	if err := f.connect(mode); sqlite.Code(err) == lib.SQLITE_CANTOPEN && !exists(f.Path+"-shm") {
		return fmt.Errorf("it was not closed, and SQLite cannot create its -shm file here; copy it and %s-wal to a folder that can be written: %w",
			filepath.Base(f.Path), fs.ErrPermission)
	} else if err != nil {
		return err
	}
	if saves, err := f.saves(); err == nil && saves < taken {
		return errors.Join(damaged("%s-wal is cut short, or older than the database; move it away and check what is left",
			filepath.Base(f.Path)), f.Close())
	}
	return nil
}

func (f *File) saves() (saves int64, err error) {
	err = f.Conn.Get(&saves, "SELECT saves FROM ecs_state")
	return saves, err
}

func exists(path string) bool {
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
	return err == nil && (!os.SameFile(info, f.info) || f.frozen && (exists(f.Path+"-wal") || !info.ModTime().Equal(f.info.ModTime())))
}

// Outdated reports whether anything was committed since the last Load.
func (f *File) Outdated() (bool, error) {
	stamp, err := f.Stamp()
	return f.loaded == nil || stamp != f.loaded.stamp, err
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
		if finding != "ok" && !report(damaged("%s", finding)) {
			return
		}
	}
	if err != nil {
		report(classify(err))
	}
}
