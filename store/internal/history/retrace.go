package history

import (
	"context"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Retrace takes a draft back to an earlier version within the history's span. Its persistent values are then exact, and
// its hot ones those of the sample before, with all that was recorded of them since.
func (f File) Retrace(ctx context.Context, d *state.Draft, version int64) error {
	if version == d.Version {
		return nil
	}
	reached := d.Counters
	for s, err := range f.Steps(ctx, descending(Versions(version, d.Version))) {
		if err == nil {
			err = undo(d, s, &reached)
		}
		if err != nil {
			return err
		}
	}
	if reached.Version != version {
		return sentinel.Errorf(ErrNotKept, "the history no longer leads back from version %d", reached.Version)
	}
	if err := f.resample(ctx, d, version); err != nil {
		return err
	}
	d.Counters = reached
	d.ResetTransients()
	return nil
}

func descending(q Query) Query {
	q.Descending = true
	return q
}

// stored returns the part of a patch that is about some storages. The world may have other transient components by now.
func stored(p *patch.Patch, catalog *state.Catalog, keep func(schema.Storage) bool) *patch.Patch {
	return p.Where(func(component string) bool {
		t, err := catalog.Table(component)
		return err == nil && keep(t.Storage)
	})
}

// SavedPart returns a patch without its transient components.
func SavedPart(p *patch.Patch, catalog *state.Catalog) *patch.Patch {
	return stored(p, catalog, func(s schema.Storage) bool { return s != schema.Transient })
}

func isHot(s schema.Storage) bool { return s == schema.Hot }

func undo(d *state.Draft, s Saved, reached *state.Counters) error {
	p := s.Patch
	switch {
	case s.Kind == Sample || s.Kind == Opened:
		return nil
	case s.Kind == Baseline:
		return p.Apply(d, patch.Refill)
	case !p.Form.Has(patch.Placed) || p.Form.Has(patch.ForwardOnly) || s.Version != reached.Version && p.Before.Version != reached.Version:
		return damaged("has no way back from version %d", reached.Version)
	}
	*reached = p.Before
	return SavedPart(p, d.Catalog).Inverse().Apply(d, patch.Retrace)
}

// resample gives hot rows their baselines. Undoing leaves a row that had its own by then as it was at the next sample.
func (f File) resample(ctx context.Context, d *state.Draft, version int64) error {
	sampled := version
	err := f.Use(func(db *DB) error {
		r, err := db.first("SELECT max(sampled, since) FROM ecs_history_steps, ecs_history_state WHERE version = ? LIMIT 1", version)
		if r != nil {
			sampled = r.int(0)
		}
		return err
	})
	if err != nil {
		return err
	}
	for s, err := range f.Steps(ctx, Versions(sampled, version)) {
		if err == nil {
			err = stored(s.Patch, d.Catalog, isHot).Apply(d, patch.Refill)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
