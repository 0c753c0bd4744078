package migrations

import (
	"embed"
	"io/fs"
)

//go:embed format/*.sql
var formatFiles embed.FS

// FormatVersion is the version of the file format that this release writes: the number of its last migration.
const FormatVersion = 1

// FormatFiles returns the goose files that make the engine's own tables. store.Open applies them before a game's,
// and records them apart, in the table ecs_format.
func FormatFiles() fs.FS {
	files, _ := fs.Sub(formatFiles, "format") // The name is valid.
	return files
}
