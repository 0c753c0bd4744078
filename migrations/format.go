package migrations

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed format/*.sql
var formatFiles embed.FS

// FormatVersion is the version of the file format that this release writes: the number of its last migration.
const FormatVersion = 1

// Format brings the engine's own tables in db, which may be empty, to [FormatVersion]. Their history is kept in the
// table ecs_format, apart from a game's. Package store calls it; a game has no need to.
func Format(db *sql.DB) error {
	files, err := fs.Sub(formatFiles, "format")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files,
		goose.WithDisableGlobalRegistry(true), goose.WithTableName("ecs_format"))
	if err != nil {
		return err
	}
	_, err = provider.Up(context.Background())
	return err
}
