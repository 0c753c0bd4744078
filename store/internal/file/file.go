// Package file keeps a world in SQLite: it loads one, saves the difference between two versions, and writes copies.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/state"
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
	loaded *loader // what the last Load found that Attach must put right
}

// Open opens an existing file and makes sure that it is a world.
func Open(path string, readOnly bool) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, state.Errorf(ErrNotWorld, "it is a folder or a device, not a world's file")
	case info.Size() == 0:
		return nil, state.Errorf(ErrNotWorld, "the file is empty, so it is not a world; remove it to start a new one")
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	f := &File{Path: path, info: info, hadWAL: exists(path + "-wal")}
	// A read-only connection cannot remove the WAL that it has to create, so one is used only where there is a WAL.
	mode := sqlite.ReadWrite
	if readOnly && f.hadWAL {
		mode = sqlite.ReadOnly
	}
	err = f.connect(mode, info.Size())
	if code := sqlite.Code(err); readOnly && !f.hadWAL && (code == lib.SQLITE_CANTOPEN || code == lib.SQLITE_READONLY) {
		err = f.connect(sqlite.Immutable, info.Size()) // in a read-only folder
	}
	if err != nil {
		return nil, classify(err)
	}
	return f, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f *File) connect(mode sqlite.Mode, size int64) (err error) {
	if f.Conn, err = sqlite.Open(nil, f.Path, mode); err != nil {
		return err
	}
	if err = f.Conn.DisableTriggers(); err == nil {
		err = f.identify(size)
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	return nil
}

func (f *File) identify(size int64) error {
	var id, page int64
	if err := f.Conn.QueryRow("SELECT * FROM pragma_application_id, pragma_page_size").Scan(&id, &page); err != nil {
		return err
	}
	if id != applicationID {
		return state.Errorf(ErrNotWorld, "it is another program's SQLite database, not an ecsql world")
	} else if size%page != 0 && !f.hadWAL {
		return damaged("the file is cut short in the middle of a page")
	}
	if _, err := plainColumns(f.Conn, "ecs_format"); err != nil {
		return err
	}
	if err := f.Conn.Get(&f.Format, "SELECT coalesce(max(version_id), 0) FROM ecs_format"); err != nil {
		return err
	}
	if f.Format > migrations.FormatVersion {
		return fmt.Errorf("%w: its format is %d, and this one reads up to %d", ErrNewerFormat, f.Format, migrations.FormatVersion)
	}
	return nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// classify names the cause of what SQLite reports about a file.
func classify(err error) error {
	switch sqlite.Code(err) {
	case lib.SQLITE_NOTADB:
		return state.Errorf(ErrNotWorld, "it is not a SQLite database, so not an ecsql world")
	case lib.SQLITE_CORRUPT:
		return damaged("it is cut short or overwritten: %w", err)
	}
	return err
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

// Replaced reports whether the path now leads to another file.
func (f *File) Replaced() bool {
	info, err := os.Stat(f.Path)
	return err == nil && !os.SameFile(info, f.info)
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
