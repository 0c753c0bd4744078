package state

import (
	"math/rand/v2"
	"reflect"
	"sync/atomic"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Counters are the numbers that a world keeps about itself.
type Counters struct {
	Version, Tick, Seed int64
	NextHandle          schema.Handle
}

// A Snapshot is a whole world, for reading: a version, or a draft as it stands.
type Snapshot struct {
	Counters
	Catalog *Catalog
	Schema  *schema.Schema // with the templates of this version
	Handles pages.Map      // of the live entities, by slot

	directory directory
	labels    pages.Map   // the number of each entity's template
	maps      []pages.Map // by table
	indexes   []*tree     // by index
	templates *templates
	unloaded  unloaded
	ledger    *ledger
	lowFree   pages.Slot // no slot below this is free
	draft     *Draft     // that it is; nil for a version or a mark
	origin    *Snapshot  // the base of the draft that it is or was marked in; nil for a version

	space   *space
	located pages.Map                     // while a loop writes positions through pointers, the positions without those writes
	tree    *atomic.Pointer[spatial.Tree] // of a version, once somebody has asked
}

// A Version is a snapshot that never changes. Its pages are reused once it has no holder.
type Version struct {
	Snapshot
	*pages.Pin
}

// A World is a series of versions.
type World struct {
	Catalog *Catalog

	current    atomic.Pointer[Version]
	editor     pages.Editor
	indexEdits indexEdits
	shelf      shelf
	spareGone  []schema.Handle // the memory of the last draft's list
	// Readers catch up a tree of their own, so that they never make the writer wait.
	writerSpace, readerSpace space
}

// NewWorld returns a world with the components of s, and no entity or template.
func NewWorld(s *schema.Schema, tree TreeOptions) *World {
	w := &World{Catalog: NewCatalog(s)}
	w.writerSpace.TreeOptions = tree
	w.readerSpace.TreeOptions = tree
	w.shelf.log = &logEntry{}
	first := w.empty()
	first.Schema = s
	first.space = &w.readerSpace
	first.tree = new(atomic.Pointer[spatial.Tree])
	w.current.Store(&Version{first, w.editor.Publish()})
	return w
}

func (w *World) empty() Snapshot {
	mapOf := func(types ...reflect.Type) pages.Map { return pages.Map{Layout: pages.NewLayout(types, nil)} }
	s := Snapshot{
		Counters:  Counters{NextHandle: 1},
		Catalog:   w.Catalog,
		Handles:   mapOf(reflect.TypeFor[int64]()),
		labels:    mapOf(reflect.TypeFor[int32]()),
		directory: directory{entries: mapOf(reflect.TypeFor[int64]()), salt: rand.Uint64() | 1},
		templates: &templates{list: make([]template, 1)},
		unloaded:  unloaded{shelf: &w.shelf, log: w.shelf.log},
	}
	for _, t := range w.Catalog.Tables {
		s.maps = append(s.maps, pages.Map{Layout: t.stored})
	}
	for range w.Catalog.indexes {
		s.indexes = append(s.indexes, newTree())
	}
	return s
}

// Latest returns the newest version, which the caller must Release. It never waits.
func (w *World) Latest() *Version {
	for {
		if v := w.current.Load(); v.Hold() {
			return v
		}
	}
}

// clone shares the list of indexes.
func (s *Snapshot) clone() Snapshot { return s.cloneInto(nil) }

// cloneInto reuses the memory of some maps.
func (s *Snapshot) cloneInto(maps []pages.Map) Snapshot {
	c := *s
	c.maps = append(maps[:0], s.maps...)
	c.draft = nil
	return c
}

// Map returns the pages of a table.
func (s *Snapshot) Map(t *Table) *pages.Map { return &s.maps[t.ID] }

// Has reports whether the entity at a slot has a component.
func (s *Snapshot) Has(t *Table, slot pages.Slot) bool { return s.maps[t.ID].Has(slot) }

// Rows returns what the entity at a slot has of a component.
func (s *Snapshot) Rows(t *Table, slot pages.Slot) pages.Rows {
	if row, ok := s.maps[t.ID].Row(slot); ok {
		return t.stored.Rows(row)
	}
	return pages.Rows{}
}

// Handle returns the entity at a slot, or 0.
func (s *Snapshot) Handle(slot pages.Slot) schema.Handle {
	if p := s.Handles.Page(slot.Page()); p != nil {
		return pages.Array[schema.Handle](p)[uint8(slot)]
	}
	return 0
}

// Alive reports whether an entity exists and is loaded.
func (s *Snapshot) Alive(h schema.Handle) bool {
	_, ok := s.Slot(h)
	return ok
}
