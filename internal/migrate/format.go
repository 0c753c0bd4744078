package migrate

import (
	"context"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// Format gives db, which may be empty, those migrations of the file format that it lacks.
func Format(db *sqlite.Conn, files fs.FS) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, db.DB.DB, files,
		goose.WithDisableGlobalRegistry(true), goose.WithTableName("ecs_format"))
	if err != nil {
		return err
	}
	_, err = provider.Up(context.Background())
	return err
}
