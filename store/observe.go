package store

import (
	"iter"
	"math"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A ChangeKind says what happened.
type ChangeKind uint8

// Added, Changed and Removed happen to a component, also when its entity spawns or despawns. The others happen to an entity.
const (
	Spawned ChangeKind = iota + 1
	Despawned
	Added
	Changed
	Removed
	Unloaded
	Loaded
)

// String returns the kind as a word.
func (k ChangeKind) String() string {
	if k < Spawned || k > Loaded {
		return "none"
	}
	return [...]string{"spawned", "despawned", "added", "changed", "removed", "unloaded", "loaded"}[k-1]
}

// A Change is an event: the net effect of one commit on one entity, or on one of its components.
type Change[T any] struct {
	Kind          ChangeKind
	Handle        Handle
	Version       int64 // that the commit made
	Before, After T     // zero where there was none
}

// An observer of a component has the rank of its table.
const (
	followerRank  = -2
	arrivalRank   = -1
	departureRank = math.MaxInt
)

// Observe has fn called for each entity that a later commit spawns, despawns, unloads or loads, until stop is called.
// Before and After read the entity as it was on either side of the commit, and are good until fn returns.
//
// Events are delivered after the commit, one at a time and in the order of the commits: first what spawned or was
// loaded, then each component in the order of their names, then what despawned or was unloaded. Update does that before
// it returns, unless events are being delivered already; then its own follow those. So an observer may start an Update.
func (w *World) Observe(fn func(Change[Entity])) (stop func()) {
	e := entityObserver(fn)
	return w.events.subscribe(&observer{rank: arrivalRank, tell: e.arrivals}, &observer{rank: departureRank, tell: e.departures})
}

type entityObserver func(Change[Entity])

func (fn entityObserver) tell(o *observer, d *delivery, kind ChangeKind, h Handle) {
	if !o.stopped.Load() {
		fn(Change[Entity]{kind, h, d.after.view.Version, d.before.Entity(h), d.after.Entity(h)})
	}
}

// arrivals, like all events, go by handle: an entity that only changed its slot has none.
func (fn entityObserver) arrivals(o *observer, d *delivery) {
	before, after := d.before.view, d.after.view
	for c := range state.EntityChanges(before, after) {
		for slot := range o.slots(c.Page, c.Added) {
			if h := after.Handle(slot); !before.Alive(h) && !d.hasRecord(h) {
				fn.tell(o, d, Spawned, h)
			}
		}
	}
	for _, r := range d.recordChanges() {
		if r.Before == nil && !before.Alive(r.Handle) {
			fn.tell(o, d, Spawned, r.Handle)
		} else if r.Before != nil && after.Alive(r.Handle) {
			fn.tell(o, d, Loaded, r.Handle)
		}
	}
}

func (fn entityObserver) departures(o *observer, d *delivery) {
	before, after := d.before.view, d.after.view
	for c := range state.EntityChanges(before, after) {
		for slot := range o.slots(c.Page, c.Removed) {
			if h := before.Handle(slot); !after.Alive(h) && !d.hasRecord(h) {
				fn.tell(o, d, Despawned, h)
			}
		}
	}
	for _, r := range d.recordChanges() {
		if r.After == nil && !after.Alive(r.Handle) {
			fn.tell(o, d, Despawned, r.Handle)
		} else if r.After != nil && r.Before == nil {
			fn.tell(o, d, Unloaded, r.Handle)
		}
	}
}

// Observe has fn called for each entity whose component a later commit adds, changes or removes, until stop is called.
// A write that changed nothing is no event, and neither is unloading or loading. See [World.Observe] for the order.
func (t Table[T]) Observe(fn func(Change[T])) (stop func()) {
	return observe(t.binding, valueOf[T], fn)
}

// Observe is [Table.Observe] for whole lists of instances.
func (l List[T]) Observe(fn func(Change[[]T])) (stop func()) {
	return observe(l.binding, listOf[T], fn)
}

func valueOf[T any](rows pages.Rows) (value T) {
	if rows.Len > 0 {
		value = *pages.As[T](rows.At(0))
	}
	return value
}

func observe[T any](b binding, read func(pages.Rows) T, fn func(Change[T])) (stop func()) {
	if b.world == nil {
		panic(misuse("a table was observed that was never bound"))
	}
	return b.world.events.subscribe(&observer{rank: b.table.ID, tell: func(o *observer, d *delivery) {
		o.rowChanges(d, b.table, func(h Handle, before, after pages.Rows) {
			change := Change[T]{Kind: Changed, Handle: h, Version: d.after.view.Version}
			if before.Len == 0 {
				change.Kind = Added
			} else {
				change.Before = read(before)
			}
			if after.Len == 0 {
				change.Kind = Removed
			} else {
				change.After = read(after)
			}
			fn(change)
		})
	}})
}

// rowChanges calls tell for each entity that has a component otherwise after a commit than before.
func (o *observer) rowChanges(d *delivery, t *state.Table, tell func(h Handle, before, after pages.Rows)) {
	before, after := d.before.view, d.after.view
	for c := range state.Changes(before, after, t) {
		for slot := range o.slots(c.Page, c.Removed) {
			h := before.Handle(slot)
			if loadedRows(after, t, h).Len == 0 && !d.hasRecord(h) {
				tell(h, before.Rows(t, slot), pages.Rows{})
			}
		}
		for slot := range o.slots(c.Page, c.Added.Or(c.Changed)) {
			h, is := after.Handle(slot), after.Rows(t, slot)
			if c.Changed.Has(uint8(slot)) {
				tell(h, before.Rows(t, slot), is)
			} else if was := loadedRows(before, t, h); !t.Layout.EqualRows(was, is) && !d.hasRecord(h) {
				tell(h, was, is)
			}
		}
	}
	if t.Storage == schema.Transient {
		return
	}
	for _, r := range d.recordChanges() {
		was, is := savedRows(before, t, r.Handle, r.Before), savedRows(after, t, r.Handle, r.After)
		if !t.Layout.EqualRows(was, is) && !o.stopped.Load() {
			tell(r.Handle, was, is)
		}
	}
}

func loadedRows(s *state.Snapshot, t *state.Table, h Handle) pages.Rows {
	if slot, loaded := s.Slot(h); loaded {
		return s.Rows(t, slot)
	}
	return pages.Rows{}
}

func savedRows(s *state.Snapshot, t *state.Table, h Handle, unloaded *state.Record) pages.Rows {
	if unloaded != nil {
		return unloaded.Rows(t)
	}
	return loadedRows(s, t, h)
}

// slots loops over some rows of a page for as long as the observer wants events.
func (o *observer) slots(page int, rows pages.Mask) iter.Seq[pages.Slot] {
	return func(yield func(pages.Slot) bool) {
		for i := range rows.All() {
			if o.stopped.Load() || !yield(pages.SlotAt(page, i)) {
				return
			}
		}
	}
}
