package format

import (
	"errors"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/transient"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// What a file may make a reader take stays in proportion to its size. Left alone, a small one could take any amount: rows
// may borrow a column's default, a row alone in its page takes a whole one, and templates add transient rows. A reader
// refuses a file that asks for more, and a writer makes the file large enough to ask for what its world needs.
const (
	freeValues, valuesPerByte = 16 << 20, 4
	memoryPerByte             = 256
)

// FreeMemory is what any file may ask for. Tests lower it.
var FreeMemory int64 = 2 << 30

// ValuesAllowed returns how many bytes of values may be read from a file of a size.
func ValuesAllowed(size int64) int64 { return freeValues + valuesPerByte*size }

// MemoryAllowed returns how much memory the rows of a file of a size may take.
func MemoryAllowed(size int64) int64 { return FreeMemory + memoryPerByte*size }

// SizeFor returns a size that allows so much. It leaves room for the values that the file itself can hold.
func SizeFor(values, memory int64) int64 {
	return max((values-freeValues)/(valuesPerByte-1), (memory-FreeMemory)/memoryPerByte+1)
}

// Size returns that of a database, free pages included.
func Size(conn *sqlite.Conn) (int64, error) {
	var count, size int64
	err := errors.Join(conn.Get(&count, "PRAGMA page_count"), conn.Get(&size, "PRAGMA page_size"))
	return count * size, err
}

// PageCost returns what one page of a component takes.
func PageCost(t *state.Table) int64 {
	const list = 24 // what a page holds for each entity's instances
	if t.Multiple {
		return pages.Size * list
	}
	return pages.Size * int64(t.Layout.Type.Size())
}

// A Cost is what one entity pays for a transient component of its template, beyond its page.
type Cost struct {
	Table *state.Table
	Bytes int64
}

// TransientCosts returns them by template. Entities share their template's list, so an instance costs only the time of
// whatever walks it, unless an index has an entry for it.
func TransientCosts(s *state.Snapshot) map[string][]Cost {
	costs := map[string][]Cost{}
	for _, declared := range s.Schema.Templates() {
		resolved, _ := s.Schema.Resolve(declared.Name)
		for _, p := range transient.Parts(s.Schema, resolved) {
			t, _ := s.Catalog.Table(p.Component)
			instance := 4
			if len(t.Indexes) > 0 {
				instance = 8 + 8*len(t.Columns)
			}
			costs[declared.Name] = append(costs[declared.Name], Cost{t, 8 + int64(len(p.Instances)*instance)})
		}
	}
	return costs
}

// TransientDemand returns what the entities' templates add to a world when it opens, for pages and for the rest.
func TransientDemand(s *state.Snapshot) (forPages, forRows int64) {
	costs := TransientCosts(s)
	if len(costs) == 0 {
		return 0, 0
	}
	paid := make([]*pages.Page, len(s.Catalog.Tables)) // the last page of entities, for each table
	for index, p := range s.Handles.All() {
		for i := range p.Mask.All() {
			for _, c := range costs[s.Template(pages.SlotAt(index, i))] {
				forRows += c.Bytes
				if paid[c.Table.ID] != p {
					forPages += PageCost(c.Table)
					paid[c.Table.ID] = p
				}
			}
		}
	}
	return forPages, forRows
}
