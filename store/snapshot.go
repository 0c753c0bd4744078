package store

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/ecsql/ecsql/store/internal/state"
)

// A Snapshot holds one version of a world, which stays as it is until Close. It costs the pages that later commits
// replace, and delays nobody. Its methods are safe from any goroutine.
type Snapshot struct {
	world    *World
	held     *hold // apart from the snapshot, so that it can be let go when the snapshot is collected
	counters Counters
	epoch    int64
	origin   *World // for one from the file's history, the world whose past it is
}

// A hold keeps a version, and the world that was opened for it alone, if there is one.
type hold struct {
	version atomic.Pointer[state.Version] // nil once it is let go
	past    *pastWorld
}

func (h *hold) release() {
	v := h.version.Swap(nil)
	if v == nil {
		return
	}
	v.Release()
	if h.past != nil && h.past.snapshots.Add(-1) == 0 {
		h.past.close()
	}
}

var errSnapshotClosed = misuse("a Snapshot was used after its Close")

// Snapshot returns the newest version. Inside an Update, that is the one that the Update started from.
func (w *World) Snapshot() *Snapshot {
	for {
		e := w.epoch.Load()
		v := w.image.World.Latest()
		if w.epoch.Load() == e {
			return w.snapshotOf(v, e.of(v), nil)
		}
		v.Release()
	}
}

// snapshotOf takes over the caller's hold on a version.
func (w *World) snapshotOf(v *state.Version, epoch int64, past *pastWorld) *Snapshot {
	s := &Snapshot{world: w, held: &hold{past: past}, counters: countersOf(&v.Snapshot), epoch: epoch}
	s.held.version.Store(v)
	if past != nil {
		past.snapshots.Add(1)
	}
	runtime.AddCleanup(s, (*hold).release, s.held)
	return s
}

// version returns the snapshot's version, which the caller must Release.
func (s *Snapshot) version() (*state.Version, error) {
	defer runtime.KeepAlive(s)
	if s == nil || s.held == nil {
		return nil, misuse("a Snapshot was used that no world gave")
	}
	v := s.held.version.Load()
	if v == nil || !v.Hold() {
		return nil, errSnapshotClosed
	}
	return v, nil
}

// Clone returns another snapshot of the same version, which is closed apart from this one.
func (s *Snapshot) Clone() *Snapshot {
	defer runtime.KeepAlive(s)
	v, err := s.version()
	if err != nil {
		return s // It is closed for good.
	}
	clone := s.world.snapshotOf(v, s.epoch, s.held.past)
	clone.origin = s.origin
	return clone
}

// Close lets go of the version, which the collector would do later. A second Close does nothing, nor does that of nil.
func (s *Snapshot) Close() {
	if s != nil && s.held != nil {
		s.held.release()
	}
}

// Counters returns those of the version.
func (s *Snapshot) Counters() Counters { return s.counters }

// Epoch returns the world's epoch when the version was made. See [World.Epoch].
func (s *Snapshot) Epoch() int64 { return s.epoch }

// Exact reports whether the snapshot is the version itself. One from the file's history is not: its hot values are
// those of a sample, and its transient components those of its templates.
func (s *Snapshot) Exact() bool { return s.origin == nil }

// View is [World.View] on the snapshot's version.
func (s *Snapshot) View(fn func(*Tx) error) error { return s.ViewContext(context.Background(), fn) }

// ViewContext is [World.ViewContext] on the snapshot's version.
func (s *Snapshot) ViewContext(ctx context.Context, fn func(*Tx) error) error {
	defer runtime.KeepAlive(s)
	v, err := s.version()
	if err != nil {
		return err
	}
	return s.world.view(ctx, v, fn)
}

// An epoch is a span of versions in which no handle is given out twice.
type epoch struct {
	id       int64
	previous int64
	ended    *state.Version // the last version of the previous one, for its address alone
}

// of returns the epoch of the newest version. The next epoch is announced just before its first version is published.
func (e *epoch) of(newest *state.Version) int64 {
	if newest == e.ended {
		return e.previous
	}
	return e.id
}

// newEpochID is small enough for JSON to carry.
func newEpochID() int64 { return 1 + rand.Int64N(1<<53-1) }

// Epoch returns a number that is random, never stored, and new at each Open, Rewind and promotion, and when Refresh finds
// that the file was replaced or went back. After those a handle may come to mean another entity, so whoever remembers
// handles outside the world starts over when the epoch changes.
func (w *World) Epoch() int64 {
	for {
		e := w.epoch.Load()
		v := w.image.World.Latest()
		v.Release()
		if w.epoch.Load() == e {
			return e.of(v)
		}
	}
}

// endEpoch makes the next version that is published the first of a new epoch. The caller has the turn to write.
func (w *World) endEpoch(last *state.Version) {
	w.epoch.Store(&epoch{id: newEpochID(), previous: w.Epoch(), ended: last})
}

// renewEpoch makes the newest version the first of a new epoch. The caller has the turn to write.
func (w *World) renewEpoch() { w.epoch.Store(&epoch{id: newEpochID()}) }

// settleEpoch follows endEpoch and the publishing, so that the old version is not kept from the collector.
func (w *World) settleEpoch() { w.epoch.Store(&epoch{id: w.Epoch()}) }
