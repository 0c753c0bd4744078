package store

import (
	"context"
	"math"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Update runs fn as a transaction, and commits it if fn returns nil, no fault has stuck to it and every rule holds.
// Otherwise, and after a panic, memory and file are as they were. It waits for any other Update to end.
func (w *World) Update(fn func(*Tx) error) error { return w.UpdateContext(context.Background(), fn) }

// UpdateContext is Update with a context, which stops the wait for another Update and any SQL that fn runs.
// It never stops a save.
func (w *World) UpdateContext(ctx context.Context, fn func(*Tx) error) error {
	if w.options.ReadOnly {
		return sentinel.Errorf(ErrReadOnly, "%s was opened read-only", w.path)
	}
	if w.following.Load() {
		return sentinel.Errorf(ErrReadOnly, "%s follows another world, so it is read-only", w.path)
	}
	if err := w.admit(ctx); err != nil {
		return err
	}
	return w.write(ctx, fn)
}

// Tick is an Update that advances the world's tick by one, for a step of dt seconds. Its SQL has :dt, and may not use
// random() or the clock. Package subsystems calls it; a game needs it only to write a loop of its own.
func (w *World) Tick(ctx context.Context, dt float64, fn func(*Tx) error) error {
	if !(dt >= 0 && dt <= math.MaxFloat64) {
		return misuse("a tick cannot take %v seconds", dt)
	}
	return w.UpdateContext(ctx, func(tx *Tx) error {
		tx.draft.Tick++
		tx.ticking = true
		tx.dt = dt
		tx.account.cause.Kind = ByTick
		tx.account.seconds = dt
		return fn(tx)
	})
}

// write is UpdateContext for a world that may be read-only to its user.
func (w *World) write(ctx context.Context, fn func(*Tx) error) error {
	if err := w.update(ctx, fn); err != nil {
		return err
	}
	w.events.deliver()
	return nil
}

func (w *World) update(ctx context.Context, fn func(*Tx) error) error {
	if err := w.takeTurn(ctx); err != nil {
		return err
	}
	defer w.turn.leave()
	if err := w.saver.failure(); err != nil {
		return err
	}
	tx := &Tx{world: w, ctx: ctx, base: w.image.World.Latest(), draft: w.image.World.Begin()}
	tx.view = &tx.draft.Snapshot
	tx.account = w.openAccount(tx.draft)
	return tx.run(fn, w.commit)
}

// commit makes a draft the newest version. All that follows from it, follows from its difference to the last.
func (w *World) commit(tx *Tx) error {
	d, a := tx.draft, tx.account
	w.leaveTerm(d)
	if err := tx.endSteps(); err != nil {
		return err
	}
	d.Version++
	if err := checkRules(d, a.unchecked); err != nil {
		return err
	}
	if err := w.save(tx.base, d, a); err != nil {
		return err
	}
	w.publish(tx.base, d, a)
	return nil
}

// checkRules seals a draft, which also brings its indexes up to date, and returns the first rule that it breaks.
func checkRules(d *state.Draft, unchecked bool) (fault error) {
	d.Seal(func(err error) bool {
		if !unchecked {
			fault = err
		}
		return unchecked
	})
	return fault
}

// save writes a sealed draft to the file, and its steps to the file's history, now or in the background.
func (w *World) save(base *state.Version, d *state.Draft, a *account) error {
	if w.recorder == nil {
		return w.saver.writeThrough(d)
	}
	if a.adopts {
		revoke := w.recorder.Adopt(a.adopted)
		err := w.saver.writeThrough(d)
		if err != nil {
			revoke()
		}
		return err
	}
	entry, err := w.recorder.Record(base, &d.Snapshot, a.historySteps(), a.seconds)
	if err != nil {
		return err
	}
	if err := w.saver.writeThrough(d); err != nil {
		w.recorder.Revoke()
		return err
	}
	w.recorder.Confirm(entry)
	return nil
}

// publish shows a sealed draft to readers, and hands it to those who keep or follow versions.
func (w *World) publish(base *state.Version, d *state.Draft, a *account) {
	epoch := w.epoch.Load().id
	if a.endsEpoch {
		w.endEpoch(base)
		defer w.settleEpoch()
	}
	d.Publish().Release()
	w.settleAccount(a, d.Version)
	w.announce(base, epoch, a)
}

// announce tells of the step from a version, of an epoch, to the newest.
func (w *World) announce(before *state.Version, epoch int64, a *account) {
	if a.endsEpoch {
		w.kept.forgetAfter(a.rewoundTo)
	}
	w.kept.note(w, a.steps)
	w.events.add(w, before, epoch, a)
}

// View runs fn on the newest version, which stays as it is however long fn takes. It returns fn's error, or the first
// fault of a read.
func (w *World) View(fn func(*Tx) error) error { return w.ViewContext(context.Background(), fn) }

// ViewContext is View with a context, which stops any SQL that fn runs.
func (w *World) ViewContext(ctx context.Context, fn func(*Tx) error) error {
	return w.view(ctx, w.image.World.Latest(), fn)
}

// view takes over the caller's hold on a version.
func (w *World) view(ctx context.Context, v *state.Version, fn func(*Tx) error) error {
	err := ctx.Err()
	if w.closed.Load() {
		err = ErrClosed
	}
	if err != nil {
		v.Release()
		return err
	}
	return w.viewOf(ctx, v).run(fn, func(*Tx) error { return nil })
}

// viewOf returns a transaction that reads a version, and releases it at its end.
func (w *World) viewOf(ctx context.Context, v *state.Version) *Tx {
	return &Tx{world: w, ctx: ctx, base: v, view: &v.Snapshot}
}

func (tx *Tx) run(fn, commit func(*Tx) error) error {
	committed := false
	defer func() { tx.end(committed) }()
	err := fn(tx)
	tx.closeSQL()
	if err := tx.outcome(err); err != nil {
		return err
	}
	err = commit(tx)
	committed = err == nil
	return err
}

func (tx *Tx) end(committed bool) {
	defer tx.base.Release()
	tx.closeSQL()
	tx.view, tx.draft = nil, nil
	tx.ended = true
	if !committed {
		tx.rollBackHooks(0)
	}
	for _, h := range tx.hooks {
		if h.kept != nil {
			h.kept()
		}
	}
	tx.hooks = nil
}
