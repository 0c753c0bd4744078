package state

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// The directory finds the slot of a handle. It is an open-addressed table, at most half full, in pages like any other
// rows; the pages' masks are not used.
//
// Keys that differ only in their last four bits have neighbouring homes, so that a burst of spawns copies few pages.
// Probing steps over such a group, and since the step is odd it still reaches every place.
type directory struct {
	entries pages.Map
	salt    uint64        // so that no file can choose handles that all collide
	newest  entry         // while it is there; a spawn is followed by the writes of its components
	used    schema.Handle // the OR of all the handles that it has had
	bits    uint8         // the table has 1<<bits places
}

// An entry is a key, a set bit and a slot, or else zero. One word halves the cache that lookups need. The key is the
// handle itself below 1<<keyBits; in a world that has higher ones, the slot must be checked.
type entry uint64

const (
	slotBits = 26
	keyBits  = 63 - slotBits

	golden      = 0x9e3779b97f4a7c15
	step        = 17
	inverseStep = 0xf0f0f0f0f0f0f0f1 // step * inverseStep is 1, modulo any power of two
	minBits     = 8
)

func (e entry) key() uint64      { return uint64(e) >> (slotBits + 1) }
func (e entry) slot() pages.Slot { return pages.Slot(e % MaxSlots) }

// isOf reports whether an entry is that of a handle that is its own key.
func (e entry) isOf(h schema.Handle) bool { return uint64(e)>>slotBits == uint64(h)<<1|1 }

func (d *directory) entry(h schema.Handle, slot pages.Slot) entry {
	return entry(d.key(h)<<(slotBits+1) | MaxSlots | uint64(slot))
}

func (d *directory) key(h schema.Handle) uint64 {
	return (uint64(h) ^ uint64(h)>>keyBits*d.salt) % (1 << keyBits)
}

func (d *directory) mask() uint64 { return 1<<(d.bits&63) - 1 }

func (d *directory) home(key uint64) uint64 {
	return ((key>>4^d.salt)*golden)>>((64-d.bits)&63)&^15 | key&15
}

func (d *directory) at(place uint64) entry {
	if p := d.entries.Page(int(place / pages.Size)); p != nil {
		return pages.Array[entry](p)[uint8(place)]
	}
	return 0
}

// inOrder reports whether an entity lives in the slot just below its handle, as those do that were spawned before the
// first despawn: a world's scenery, mostly. Their rows can be fetched while this is checked, where the directory must
// answer first.
func (s *Snapshot) inOrder(h schema.Handle) bool {
	p := s.Handles.Page(int((h - 1) >> 8))
	return p != nil && pages.Array[schema.Handle](p)[uint8(h-1)] == h
}

// Slot returns the slot of a live entity.
func (s *Snapshot) Slot(h schema.Handle) (pages.Slot, bool) {
	d := &s.directory
	if d.newest.isOf(h) && uint64(h|d.used) < 1<<keyBits {
		return d.newest.slot(), true
	}
	if s.inOrder(h) {
		return pages.Slot(h - 1), true
	}
	key := d.key(h)
	for place := d.home(key); ; place += step {
		e := d.at(place & d.mask())
		if e == 0 {
			return 0, false
		}
		if e.key() == key && (uint64(h|d.used) < 1<<keyBits || s.Handle(e.slot()) == h) {
			return e.slot(), true
		}
	}
}

// Peek returns the page of a table in which a live entity's row would be, which may be nil, and the row's index there.
// It is the usual case of a Get, kept free of calls so that the processor can overlap several; without ok, ask Slot.
func (s *Snapshot) Peek(t *Table, h schema.Handle) (p *pages.Page, i uint8, ok bool) {
	if s == nil || t == nil || t.Catalog != s.Catalog || uint64(h|s.directory.used) >= 1<<keyBits {
		return nil, 0, false
	}
	slot := pages.Slot(h - 1)
	if !s.inOrder(h) {
		e := s.directory.at(s.directory.home(uint64(h)))
		if !e.isOf(h) {
			return nil, 0, false
		}
		slot = e.slot()
	}
	return s.maps[t.ID].Page(slot.Page()), uint8(slot), true
}

// find returns the place of an entry, or the empty one where it belongs.
func (d *directory) find(wanted entry) uint64 {
	place := d.home(wanted.key())
	for e := d.at(place); e != 0 && e != wanted; e = d.at(place) {
		place = (place + step) & d.mask()
	}
	return place
}

func (d *directory) set(editor *pages.Editor, place uint64, e entry) {
	pages.Array[entry](editor.Scribble(&d.entries, int(place/pages.Size)))[uint8(place)] = e
}

// enter adds an entity.
func (d *directory) enter(editor *pages.Editor, h schema.Handle, slot pages.Slot) {
	d.used |= h
	d.add(editor, d.entry(h, slot))
}

// HandleBound returns a number that no loaded entity's handle is above.
func (s *Snapshot) HandleBound() schema.Handle { return s.directory.used }

func (d *directory) add(editor *pages.Editor, e entry) {
	d.set(editor, d.find(e), e)
	d.newest = e
}

// reserve makes room for count entries.
func (d *directory) reserve(editor *pages.Editor, count int) {
	if d.bits == 0 || count > 1<<(d.bits-1) {
		d.grow(editor, count)
	}
}

func (d *directory) grow(editor *pages.Editor, count int) {
	bits := max(d.bits, minBits)
	for count > 1<<(bits-1) {
		bits++
	}
	old := d.entries
	editor.Renew(&d.entries)
	d.bits = bits
	for _, p := range old.All() {
		for _, e := range pages.Array[entry](p) {
			if e != 0 {
				d.add(editor, e)
			}
		}
	}
}

// probes returns the number of steps from one place to another.
func (d *directory) probes(from, to uint64) uint64 { return (to - from) * inverseStep & d.mask() }

// remove closes the gap by moving later entries back, so that churn leaves no tombstones.
func (d *directory) remove(editor *pages.Editor, gone entry) {
	d.newest = 0
	gap := d.find(gone)
	for place := (gap + step) & d.mask(); ; place = (place + step) & d.mask() {
		e := d.at(place)
		if e == 0 {
			break
		}
		if d.probes(d.home(e.key()), place) >= d.probes(gap, place) {
			d.set(editor, gap, e)
			gap = place
		}
	}
	d.set(editor, gap, 0)
}

// A SlotFinder is [Snapshot.Slot] for many handles, and is quicker where each lives just after the one before.
type SlotFinder struct {
	snapshot *Snapshot
	next     pages.Slot
}

// SlotFinder returns a finder of the snapshot's slots.
func (s *Snapshot) SlotFinder() SlotFinder { return SlotFinder{snapshot: s} }

// Find returns the slot of a loaded entity.
func (f *SlotFinder) Find(h schema.Handle) (slot pages.Slot, loaded bool) {
	slot, loaded = f.next, h != 0
	if f.snapshot.Handle(slot) != h {
		slot, loaded = f.snapshot.Slot(h)
	}
	f.next = slot + 1
	return slot, loaded
}
