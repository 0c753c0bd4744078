package store

import (
	"github.com/ecsql/ecsql/store/internal/state"
)

// Try runs fn as a transaction within this one. Its rules are checked when it ends. If it fails or panics, only its own
// writes are dropped, and its fault is returned and does not stick to tx.
func (tx *Tx) Try(fn func(*Tx) error) (err error) {
	if tx.queue != nil {
		tx.Fail(misuse("Try cannot be used in parallel; Queue it"))
	}
	if tx.reading(); tx.Err() != nil {
		return tx.Err()
	}
	var mark *state.Mark
	if tx.draft != nil {
		mark = tx.draft.Mark()
	}
	hooks, queries, kept := len(tx.hooks), tx.queries, false
	defer func() {
		if kept {
			return
		}
		tx.closeQueries(queries)
		if tx.setFault(nil); mark != nil {
			tx.draft.Undo(mark)
		}
		tx.rollBackHooks(hooks)
	}()
	if err = tx.outcome(fn(tx)); err == nil && mark != nil {
		if err = tx.draft.Check(mark); err == nil {
			tx.draft.Keep(mark)
		}
	}
	kept = err == nil
	return err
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
