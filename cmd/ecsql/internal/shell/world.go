package shell

import (
	"context"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/store"
)

func (s *Shell) holdsLock() bool { return s.world != nil && !s.world.ReadOnly() }

// openNewest makes s.world show the newest saved tick, even of a file that was replaced.
func (s *Shell) openNewest() error {
	if s.holdsLock() || s.world != nil && s.world.Refresh() == nil {
		return nil
	}
	return s.reopen(store.Options{ReadOnly: true})
}

// An openError is about the file, and not about the statement that needed it.
type openError struct{ error }

func (s *Shell) reopen(o store.Options) (err error) {
	if err = s.closeWorld(); err != nil {
		return err
	} else if s.world, err = s.Open(s.Path, o); err != nil {
		return openError{err}
	}
	s.found = true
	return nil
}

// lock makes s.world writable, or says why it cannot be.
func (s *Shell) lock() error {
	switch {
	case s.holdsLock():
		return nil
	case s.ReadOnly:
		return errors.New("cannot write: the world was opened with --readonly")
	case store.Locked(s.Path):
		return fmt.Errorf("cannot write: %s is read-only while another process has it open", s.Path)
	}
	if err := s.reopen(store.Options{}); err != nil && s.found {
		return fmt.Errorf("cannot write: %w", err)
	} else if err != nil {
		return err
	} else if s.interactive {
		s.say("%s is now locked for writing: no game can open it until .unlock or .quit", s.Path)
	}
	return nil
}

func (s *Shell) unlock(context.Context, string) error {
	if s.transaction != nil {
		return errors.New("a transaction is open; end it with COMMIT or ROLLBACK first")
	} else if !s.holdsLock() {
		return nil
	}
	return s.closeWorld()
}

func (s *Shell) closeWorld() error {
	w := s.world
	if s.world = nil; w == nil {
		return nil
	}
	return w.Close()
}

// read calls fn in the open transaction, or else on the newest version.
func (s *Shell) read(ctx context.Context, fn func(*store.Tx) error) error {
	if s.transaction == nil {
		if err := s.openNewest(); err != nil {
			return err
		}
	}
	return s.glance(ctx, fn)
}

// glance is read for what does not change with each tick, so it does not load the newest.
func (s *Shell) glance(ctx context.Context, fn func(*store.Tx) error) error {
	switch {
	case s.transaction != nil:
		return s.inTransaction(ctx, func(tx *store.Tx) error {
			_, err := try(tx, fn)
			return err
		})
	case s.world == nil:
		return s.read(ctx, fn)
	}
	return s.world.ViewContext(ctx, fn)
}

// write calls fn in the open transaction, or else in one of its own. It may call fn again after undoing the first call.
func (s *Shell) write(ctx context.Context, fn func(*store.Tx) error) error {
	if s.transaction == nil {
		if err := s.lock(); err != nil {
			return err
		}
		return s.world.UpdateContext(ctx, fn)
	} else if s.transaction.refusal != nil {
		return s.transaction.refusal
	}
	return s.inTransaction(ctx, func(tx *store.Tx) error {
		// Try keeps a failed statement from spoiling the transaction, but it also checks the rules, which a later
		// statement may yet satisfy.
		kept, err := try(tx, fn)
		if err == nil && !kept {
			return fn(tx)
		}
		return err
	})
}

// try calls fn in a nested draft, and returns whether the draft was kept and fn's own error.
func try(tx *store.Tx, fn func(*store.Tx) error) (kept bool, err error) {
	called := false
	outcome := tx.Try(func(tx *store.Tx) error {
		called, err = true, fn(tx)
		return err
	})
	if !called {
		err = outcome
	}
	return outcome == nil, err
}
