package store

import (
	"github.com/ecsql/ecsql/store/internal/state"
)

// Try runs fn as a transaction within this one. Its rules are checked when it ends. If it fails or panics, only its own
// writes are dropped, and its fault is returned and does not stick to tx.
func (tx *Tx) Try(fn func(*Tx) error) error {
	if tx.queue != nil {
		tx.Fail(misuse("Try cannot be used in parallel; Queue it"))
	}
	if tx.reading() == nil || tx.Err() != nil {
		return tx.Err()
	}
	var mark *state.Mark
	if tx.draft != nil {
		mark = tx.draft.Mark()
	}
	hooks := len(tx.hooks)
	queries := tx.queries
	kept := false
	defer func() {
		if kept {
			return
		}
		tx.closeQueries(queries)
		tx.setFault(nil)
		if mark != nil {
			tx.draft.Undo(mark)
		}
		tx.rollBackHooks(hooks)
	}()
	if err := tx.outcome(fn(tx)); err != nil {
		return err
	}
	if mark != nil {
		if err := tx.draft.Check(mark); err != nil {
			return err
		}
		tx.draft.Keep(mark)
		tx.draft.Recycle(mark)
	}
	kept = true
	return nil
}

// Clamp brings the clamped fields inside their bounds now, in the rows that the transaction has written. A Try and the
// commit do so by themselves, and package subsystems calls it after each subsystem.
func (in insideTx) Clamp() {
	if d := in.Of.writing("Clamp"); d != nil {
		d.Clamp()
	}
}

// A hook is told how the transaction ends.
type hook struct{ undone, kept func() }

// OnRollback has fn called if the enclosing Try fails, or the transaction does, to put back state that is kept outside
// the world. The newest is called first. It must not use the Tx.
func (tx *Tx) OnRollback(fn func()) {
	if tx.queue != nil {
		tx.Queue(func(outer *Tx) { outer.OnRollback(fn) })
	} else if tx.reading() != nil {
		tx.hooks = append(tx.hooks, hook{undone: fn})
	}
}

func (tx *Tx) rollBackHooks(from int) {
	for len(tx.hooks) > from {
		last := tx.hooks[len(tx.hooks)-1]
		tx.hooks = tx.hooks[:len(tx.hooks)-1]
		last.undone()
	}
}
