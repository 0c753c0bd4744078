package state

import (
	"slices"
	"sync/atomic"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Draft is the next version while it is being written. A world has one at a time, and dropping it rolls it back.
type Draft struct {
	Snapshot
	Base *Snapshot // what it started from

	world   *World
	editor  *pages.Editor
	loading bool            // it holds what a file does, which is never clamped
	loops   []*Loop         // those that are running, outermost first
	lent    []*Table        // those into which a loop has handed out pointers
	gone    []schema.Handle // the entities that were despawned, in order
	moved   []pages.Slot    // positions that the fork in located has yet to get
	guard   guard

	spareMark *Mark

	ownOverlay *overlay            // the overlay, while no snapshot shares it
	soundLists map[pages.Rows]bool // lists that break no rule, whoever has them
}

// maxSpareGone bounds the room for despawned handles that one draft leaves to the next.
const maxSpareGone = 1 << 16

// Begin starts a draft of the newest version.
func (w *World) Begin() *Draft { return w.begin(&w.current.Load().Snapshot) }

// BeginEmpty starts a draft that will replace all that the world holds.
func (w *World) BeginEmpty() *Draft {
	empty := w.empty()
	d := w.begin(&empty)
	d.loading = true
	return d
}

func (w *World) begin(base *Snapshot) *Draft {
	w.editor.Begin()
	for _, t := range w.Catalog.indexed {
		t.stored.Journal.Reset(t.stored) // The last draft may have been dropped.
	}
	d := &Draft{Snapshot: base.clone(), Base: base, world: w, editor: &w.editor}
	d.indexes = slices.Clone(base.indexes)
	d.gone, w.spareGone = w.spareGone, nil
	d.draft = d
	d.origin = base
	d.space = &w.writerSpace
	d.tree = nil
	d.beginUnloaded()
	return d
}

// Seal ends the writing: it clamps, brings the indexes up to date, and passes each broken rule to report until that
// says stop.
func (d *Draft) Seal(report func(error) bool) {
	if !d.loading {
		d.Clamp()
	}
	for _, t := range d.Catalog.indexed {
		d.updateIndexes(t, (*pages.Journal).Settle)
	}
	c := checker{Draft: d, report: report, final: true}
	c.changes(d.Base, d.gone)
	d.prune()
	d.logUnloaded()
}

// prune lets go of the pages that the draft has emptied, and finds the slots that it has freed.
func (d *Draft) prune() {
	pruneMap := func(before, after *pages.Map) {
		for index := range pages.Diff(before, after) {
			d.editor.Prune(after, index)
		}
	}
	for index := range pages.Diff(&d.Base.Handles, &d.Handles) {
		d.lowFree = min(d.lowFree, pages.SlotAt(index, 0))
	}
	pruneMap(&d.Base.Handles, &d.Handles)
	pruneMap(&d.Base.labels, &d.labels)
	for i := range d.maps {
		pruneMap(&d.Base.maps[i], &d.maps[i])
	}
}

// Publish makes a sealed draft the newest version, and returns the one that was, which the caller must Release.
func (d *Draft) Publish() *Version {
	v := &Version{d.Snapshot, d.editor.Publish()}
	v.draft = nil
	v.origin = nil
	v.unloaded.publish()
	v.space = &d.world.readerSpace
	v.tree = new(atomic.Pointer[spatial.Tree])
	if d.space.tree != nil && d.space.rev == d.Map(d.Catalog.Position).Rev {
		v.tree.Store(d.space.tree)
	}
	if cap(d.gone) <= maxSpareGone {
		d.world.spareGone = d.gone[:0]
	}
	return d.world.current.Swap(v)
}
