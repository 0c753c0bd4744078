package shell

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/ecsql/ecsql/store"
)

var errRollback = errors.New("rolled back")

// A transaction is an Update or a View that stays open from BEGIN to its end, as a coroutine.
type transaction struct {
	tx      *store.Tx
	refusal error // why it cannot write, if it cannot
	cancel  context.CancelFunc
	resume  func()
	err     error // what its function is to return, and then what Update returned
}

func (f *file) inTransaction() bool { return f.transaction != nil }

func (f *file) begin(context.Context) error {
	refusal := f.lock()
	if err := f.openNewest(); err != nil {
		return err
	}
	enter := f.update
	if refusal != nil {
		enter = f.world.ViewContext
		f.shell.chat("(this transaction only reads, and stays at tick %d)", f.world.Stats().Tick)
	}
	ctx, cancel := context.WithCancel(context.Background())
	t := &transaction{refusal: refusal, cancel: cancel}
	next, resume := iter.Pull(func(yield func(*store.Tx) bool) {
		defer cancel()
		t.err = enter(ctx, func(tx *store.Tx) error {
			yield(tx)
			return t.err
		})
	})
	tx, ok := next()
	if !ok {
		return t.err
	}
	t.tx = tx
	t.resume = resume
	f.transaction = t
	return nil
}

func (f *file) end(_ context.Context, commit bool) error {
	if !commit {
		f.abandon()
		return nil
	}
	return rolledBack(f.finish(nil))
}

func (f *file) abandon() { _ = f.finish(errRollback) }

// finish has the transaction's function return the verdict.
func (f *file) finish(verdict error) error {
	t := f.transaction
	f.transaction = nil
	t.err = verdict
	t.resume()
	return t.err
}

// within calls fn in the open transaction, and rolls that back if it cannot go on afterwards.
func (f *file) within(ctx context.Context, fn func(*store.Tx) error) error {
	t := f.transaction
	release := context.AfterFunc(ctx, t.cancel)
	err := fn(t.tx)
	interrupted := !release()
	switch {
	case interrupted:
		err = errInterrupted
	case t.tx.Err() == nil || err != nil && !f.shell.interactive: // A script ends at its error.
		return err
	case err == nil:
		err = t.tx.Err()
	}
	f.abandon()
	return rolledBack(err)
}

// rolledBack adds to an error, if there is one, that it ended the transaction.
func rolledBack(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; the transaction was rolled back", err)
}
