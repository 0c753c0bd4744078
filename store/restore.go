package store

import (
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Restore gives an entity, and those that would have despawned with it, the saved components that they have in a snapshot.
// Any that have despawned since come back under their handles. The others stay loaded or unloaded as they are.
//
// It is a write like any other, so a ref to an entity that is gone, or a unique value that another has taken, fails the
// commit. The fault sticks to the transaction, and is also returned.
//
// A zone cannot tell an entity that has despawned from one that has left. So if it has sent any since the snapshot, to
// bring one back is [ErrConflict].
func (tx *Tx) Restore(past *Snapshot, h Handle) error {
	if d := tx.writing("Restore"); d != nil {
		tx.Fail(restore(d, past, h))
	}
	return tx.Err()
}

func restore(d *state.Draft, s *Snapshot, h Handle) error {
	past, err := s.version()
	if err != nil {
		return err
	}
	defer past.Release()
	root, err := patch.StatusOf(&past.Snapshot, h)
	if err != nil {
		return err
	}
	if root == patch.Absent {
		return sentinel.Errorf(ErrNoEntity, "entity %d was not alive at tick %d, so it cannot be restored from then", h, past.Tick)
	}
	family, err := past.Family(h)
	if err != nil {
		return err
	}
	p, err := patch.DiffOf(&d.Snapshot, &past.Snapshot, family, savedComponents)
	if err != nil {
		return err
	}
	keepResidences(p, h, root)
	var back []Handle
	for _, e := range p.Entities {
		if e.Before.Status == patch.Absent {
			back = append(back, e.Handle)
		}
	}
	if len(back) > 0 && d.LedgerEntry(zone.SentKey) != past.LedgerEntry(zone.SentKey) {
		return sentinel.Errorf(ErrConflict, "entity %d may be in another zone, since this one has sent entities after tick %d, and "+
			"restoring it would then double it; if it is in no zone and no outbox, import it from an export of that tick", back[0], past.Tick)
	}
	if err := p.Apply(d, patch.Overwrite); err != nil {
		return err
	}
	d.RenewTransients(back)
	return nil
}

func savedComponents(t *state.Table) patch.Depth {
	if t.Storage == schema.Transient {
		return patch.Nothing
	}
	return patch.Everything
}

// keepResidences changes a patch that nobody else has, so that it loads and unloads nothing, and what it brings back joins
// the root of its family.
func keepResidences(p *patch.Patch, h Handle, root patch.Status) {
	i := slices.IndexFunc(p.Entities, func(e patch.Entity) bool { return e.Handle == h })
	if i >= 0 && p.Entities[i].Before.Status != patch.Absent {
		root = p.Entities[i].Before.Status
	}
	for i := range p.Entities {
		switch e := &p.Entities[i]; {
		case e.Before.Status != patch.Absent:
			e.After.Status = e.Before.Status
		case e.Handle == h || e.After.Status == patch.Unloaded:
		case root == patch.Loaded:
			e.After.Status = patch.Loaded
		default:
			e.After.Status = patch.UnloadedAlong
		}
	}
}
