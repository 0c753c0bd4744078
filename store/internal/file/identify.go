package file

import (
	"fmt"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// identify makes sure that the file is a world that this release may read.
func (f *File) identify() error {
	var id, page int64
	// With writable_schema, SQLite reads the header even of a file that is cut short.
	if _, err := f.Conn.Exec("PRAGMA writable_schema = ON"); err != nil {
		return err
	} else if err := f.Conn.Get(&id, "PRAGMA application_id"); err != nil {
		return err
	} else if id != format.ApplicationID {
		return sentinel.Errorf(format.ErrNotWorld, "it is another program's SQLite database, not an ecsql world")
	} else if _, err := f.Conn.Exec("PRAGMA writable_schema = RESET"); err != nil {
		return err
	} else if err := f.Conn.Get(&page, "PRAGMA page_size"); err != nil {
		return err
	} else if f.Info.Size()%page != 0 && !f.hadWAL {
		return format.Damaged("the file is cut short in the middle of a page")
	}
	return f.Admit()
}

// Admit makes sure that it is safe to read the file's tables. What this release refuses may be sound in a later format,
// so that is looked at first.
func (f *File) Admit() error {
	objects, err := screen.Names(f.Conn)
	if err != nil {
		return err
	}
	if _, err := screen.PlainColumns(f.Conn, "ecs_format"); err != nil {
		return err
	}
	if err := f.Conn.Get(&f.Format, "SELECT coalesce(max(version_id), 0) FROM ecs_format"); err != nil {
		return format.Damaged("ecs_format cannot be read: %w", err)
	}
	if f.Format > migrations.FormatVersion {
		return fmt.Errorf("%w: its format is %d, and this one reads up to %d", format.ErrNewerFormat, f.Format, migrations.FormatVersion)
	}
	if f.Format == migrations.FormatVersion { // An older one's are checked when its upgraded copy is loaded.
		if err := checkFeatures(f.Conn); err != nil {
			return err
		}
	}
	return screen.Code(objects)
}

func checkFeatures(conn *sqlite.Conn) error {
	var features string
	if _, err := screen.PlainColumns(conn, "ecs_state"); err != nil {
		return err
	} else if err := conn.Get(&features, "SELECT features FROM ecs_state"); err != nil {
		return format.Damaged("ecs_state cannot be read: %w", err)
	} else if features != "" {
		return fmt.Errorf("%w: it needs the features %.200q", format.ErrNewerFormat, features)
	}
	return nil
}
