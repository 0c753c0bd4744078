// Package format has what the readers and the writers of a world's file must agree on.
package format

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

const (
	// ApplicationID marks a database as a world: "ecsq".
	ApplicationID = 0x65637371
	// PageSize is that of the files that ecsql writes, unless it is told another.
	PageSize = 16 << 10
	// WALKept is the size to which a WAL's file is cut when it starts over. Only a reader makes it grow past that.
	WALKept = 96 << 20
	// GuardPrefix starts the names of the triggers that guard the journal, the only ones that a world may have.
	GuardPrefix = "ecs_guard."
	// HistoryPrefix starts the names of the tables that hold a world's past, which are never read into memory.
	HistoryPrefix = "ecs_history"
)

// Saved returns the components that have a table in the file.
func Saved(c *state.Catalog) (tables []*state.Table) {
	for _, t := range c.Tables {
		if t.Storage != schema.Transient {
			tables = append(tables, t)
		}
	}
	return tables
}
