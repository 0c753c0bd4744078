package store

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An account says what caused an Update's writes. If the world records them, it also cuts them into steps.
type account struct {
	cause   Cause   // of the writes that no TryAs claims
	causes  []Cause // of each TryAs that succeeded
	seconds float64 // of a tick

	endsEpoch bool
	rewoundTo int64 // if so, the last version that still leads to this one
	unchecked bool  // the commit may break rules

	level uint64      // of the draft outside any Try; 0 if steps are not recorded
	start *state.Mark // of the running step; nil for the draft's base
	steps []step

	adopts  bool // the commit has no steps of its own, but those of a leader
	adopted []history.Commit
}

func (a *account) adopt(commits []history.Commit) {
	a.level = 0
	a.adopts = true
	a.adopted = commits
}

// A step is the writes of one cause.
type step struct {
	cause Cause
	patch *patch.Patch
	used  pages.Slot // see [state.Draft.UsedSlots]

	baseline *patch.Patch // see [history.LoadedBaseline]
}

func (w *World) openAccount(d *state.Draft) *account {
	a := &account{cause: Cause{Kind: ByUpdate}}
	if w.recorder != nil || w.replayed != nil || w.kept != nil {
		a.level = d.Level()
	}
	return a
}

// settleAccount follows the publishing of a version.
func (w *World) settleAccount(a *account, version int64) {
	if slices.ContainsFunc(a.causes, func(c Cause) bool { return c.Durable }) {
		w.durable = version
	}
	w.unchecked = w.unchecked || a.unchecked
	if w.replayed != nil {
		*w.replayed = a.steps
	}
}

// allCauses returns those of a commit, in order.
func (a *account) allCauses() []Cause { return slices.Clip(append(a.causes, a.cause)) }

func (a *account) historySteps() []history.Step {
	steps := make([]history.Step, 0, len(a.steps))
	for _, s := range a.steps {
		if s.baseline != nil {
			steps = append(steps, history.Step{Kind: history.Baseline, Patch: s.baseline})
		}
		c := s.cause
		steps = append(steps, history.Step{
			Kind: string(c.Kind), Name: c.Name, Actor: c.Actor, Argument: slices.Clone(c.Argument), Durable: c.Durable,
			FreeSlot: s.used, Patch: s.patch,
		})
	}
	return steps
}

func causeOf(s history.Step) Cause {
	c := Cause{Kind: CauseKind(s.Kind), Name: s.Name, Actor: s.Actor}
	if len(s.Argument) > 0 {
		c.Argument = s.Argument
	}
	return c
}

// endStep records the writes since the last step, if there are any or always, and starts the next. The step goes on if it
// has a value, such as NaN, that the transaction has yet to mend and that no patch may hold.
func (tx *Tx) endStep(cause Cause, always bool) (ended bool) {
	a, d := tx.account, tx.draft
	if !tx.recordStep(cause, always) {
		return true
	}
	if last := len(a.steps) - 1; !a.steps[last].patch.Sound() {
		a.steps = a.steps[:last]
		return false
	}
	if a.start != nil {
		d.Keep(a.start)
	}
	a.start = d.Mark()
	a.level = d.Level()
	return true
}

// endSteps records the last step. Every commit has at least one, and a tick always ends with that of its subsystems.
func (tx *Tx) endSteps() error {
	a, w := tx.account, tx.world
	if a.level == 0 {
		return nil
	}
	tx.draft.Clamp()
	// Kept ticks alone need no patch of a tick's subsystems, nor of a rewind: the versions themselves tell.
	if w.recorder != nil || w.replayed != nil || a.cause.Kind == ByUpdate {
		tx.recordStep(a.cause, len(a.steps) == 0 || a.cause.Kind == ByTick)
	}
	if a.start != nil {
		tx.draft.Keep(a.start)
	}
	return tx.Err()
}

func (tx *Tx) recordStep(cause Cause, always bool) (recorded bool) {
	a, d := tx.account, tx.draft
	before := d.Base
	if a.start != nil {
		before = &a.start.Snapshot
	}
	p, err := patch.Diff(before, &d.Snapshot, history.Scope(string(cause.Kind)))
	if err != nil {
		tx.Fail(err)
		return false
	}
	if !always && p.Empty() && len(p.Entities) == 0 && p.Before.NextHandle == p.After.NextHandle {
		return false
	}
	p.Before.Version = d.Base.Version
	p.Before.Tick = d.Base.Tick
	p.After.Version = d.Version + 1
	s := step{cause: cause, patch: p, used: d.UsedSlots()}
	if cause.Kind == ByTick && tx.world.recorder != nil {
		s.baseline = history.LoadedBaseline(before, patchesOfOwn(a.steps))
	}
	a.steps = append(a.steps, s)
	return true
}
