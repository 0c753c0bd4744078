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
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// A File is a world's file, open. Opening it changes nothing.
type File struct {
	Conn   *sqlite.Conn
	Path   string
	Format int64 // the version of its format; only the current one can be loaded
	Info   fs.FileInfo

	frozen bool // it is read without locks, as if nobody could change it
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
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	if err != nil {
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
		f.frozen = true
		return f.connect(sqlite.Immutable)
	}
	return err
}

// Exists reports whether anything has the name path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Connect opens a database in which no trigger fires and no view runs.
func Connect(path string, mode sqlite.Mode) (*sqlite.Conn, error) {
	conn, err := sqlite.Open(nil, path, mode)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(conn.DisableTriggers(), conn.DisableViews()); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func (f *File) connect(mode sqlite.Mode) (err error) {
	f.Conn, err = Connect(f.Path, mode)
	if err != nil {
		return err
	}
	if mode == sqlite.ReadWrite && !f.Conn.Writable() {
		return errors.Join(errUnwritable, f.Close())
	}
	if err := f.identify(); err != nil {
		return errors.Join(f.Conn.WithCause(err), f.Close())
	}
	return nil
}

// identify makes sure that the file is a world that this release may read.
func (f *File) identify() (err error) {
	var id, page int64
	// With writable_schema, SQLite reads the header even of a file that is cut short.
	if err := f.Conn.Get(&id, "PRAGMA writable_schema = ON; PRAGMA application_id"); err != nil {
		return err
	}
	if id != format.ApplicationID {
		return sentinel.Errorf(format.ErrNotWorld, "it is another program's SQLite database, not an ecsql world")
	}
	if err := f.Conn.Get(&page, "PRAGMA writable_schema = RESET; PRAGMA page_size"); err != nil {
		return err
	}
	if f.Info.Size()%page != 0 && !f.hadWAL {
		return format.Damaged("the file is cut short in the middle of a page")
	}
	f.Format, err = screen.Admit(f.Conn)
	return err
}

// Reader opens another connection to the file, for reading. It must be closed before the file.
func (f *File) Reader() (*sqlite.Conn, error) {
	mode := sqlite.ReadOnly
	if f.frozen {
		mode = sqlite.Immutable
	}
	if f.Lost() {
		return nil, fmt.Errorf("%w: it was removed, moved or replaced", format.ErrModified)
	}
	return Connect(f.Path, mode)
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
	return stamp, format.Classify(err)
}

// Lost reports whether the file no longer has its name. SQLite would go on using it.
func (f *File) Lost() bool {
	info, err := os.Stat(f.Path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, f.Info)
}

// Torn reports whether a file that is read without locks has been written to, so that what was read may be no one tick.
func (f *File) Torn() bool { return f.frozen && f.Replaced() }

// Replaced reports whether the path must be opened again to see what it holds now.
func (f *File) Replaced() bool {
	info, err := os.Stat(f.Path)
	return err == nil && (!os.SameFile(info, f.Info) || f.frozen && (Exists(f.Path+"-wal") || !info.ModTime().Equal(f.Info.ModTime())))
}

// Integrity passes each fault that SQLite finds in the file's structure to report.
func (f *File) Integrity(report func(error) bool) {
	var findings []string
	// CHECK constraints are left to the rules, which name the entity.
	err := f.Conn.Select(&findings, "PRAGMA ignore_check_constraints = ON; PRAGMA integrity_check")
	for _, finding := range findings {
		if finding != "ok" && !report(format.Damaged("%s", finding)) {
			return
		}
	}
	if err != nil {
		report(format.Classify(err))
	}
}
