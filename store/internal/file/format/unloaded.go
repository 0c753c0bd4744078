package format

import (
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// An unloaded entity has one of these in place of a slot.
const (
	// SlotAlone is for one that was unloaded by itself.
	SlotAlone = -1
	// SlotAlong is for one that was unloaded along with another.
	SlotAlong = -2
)

const (
	// IsLoaded is the condition on a row of entity that LoadedIndex has.
	IsLoaded = "slot IS NULL OR slot NOT IN (-1, -2)"
	// IsUnloaded is its opposite.
	IsUnloaded = "slot IN (-1, -2)"
	// LoadedIndex lets Open pass over the unloaded entities. A file has it if it has the feature Unloaded.
	LoadedIndex = "ecs_loaded"
	// LoadedIndexSQL creates it.
	LoadedIndexSQL = "CREATE INDEX " + LoadedIndex + " ON entity (handle, slot, template) WHERE " + IsLoaded
	// LoadedEntities is what follows FROM in a query of the loaded entities of such a file.
	LoadedEntities = "entity INDEXED BY " + LoadedIndex + " WHERE " + IsLoaded
)

// Bulk says what a file holds that is not read into memory, so that a copy of the world must be made from the file.
type Bulk struct {
	Unloaded, History bool
}

// Any reports whether there is any such thing.
func (b Bulk) Any() bool { return b.Unloaded || b.History }

// ReadBulk looks at a file that has been screened.
func ReadBulk(conn *sqlite.Conn) (b Bulk, err error) {
	features, err := Features(conn)
	if err != nil {
		return b, err
	}
	b.Unloaded = slices.Contains(features, Unloaded)
	err = conn.Get(&b.History, "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE lower(name) GLOB ?)", HistoryPrefix+"*")
	return b, err
}
