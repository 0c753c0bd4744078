package screen

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

// Admit makes sure that it is safe to read a file's tables, and returns the version of its format. What this release
// refuses may be sound in a later format, so that is looked at first.
func Admit(conn *sqlite.Conn) (version int64, err error) {
	objects, err := names(conn)
	if err != nil {
		return 0, err
	}
	tables, err := ReadTables(conn)
	if err != nil {
		return 0, err
	}
	if _, err := tables.columns("ecs_format"); err != nil {
		return 0, err
	}
	if err := conn.Get(&version, "SELECT coalesce(max(version_id), 0) FROM ecs_format"); err != nil {
		return 0, format.Damaged("ecs_format cannot be read: %w", err)
	}
	if version > migrations.FormatVersion {
		return 0, fmt.Errorf("%w: its format is %d, and this one reads up to %d", format.ErrNewerFormat, version, migrations.FormatVersion)
	}
	if version == migrations.FormatVersion { // An older one's are checked when its upgraded copy is loaded.
		if err := features(conn, tables); err != nil {
			return 0, err
		}
	}
	return version, code(objects)
}

func features(conn *sqlite.Conn, tables Tables) error {
	if _, err := tables.columns("ecs_state"); err != nil {
		return err
	}
	words, err := format.Features(conn)
	if err != nil {
		return format.Damaged("ecs_state cannot be read: %w", err)
	}
	if unknown := format.Unknown(words); len(unknown) > 0 {
		return fmt.Errorf("%w: it needs the features %.200q", format.ErrNewerFormat, strings.Join(unknown, " "))
	}
	return nil
}
