package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Divergence is the first value that a replay gives otherwise than the history has it.
type Divergence struct {
	Tick               int64
	Handle             Handle
	Component, Field   string // as in an [Edit]
	Instance           int
	Recorded, Replayed any
	Sampled            bool // the value is hot, so it may have differed since the sample before

	lacks string // which of the two has no such row
}

func (d *Divergence) Error() string {
	place := d.Component
	if d.Instance > 0 {
		place += fmt.Sprintf("[%d]", d.Instance)
	}
	if d.Field != "" {
		place += "." + d.Field
	}
	what := fmt.Sprintf("%s is %s in the replay, and was %s", place, cell.Describe(d.Replayed), cell.Describe(d.Recorded))
	if d.lacks != "" {
		what = fmt.Sprintf("%s is missing in the %s", place, d.lacks)
	}
	if d.Sampled {
		what += " (it is hot, and this is the first sample that differs)"
	}
	return fmt.Sprintf("tick %d: entity %d: %s", d.Tick, d.Handle, what)
}

func patchesOf(steps []history.Saved) (patches []*patch.Patch) {
	for _, s := range steps {
		patches = append(patches, s.Patch)
	}
	return patches
}

func patchesOfOwn(steps []step) (patches []*patch.Patch) {
	for _, s := range steps {
		patches = append(patches, s.patch)
	}
	return patches
}

func (r *replayer) compareSample(ctx context.Context, steps, samples []history.Saved) error {
	var own []*patch.Patch
	if r.sampled != nil {
		before, _ := r.sampled.version()
		defer before.Release()
		after, _ := r.at.version()
		defer after.Release()
		p, err := history.SampleOf(&before.Snapshot, &after.Snapshot)
		if err != nil {
			return err
		}
		own = history.Pieces(p)
	}
	r.sampled.Close()
	r.sampled = r.at.Clone()
	recorded := patchesOf(samples)
	if len(samples) == 0 && len(own) > 0 { // No tick changed a hot value, so the steps have all that did change.
		recorded = patchesOf(steps)
	}
	return r.compare(ctx, own, recorded, true)
}

func sameBytes(a, b *patch.Patch) bool {
	return bytes.Equal(new(patch.Encoder).Append(nil, a), new(patch.Encoder).Append(nil, b))
}

// compare finds the first saved value that would be another if the recorded patches had led to the newest version in
// place of the replay's own.
func (r *replayer) compare(ctx context.Context, own, recorded []*patch.Patch, sampled bool) error {
	if slices.EqualFunc(own, recorded, sameBytes) {
		return nil
	}
	return r.inspect(ctx, func(d *state.Draft) error {
		if err := exchange(d, own, own); err != nil { // This sets aside what ticks did to the same hot values.
			return err
		}
		replayed := d.Mark()
		if err := exchange(d, own, recorded); err != nil {
			return err
		}
		difference, err := patch.Diff(&replayed.Snapshot, &d.Snapshot, savedComponents)
		if err != nil {
			return err
		}
		return divergence(difference, d.Tick, sampled)
	})
}

// exchange undoes some patches, and applies others.
func exchange(d *state.Draft, undo, redo []*patch.Patch) error {
	for _, p := range slices.Backward(undo) {
		if err := history.SavedPart(p, d.Catalog).Inverse().Apply(d, patch.Retrace); err != nil {
			return err
		}
	}
	for _, p := range redo {
		if err := history.SavedPart(p, d.Catalog).Apply(d, patch.Retrace); err != nil {
			return err
		}
	}
	return nil
}

// divergence returns the first edit of the patch from what was replayed to what was recorded, if it has one.
func divergence(p *patch.Patch, tick int64, sampled bool) error {
	for e := range p.Edits() {
		d := &Divergence{
			Tick: tick, Handle: e.Handle, Component: e.Component, Field: e.Field, Instance: max(e.Instance, 0),
			Recorded: e.After, Replayed: e.Before, Sampled: sampled,
		}
		d.lacks = [...]string{patch.Changed: "", patch.Added: "replay", patch.Removed: "history"}[e.Kind]
		return d
	}
	return nil
}

// finish compares all that the two worlds hold.
func (r *replayer) finish(last *Snapshot) error {
	if at, end := r.at.Counters(), last.Counters(); at.Version != end.Version {
		return sentinel.Errorf(ErrNotKept, "the history does not lead from tick %d (version %d) to tick %d", at.Tick, at.Version, end.Tick)
	}
	own, _ := r.at.version()
	defer own.Release()
	recorded, _ := last.version()
	defer recorded.Release()
	digest, err := own.WholeDigest()
	if err != nil {
		return err
	}
	want, err := recorded.WholeDigest()
	if err != nil || digest == want {
		r.Digest = want
		return err
	}
	difference, err := patch.Diff(&own.Snapshot, &recorded.Snapshot, savedComponents)
	if err != nil {
		return err
	}
	if err := divergence(difference, own.Tick, false); err != nil {
		return err
	}
	return fmt.Errorf("the replay ends with the digest %s, and the later save has %s", digest, want)
}
