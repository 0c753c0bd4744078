package migrations

import (
	"context"
	"database/sql"
)

// Func is a migration written in Go, for moves of data that are awkward in SQL.
// It runs among the SQL files in order of version.
type Func struct {
	// Version is the migration's number. No file and no other Func may have it.
	Version int64
	// Name says what it does, as the words in a file's name do.
	Name string
	// Up changes the save through tx, which it must neither commit nor roll back.
	Up func(ctx context.Context, tx *sql.Tx) error
}
