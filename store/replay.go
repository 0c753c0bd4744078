package store

import (
	"context"
	"fmt"

	"github.com/ecsql/ecsql/internal/playback"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

type (
	replayCue  = playback.Cue[Cause, Tx]
	replayCall = playback.Call[Cause, Tx]
)

// Replayed is how far subsystems.Replay came.
type Replayed struct {
	Ticks, Commands int64
	Writes          int64  // outside Updates, rewinds and submitted functions
	Digest          string // of both worlds, if it reached the end
}

// Replay takes a [Memory] world, opened From an earlier save, through the history in a later save of the same world. It
// repeats outside writes itself, and has play run each tick and each named command. It stops with a [*Divergence] at the
// first difference. Nothing else may write meanwhile.
func (in insideWorld) Replay(ctx context.Context, later string, play func(replayCue) error) (Replayed, error) {
	w := in.Of
	if w.path != Memory {
		return Replayed{}, misuse("a replay needs a Memory world, opened From the earlier save")
	}
	end, err := Open(later, Options{ReadOnly: true})
	if err != nil {
		return Replayed{}, err
	}
	defer end.Close()
	r := &replayer{world: w, end: end, play: play, at: w.Snapshot()}
	defer r.close()
	if err := r.admit(); err != nil {
		return Replayed{}, fmt.Errorf("%s: %w", later, err)
	}
	if err := r.listen(ctx, &r.own); err != nil {
		return Replayed{}, err
	}
	err = r.run(ctx)
	return r.Replayed, err
}

type replayer struct {
	Replayed
	world, end *World
	play       func(replayCue) error

	at      *Snapshot // the version that it has reached
	sampled *Snapshot // the last sample, unless that was before the start
	own     []step    // of the last commit
}

func (r *replayer) close() {
	r.at.Close()
	r.sampled.Close()
	_ = r.listen(context.Background(), nil) // A closed world needs no telling.
}

// listen says where the world is to put the steps of each commit.
func (r *replayer) listen(ctx context.Context, steps *[]step) error {
	return r.inspect(ctx, func(*state.Draft) error {
		r.world.replayed = steps
		return nil
	})
}

// inspect calls fn with the turn to write, and with a draft that is then dropped.
func (r *replayer) inspect(ctx context.Context, fn func(*state.Draft) error) error {
	if err := r.world.takeTurn(ctx); err != nil {
		return err
	}
	defer r.world.turn.leave()
	return fn(r.world.image.World.Begin())
}

// admit makes sure that the later save's history starts no later than the earlier save.
func (r *replayer) admit() error {
	if !r.end.hasHistory() {
		return errNoHistory
	}
	last := r.end.image.World.Latest()
	defer last.Release()
	start := r.at.Counters()
	switch {
	case r.world.ID() != r.end.ID() || start.Seed != last.Seed:
		return misuse("it is a save of another world than the one that the replay starts from")
	case start.Version > last.Version:
		return misuse("it is at tick %d and version %d, which is before the start, at tick %d and version %d", last.Tick, last.Version, start.Tick, start.Version)
	case r.world.layout() != r.end.layout():
		return sentinel.Errorf(ErrNotKept, "it has other tables or migrations than the game, and a replay cannot cross an upgrade")
	}
	return r.end.historyFile().Use(func(db *history.DB) error {
		st, err := db.State()
		if err == nil && st.Since > start.Version {
			return sentinel.Errorf(ErrNotKept, "its history began, or it was upgraded, at version %d, which is after the start, at version %d", st.Since, start.Version)
		}
		return err
	})
}

func (r *replayer) run(ctx context.Context) error {
	last := r.end.Snapshot()
	defer last.Close()
	var commit []history.Saved
	for s, err := range r.end.historyFile().Steps(ctx, history.Versions(r.at.Counters().Version, last.Counters().Version)) {
		if err == nil && len(commit) > 0 && s.Version != commit[0].Version {
			err = r.commit(ctx, commit)
			commit = nil
		}
		if err != nil {
			return err
		}
		commit = append(commit, s)
	}
	if len(commit) > 0 {
		if err := r.commit(ctx, commit); err != nil {
			return err
		}
	}
	return r.finish(last)
}

// commit repeats one, and compares.
func (r *replayer) commit(ctx context.Context, saved []history.Saved) error {
	var steps, samples []history.Saved
	for _, s := range saved {
		switch s.Kind {
		case history.Opened:
			if err := r.reopen(ctx); err != nil {
				return err
			}
		case history.Sample:
			samples = append(samples, s)
		case history.Baseline:
		default:
			steps = append(steps, s)
		}
	}
	at := r.at.Counters()
	if len(steps) == 0 || steps[0].Patch.Before.Version != at.Version {
		return sentinel.Errorf(ErrNotKept, "the history no longer reaches back to tick %d (version %d); start from a later save", at.Tick, at.Version)
	}
	if saved[0].Sampled == at.Version && r.sampled == nil {
		r.sampled = r.at.Clone()
	}
	if err := r.repeat(ctx, steps); err != nil {
		return err
	}
	r.at.Close()
	r.at = r.world.Snapshot()
	if got, want := r.at.Counters(), saved[0]; got.Version != want.Version || got.Tick != want.Tick {
		return misuse("the replay is at tick %d and version %d, and should be at %d and %d", got.Tick, got.Version, want.Tick, want.Version)
	}
	if err := r.compare(ctx, patchesOfOwn(r.own), patchesOf(steps), false); err != nil {
		return err
	}
	if saved[0].Sampled != saved[0].Version {
		return nil
	}
	return r.compareSample(ctx, steps, samples)
}

// reopen does to the world what closing and opening it did, in a commit that does not count.
func (r *replayer) reopen(ctx context.Context) error {
	r.sampled.Close()
	r.sampled = r.at.Clone()
	return r.world.write(ctx, func(tx *Tx) error {
		tx.draft.ResetTransients()
		tx.draft.Version--
		return nil
	})
}

func (r *replayer) repeat(ctx context.Context, steps []history.Saved) error {
	cue := replayCue{Tick: steps[len(steps)-1].Kind == history.Tick}
	inLoop := cue.Tick
	for _, s := range steps {
		call := replayCall{Cause: causeOf(s.Step)}
		if call.Cause.Kind == ByTick || call.Cause.Kind == ByUpdate && cue.Tick { // The rest is the subsystems'.
			break
		}
		if call.Cause.Kind == ByCommand {
			inLoop = true
			r.Commands++
		} else {
			call.Write = func(tx *Tx) error { return rewrite(tx, s) }
			r.Writes++
		}
		cue.Calls = append(cue.Calls, call)
	}
	if cue.Tick {
		r.Ticks++
	}
	if inLoop {
		return r.play(cue)
	}
	return r.world.write(ctx, func(tx *Tx) error {
		for _, call := range cue.Calls {
			tx.Fail(call.Write(tx))
		}
		tx.account.endsEpoch = steps[0].Kind == history.Rewind
		tx.draft.Version = steps[0].Version - 1
		return nil
	})
}

// rewrite does what a step that was recorded whole did.
func rewrite(tx *Tx, s history.Saved) error {
	d := tx.writing("a replay")
	if d == nil {
		return tx.Err()
	}
	p := s.Patch.Where(func(component string) bool { // The game may have dropped a transient one.
		_, err := d.Catalog.Table(component)
		return err == nil
	})
	used := d.UsedSlots()
	if err := p.Apply(d, patch.Retrace); err != nil {
		return err
	}
	d.Tick = p.After.Tick
	d.NextHandle = max(p.After.NextHandle, 1)
	d.SkipSlots(used, s.FreeSlot)
	return nil
}
