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
	begin   entry
	tx      *store.Tx
	refusal error // why it cannot write, if it cannot
	cancel  context.CancelFunc
	resume  func()
	err     error // what its function is to return, and then what Update returned
}

func (s *Shell) begin(e entry) error {
	if s.transaction != nil {
		return errors.New("a transaction is already open")
	}
	t := &transaction{begin: e, refusal: s.lock()}
	if err := s.openNewest(); err != nil {
		return err
	}
	enter := s.world.UpdateContext
	if t.refusal != nil {
		enter = s.world.ViewContext
		s.chat("(this transaction only reads, and stays at tick %d)", s.world.Stats().Tick)
	}
	ctx, cancel := context.WithCancel(context.Background())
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
	t.tx, t.cancel, t.resume, s.transaction = tx, cancel, resume, t
	return nil
}

func (s *Shell) commit() error {
	if err := s.end(nil); err != nil {
		return fmt.Errorf("%w; the transaction was rolled back", err)
	}
	return nil
}

func (s *Shell) rollback() { _ = s.end(errRollback) }

func (s *Shell) end(verdict error) error {
	t := s.transaction
	s.transaction, t.err = nil, verdict
	t.resume()
	return t.err
}

// inTransaction calls fn in the open transaction, and rolls that back if it cannot go on afterwards.
func (s *Shell) inTransaction(ctx context.Context, fn func(*store.Tx) error) error {
	t := s.transaction
	release := context.AfterFunc(ctx, t.cancel)
	err := fn(t.tx)
	if !release() {
		err = errInterrupted
	} else if t.tx.Err() == nil {
		return err
	} else if err == nil {
		err = t.tx.Err()
	}
	s.rollback()
	return fmt.Errorf("%w; the transaction was rolled back", err)
}
