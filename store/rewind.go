package store

import (
	"errors"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// ErrRewind is returned by a Rewind that would undo a durable command, and for any in a zone.
var ErrRewind = errors.New("world cannot be rewound that far")

// Rewind commits the world as a snapshot has it: its entities in their slots, its transient components, its tick and its
// next handle. So the ticks that follow play as they first did. Only the version goes on counting, and the templates stay.
// The epoch is new. Observers, entity sets, followers and the file get the difference, as after any commit.
func (w *World) Rewind(s *Snapshot) error {
	past, err := s.version()
	if err != nil {
		return err
	}
	defer past.Release()
	if s.world != w && s.origin != w {
		return misuse("Rewind needs a snapshot of the same world")
	}
	return w.Update(func(tx *Tx) error {
		if w.stream.Load() != nil {
			return sentinel.Errorf(ErrRewind, "a zone cannot be rewound, since entities may have crossed its border")
		}
		if past.Version < w.durable {
			return sentinel.Errorf(ErrRewind, "a rewind to tick %d would undo a durable command: the snapshot is of version %d, and the command of %d",
				past.Tick, past.Version, w.durable)
		}
		tx.account.cause = Cause{Kind: ByRewind}
		tx.account.endsEpoch = true
		tx.account.rewoundTo = past.Version
		return rewind(tx.draft, &past.Snapshot)
	})
}

func rewind(d *state.Draft, past *state.Snapshot) error {
	if past.Catalog == d.Catalog {
		return d.Rewind(past)
	}
	p, err := patch.Diff(d.Base, past, nil)
	if err != nil {
		return err
	}
	p.Templates = nil
	err = p.Apply(d, patch.Follow)
	d.Tick = past.Tick
	d.NextHandle = past.NextHandle
	return err
}

// A Commit is one step from a version to the next, as [World.Follow] tells of it.
type Commit struct {
	// Before and After are good until the function that was given them returns. Clone one to keep it.
	Before, After *Snapshot
	// Causes has that of each [Tx.TryAs] that succeeded, in order, and then the commit's own. Do not change it.
	Causes []Cause

	delivery *delivery
}

// Patch returns the difference. It is worked out once for all who ask, and
// only until the function that was given the commit returns.
func (c Commit) Patch() *Patch {
	if c.delivery == nil {
		return Diff(c.Before, c.After)
	}
	if c.delivery.patch == nil {
		c.delivery.patch = Diff(c.Before, c.After)
	}
	return c.delivery.patch
}

// Follow has fn called for every later commit, in order, until stop is called: also for one that changed nothing, a
// Rewind and a Compact. It is called as observers are, and before them.
func (w *World) Follow(fn func(Commit)) (stop func()) {
	return w.events.subscribe(&observer{rank: followerRank, tell: func(_ *observer, d *delivery) {
		before, after := d.snapshots()
		defer before.Close()
		defer after.Close()
		fn(Commit{Before: before, After: after, Causes: d.causes, delivery: d})
	}})
}
