package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/store/internal/state"
)

// An observer is told of each commit, after those of a lower rank and those that subscribed before it.
type observer struct {
	rank    int
	tell    func(*observer, *delivery)
	stopped atomic.Bool
}

// events are the observers of a world, and the commits that they have yet to be told of.
type events struct {
	mu         sync.Mutex
	observers  []*observer // deliveries share it, so it is only ever appended to or replaced
	untidy     bool        // it may be out of order
	stopped    int         // how many in it have stopped
	pending    []*delivery
	delivering bool
}

// A delivery is a commit on its way to the observers.
type delivery struct {
	before, after *Tx
	epochs        [2]int64 // before and after
	causes        []Cause
	observers     []*observer

	// These are worked out for the first observer that needs them.
	patch       *Patch
	records     []state.RecordChange
	haveRecords bool
}

func (e *events) subscribe(added ...*observer) (stop func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.observers = append(e.observers, added...)
	e.untidy = true
	return func() { e.unsubscribe(added) }
}

func (e *events) unsubscribe(observers []*observer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, o := range observers {
		if !o.stopped.Swap(true) {
			e.stopped++
		}
	}
	e.untidy = true
	if 2*e.stopped >= len(e.observers) {
		e.tidy()
	}
}

func (e *events) tidy() {
	e.observers = slices.DeleteFunc(slices.Clone(e.observers), func(o *observer) bool { return o.stopped.Load() })
	slices.SortStableFunc(e.observers, func(a, b *observer) int { return cmp.Compare(a.rank, b.rank) })
	e.stopped = 0
	e.untidy = false
}

// add notes the step from a version, of an epoch, to the newest. The caller has the turn to write, and holds the version.
func (e *events) add(w *World, before *state.Version, epoch int64, a *account) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.untidy {
		e.tidy()
	}
	if len(e.observers) == 0 {
		return
	}
	before.Hold()
	e.pending = append(e.pending, &delivery{
		before:    w.viewOf(context.Background(), before),
		after:     w.viewOf(context.Background(), w.image.World.Latest()),
		epochs:    [2]int64{epoch, w.Epoch()},
		causes:    a.allCauses(),
		observers: e.observers,
	})
}

// deliver tells the observers of all that is pending, unless another call is doing so.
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
		e.pending[0] = nil
		e.pending = e.pending[1:]
		e.tellUnlocked(d)
	}
}

func (e *events) tellUnlocked(d *delivery) {
	e.mu.Unlock()
	defer e.mu.Lock()
	defer d.before.end(true)
	defer d.after.end(true)
	for _, o := range d.observers {
		if !o.stopped.Load() {
			o.tell(o, d)
		}
	}
}

// snapshots returns the two versions, which the caller must Close.
func (d *delivery) snapshots() (before, after *Snapshot) {
	w := d.after.world
	d.before.base.Hold()
	d.after.base.Hold()
	return w.snapshotOf(d.before.base, d.epochs[0], nil), w.snapshotOf(d.after.base, d.epochs[1], nil)
}

// recordChanges returns the entities that are unloaded on either side of the commit and differ, by handle.
func (d *delivery) recordChanges() []state.RecordChange {
	if d.haveRecords {
		return d.records
	}
	records, err := state.RecordChanges(d.before.view, d.after.view)
	if err != nil {
		d.after.world.options.logger().Error("observers were not told of unloaded entities", "version", d.after.view.Version, "error", err)
	}
	d.records = records
	d.haveRecords = true
	return records
}

// hasRecord reports whether an entity is among the recordChanges.
func (d *delivery) hasRecord(h Handle) bool {
	_, found := slices.BinarySearchFunc(d.recordChanges(), h, func(r state.RecordChange, h Handle) int { return cmp.Compare(r.Handle, h) })
	return found
}
