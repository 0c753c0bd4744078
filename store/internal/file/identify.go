package file

import (
	"errors"
	"fmt"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
)

// identify makes sure that the file is a world that this release may read.
func (f *File) identify() error {
	var id, page int64
	// With writable_schema, SQLite reads the header even of a file that is cut short.
	if _, err := f.Conn.Exec("PRAGMA writable_schema = ON"); err != nil {
		return err
	} else if err := f.Conn.Get(&id, "PRAGMA application_id"); err != nil {
		return err
	} else if id != applicationID {
		return sentinel.Errorf(ErrNotWorld, "it is another program's SQLite database, not an ecsql world")
	} else if _, err := f.Conn.Exec("PRAGMA writable_schema = RESET"); err != nil {
		return err
	} else if err := f.Conn.Get(&page, "PRAGMA page_size"); err != nil {
		return err
	} else if f.info.Size()%page != 0 && !f.hadWAL {
		return damaged("the file is cut short in the middle of a page")
	}
	return f.admit()
}

// admit makes sure that it is safe to read the file's tables. What this release refuses may be sound in a later format,
// so that is looked at first.
func (f *File) admit() error {
	objects, err := screenNames(f.Conn)
	if err != nil {
		return err
	}
	if _, err := plainColumns(f.Conn, "ecs_format"); err != nil {
		return err
	}
	if err := f.Conn.Get(&f.Format, "SELECT coalesce(max(version_id), 0) FROM ecs_format"); err != nil {
		return damaged("ecs_format cannot be read: %w", err)
	}
	if f.Format > migrations.FormatVersion {
		return fmt.Errorf("%w: its format is %d, and this one reads up to %d", ErrNewerFormat, f.Format, migrations.FormatVersion)
	}
	if f.Format == migrations.FormatVersion { // An older one's are checked when its upgraded copy is loaded.
		if err := checkFeatures(f.Conn); err != nil {
			return err
		}
	}
	return screenCode(objects)
}

func checkFeatures(conn *sqlite.Conn) error {
	var features string
	if _, err := plainColumns(conn, "ecs_state"); err != nil {
		return err
	} else if err := conn.Get(&features, "SELECT features FROM ecs_state"); err != nil {
		return damaged("ecs_state cannot be read: %w", err)
	} else if features != "" {
		return fmt.Errorf("%w: it needs the features %.200q", ErrNewerFormat, features)
	}
	return nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// classify names the cause of what SQLite reports about a file.
func classify(err error) error {
	if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotWorld) {
		return err
	}
	switch sqlite.Code(err) {
	case lib.SQLITE_NOTADB:
		return sentinel.Errorf(ErrNotWorld, "it is not a SQLite database, so not an ecsql world")
	case lib.SQLITE_CORRUPT:
		return damaged("it is cut short or overwritten: %w", err)
	}
	return err
}

// Unusable reports whether err says that a file holds no world that this release can read.
func Unusable(err error) bool {
	return errors.Is(err, ErrNotWorld) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat)
}
