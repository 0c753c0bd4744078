package store

import (
	"context"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Follower keeps a world up with another by applying its patches. To everybody else that world is read-only.
//
// A standby starts from a backup and applies whole patches, from [World.Follow] or [Diff]; it gets the same slots and
// counters, so it can take over. A mirror is a [Memory] world that applies those that package mirror sends; it has only part of the
// other, so no rule is checked in it and a ref may lead out of sight.
type Follower struct{ world *World }

// OpenFollower is [Open] for a world that only the follower writes to.
func OpenFollower(path string, o Options) (*Follower, error) {
	if o.implied().ReadOnly {
		return nil, misuse("a follower writes to its world, so it does not go with ReadOnly")
	}
	w, err := Open(path, o)
	if err != nil {
		return nil, err
	}
	w.following.Store(true)
	return &Follower{w}, nil
}

// World returns the world, for reading and for Close.
func (f *Follower) World() *World { return f.world }

// Apply commits the next patch, with its tick. A whole patch must start at the world's version, and one of a feed must
// find the entities that it expects; otherwise the error is [ErrConflict], and nothing has changed.
func (f *Follower) Apply(p *Patch) error {
	return f.write(func(tx *Tx) error { return tx.followNext(p) })
}

// Replace is Apply for a patch from nothing, whose entities take the place of all that the world holds. Observers and
// entity sets get the net difference, and the epoch is new.
func (f *Follower) Replace(p *Patch) error {
	return f.write(func(tx *Tx) error {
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

func (f *Follower) write(fn func(*Tx) error) error {
	return f.world.write(context.Background(), func(tx *Tx) error {
		if !f.world.following.Load() {
			return misuse("a Follower was used after its promotion")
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
func (f *Follower) Promote() error {
	w := f.world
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
