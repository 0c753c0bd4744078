package state

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// The directory finds the slot of a handle. It is an open-addressed table, at most half full, in pages like any other
// rows; the pages' masks are not used.
//
// Handles that differ only in their last four bits have neighbouring homes, so that a burst of spawns copies few pages.
// Probing steps over such a group, and since the step is odd it still reaches every place.
type directory struct {
	entries pages.Map
	bits    uint8 // the table has 1<<bits places
}

type entry struct {
	handle schema.Handle
	slot   pages.Slot
}

const (
	step        = 17
	inverseStep = 0xf0f0f0f0f0f0f0f1 // step * inverseStep is 1, modulo any power of two
	minBits     = 8
)

func (d *directory) mask() uint64 { return 1<<(d.bits&63) - 1 }

func (d *directory) home(h schema.Handle) uint64 {
	return (uint64(h>>4)*0x9e3779b97f4a7c15)>>((64-d.bits)&63)&^15 | uint64(h)&15
}

func (d *directory) at(place uint64) entry {
	if p := d.entries.Page(int(place / pages.Size)); p != nil {
		return pages.Array[entry](p)[uint8(place)]
	}
	return entry{}
}

// Slot returns the slot of a live entity.
func (s *Snapshot) Slot(h schema.Handle) (pages.Slot, bool) {
	d := &s.directory
	for place := d.home(h); ; place += step {
		switch e := d.at(place & d.mask()); e.handle {
		case 0:
			return 0, false
		case h:
			return e.slot, true
		}
	}
}

// find returns the place of h, or the empty one where it belongs.
func (d *directory) find(h schema.Handle) uint64 {
	place := d.home(h)
	for e := d.at(place); e.handle != 0 && e.handle != h; e = d.at(place) {
		place = (place + step) & d.mask()
	}
	return place
}

func (d *directory) set(editor *pages.Editor, place uint64, e entry) {
	pages.Array[entry](editor.Own(&d.entries, int(place/pages.Size)))[uint8(place)] = e
}

// reserve makes room for count entries.
func (d *directory) reserve(editor *pages.Editor, count int) {
	bits := max(d.bits, minBits)
	for count > 1<<(bits-1) {
		bits++
	}
	if bits == d.bits {
		return
	}
	old := d.entries
	*d = directory{pages.Map{Layout: old.Layout}, bits}
	for _, p := range old.All() {
		for _, e := range pages.Array[entry](p) {
			if e.handle != 0 {
				d.set(editor, d.find(e.handle), e)
			}
		}
	}
}

// remove closes the gap by moving later entries back, so that churn leaves no tombstones.
func (d *directory) remove(editor *pages.Editor, h schema.Handle) {
	gap := d.find(h)
	for place := (gap + step) & d.mask(); ; place = (place + step) & d.mask() {
		e := d.at(place)
		if e.handle == 0 {
			break
		}
		if probes := func(from uint64) uint64 { return (place - from) * inverseStep & d.mask() }; probes(d.home(e.handle)) >= probes(gap) {
			d.set(editor, gap, e)
			gap = place
		}
	}
	d.set(editor, gap, entry{})
}
