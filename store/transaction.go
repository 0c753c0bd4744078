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
	err := w.update(ctx, fn)
	if err == nil {
		w.events.deliver()
	}
	return err
}

// Tick is an Update that advances the world's tick by one, for a step of dt seconds. Its SQL has :dt, and may not use
// random() or the clock. Package subsystems calls it; a game needs it only to write a loop of its own.
func (w *World) Tick(ctx context.Context, dt float64, fn func(*Tx) error) error {
	if !(dt >= 0 && dt <= math.MaxFloat64) {
		return misuse("a tick cannot take %v seconds", dt)
	}
	return w.UpdateContext(ctx, func(tx *Tx) error {
		tx.draft.Tick++
		tx.ticking, tx.dt = true, dt
		return fn(tx)
	})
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
	return tx.run(fn, func() error { return w.commit(tx.base, tx.draft) })
}

func (w *World) commit(base *state.Version, d *state.Draft) (fault error) {
	d.Version++
	if d.Seal(func(err error) bool { fault = err; return false }); fault != nil {
		return fault
	}
	if err := w.saver.writeThrough(d); err != nil {
		return err
	}
	d.Publish().Release()
	w.events.add(w, base)
	return nil
}

// View runs fn on the newest version, which stays as it is however long fn takes. It returns fn's error, or the first
// fault of a read.
func (w *World) View(fn func(*Tx) error) error { return w.ViewContext(context.Background(), fn) }

// ViewContext is View with a context, which stops any SQL that fn runs.
func (w *World) ViewContext(ctx context.Context, fn func(*Tx) error) error {
	if w.closed.Load() {
		return ErrClosed
	} else if err := ctx.Err(); err != nil {
		return err
	}
	return w.viewOf(ctx, w.image.World.Latest()).run(fn, func() error { return nil })
}

// viewOf returns a transaction that reads a version, and releases it at its end.
func (w *World) viewOf(ctx context.Context, v *state.Version) *Tx {
	return &Tx{world: w, ctx: ctx, base: v, view: &v.Snapshot}
}

func (tx *Tx) run(fn func(*Tx) error, commit func() error) (err error) {
	committed := false
	defer func() { tx.end(committed) }()
	err = fn(tx)
	tx.closeSQL()
	if err = tx.outcome(err); err == nil {
		err = commit()
	}
	committed = err == nil
	return err
}

func (tx *Tx) end(committed bool) {
	defer tx.base.Release()
	tx.closeSQL()
	tx.view, tx.draft, tx.ended = nil, nil, true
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
