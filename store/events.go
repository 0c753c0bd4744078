package store

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A ChangeKind says what happened.
type ChangeKind uint8

// The first two happen to an entity, and the others to a component, also when its entity spawns or despawns.
const (
	Spawned ChangeKind = iota + 1
	Despawned
	Added
	Changed
	Removed
)

// String returns the kind as a word.
func (k ChangeKind) String() string {
	if k < Spawned || k > Removed {
		return "none"
	}
	return [...]string{"spawned", "despawned", "added", "changed", "removed"}[k-1]
}

// A Change is an event: the net effect of one commit on one entity, or on one of its components.
type Change[T any] struct {
	Kind          ChangeKind
	Handle        Handle
	Version       int64 // that the commit made
	Before, After T     // zero where there was none
}

// Observe has fn called for each entity that a later commit spawns or despawns, until stop is called. Before and After
// read the entity as it was on either side of the commit, and are good until fn returns.
//
// Events are delivered after the commit, one at a time and in the order of the commits: first what spawned, then each
// component in the order of their names, then what despawned. Update does that before it returns, unless events are
// being delivered already; then its own follow those. So an observer may start an Update.
func (w *World) Observe(fn func(Change[Entity])) (stop func()) {
	pass := func(rank int, kind ChangeKind) *observer {
		return &observer{rank: rank, tell: func(o *observer, before, after *Tx) {
			for c := range state.EntityChanges(before.view, after.view) {
				side, rows := after, c.Added
				if kind == Despawned {
					side, rows = before, c.Removed
				}
				for slot := range o.slots(c.Page, rows) {
					h := side.view.Handle(slot)
					fn(Change[Entity]{kind, h, after.view.Version, before.Entity(h), after.Entity(h)})
				}
			}
		}}
	}
	return w.events.subscribe(pass(-1, Spawned), pass(math.MaxInt, Despawned))
}

// Observe has fn called for each entity whose component a later commit adds, changes or removes, until stop is called.
// A write that changed nothing is no event. See [World.Observe] for the order.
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
	return b.world.events.subscribe(&observer{rank: b.table.ID, tell: func(o *observer, beforeTx, afterTx *Tx) {
		var none T
		before, after := beforeTx.view, afterTx.view
		for c := range state.Changes(before, after, b.table) {
			for slot := range o.slots(c.Page, c.Removed) {
				fn(Change[T]{Removed, before.Handle(slot), after.Version, read(before.Rows(b.table, slot)), none})
			}
			for slot := range o.slots(c.Page, c.Added.Or(c.Changed)) {
				change := Change[T]{Added, after.Handle(slot), after.Version, none, read(after.Rows(b.table, slot))}
				if c.Changed.Has(uint8(slot)) {
					change.Kind, change.Before = Changed, read(before.Rows(b.table, slot))
				}
				fn(change)
			}
		}
	}})
}

type observer struct {
	rank    int
	tell    func(o *observer, before, after *Tx)
	stopped atomic.Bool
}

// slots loops over some rows of a page for as long as the observer wants events.
func (o *observer) slots(page int, rows pages.Mask) iter.Seq[pages.Slot] {
	return func(yield func(pages.Slot) bool) {
		rows.All()(func(i uint8) bool { return !o.stopped.Load() && yield(pages.SlotAt(page, i)) })
	}
}

// events are the observers of a world, and the commits that they have yet to be told of.
type events struct {
	mu         sync.Mutex
	observers  []*observer // by rank; replaced, never edited
	pending    []delivery
	delivering bool
}

type delivery struct {
	before, after *Tx
	observers     []*observer
}

func (e *events) subscribe(added ...*observer) (stop func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.observers = slices.Concat(e.observers, added)
	slices.SortStableFunc(e.observers, func(a, b *observer) int { return cmp.Compare(a.rank, b.rank) })
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, o := range added {
			o.stopped.Store(true)
		}
		e.observers = slices.DeleteFunc(slices.Clone(e.observers), func(o *observer) bool { return o.stopped.Load() })
	}
}

// add notes the step from a version to the newest. The caller has the turn to write, and holds the version.
func (e *events) add(w *World, before *state.Version) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.observers) > 0 && before.Hold() {
		ctx := context.Background()
		e.pending = append(e.pending, delivery{w.viewOf(ctx, before), w.viewOf(ctx, w.image.World.Latest()), e.observers})
	}
}

func (e *events) deliver() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.delivering {
		return
	}
	e.delivering = true
	defer func() { e.delivering = false }()
	for len(e.pending) > 0 {
		d := e.pending[0]
		e.pending = slices.Delete(e.pending, 0, 1)
		e.unlocked(d)
	}
}

func (e *events) unlocked(d delivery) {
	e.mu.Unlock()
	defer e.mu.Lock()
	defer d.before.end(true)
	defer d.after.end(true)
	for _, o := range d.observers {
		o.tell(o, d.before, d.after)
	}
}
