package store

import (
	"context"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A follower is a world that applies another's patches, and is read-only to everybody else.
//
// A standby starts from a backup and applies whole patches; it gets the same slots and counters, so it can take over. A
// mirror is a [Memory] world that applies those of a feed. It has only part of the other, so no rule is checked in it and
// a ref may lead out of sight.

// StartFollowing makes a world that has just been opened a follower.
func (in insideWorld) StartFollowing() { in.Of.following.Store(true) }

// ApplyNext commits the next patch, with its tick. A whole patch must start at the world's version, and one of a feed must
// find the entities that it expects; otherwise the error is [ErrConflict], and nothing has changed.
func (in insideWorld) ApplyNext(p *Patch) error {
	return in.Of.writeFollowing(func(tx *Tx) error { return tx.followNext(p) })
}

// ReplaceAll is ApplyNext for a patch from nothing, whose entities take the place of all that the world holds. Observers and
// entity sets get the net difference, and the epoch is new.
func (in insideWorld) ReplaceAll(p *Patch) error {
	return in.Of.writeFollowing(func(tx *Tx) error {
		d := tx.draft
		everything, err := patch.Diff(nil, d.Base, func(*state.Table) patch.Depth { return patch.Nothing })
		if err != nil {
			return err
		}
		for _, e := range everything.Entities {
			if err := d.Discard(e.Handle); err != nil {
				return err
			}
		}
		return tx.follow(p)
	})
}

func (w *World) writeFollowing(fn func(*Tx) error) error {
	return w.write(context.Background(), func(tx *Tx) error {
		if !w.following.Load() {
			return misuse("a follower was used after its promotion")
		}
		return fn(tx)
	})
}

func (tx *Tx) followNext(p *Patch) error {
	if from := p.content().Before.Version; p.content().Form.Has(patch.Placed) && from != tx.draft.Version {
		return sentinel.Errorf(ErrConflict, "the patch starts at version %d, and the world is at %d", from, tx.draft.Version)
	}
	return tx.follow(p)
}

func (tx *Tx) follow(p *Patch) error {
	if err := p.applyTo(tx.draft, patch.Follow); err != nil {
		return err
	}
	return tx.takeCounters(p.content())
}

// takeCounters makes the transaction end with the counters of a patch that it has followed.
func (tx *Tx) takeCounters(p *patch.Patch) error {
	d := tx.draft
	tx.account.endsEpoch = p.Before.Version == 0 || p.After.Tick < d.Tick
	d.Tick = p.After.Tick
	if !p.Form.Has(patch.Placed) {
		tx.account.unchecked = tx.world.path == Memory
		return nil
	}
	if p.After.Version <= d.Version && (p.Before.Version > 0 || tx.world.path != Memory) {
		return sentinel.Errorf(ErrConflict, "the patch leads to version %d, and the world is at %d already", p.After.Version, d.Version)
	}
	for _, e := range p.Entities {
		if e.After.Status != patch.Absent && e.Handle >= p.After.NextHandle && e.Handle < d.HandleLimit() {
			return sentinel.Errorf(ErrBadPatch, "the patch has entity %d, and the next handle %d", e.Handle, p.After.NextHandle)
		}
	}
	tx.account.endsEpoch = tx.account.endsEpoch || p.After.NextHandle < d.Base.NextHandle
	d.Version = p.After.Version - 1 // The commit counts one more.
	d.Seed = p.After.Seed
	d.NextHandle = max(p.After.NextHandle, 1)
	return nil
}

// Promote ends the following, and makes the world an ordinary one, with a new epoch.
func (in insideWorld) Promote() error {
	w := in.Of
	if err := w.takeTurn(context.Background()); err != nil {
		return err
	}
	defer w.turn.leave()
	if w.unchecked {
		return misuse("a mirror has only part of a world, so it cannot be promoted")
	}
	w.renewEpoch()
	w.following.Store(false)
	return nil
}
