package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/store"
)

// A file is the target that is a world's file. It reads without holding the writer's lock, so a game can start, run and
// stop beside it. It takes the lock at its first write, and keeps it until .unlock or its end.
type file struct {
	shell       *Shell
	world       *store.World // nil until it is needed
	found       bool         // whether the world has ever been opened
	transaction *transaction // nil outside BEGIN
}

func newFile(s *Shell) *file {
	if s.refusal() == nil && store.Locked(s.Path) {
		s.say("%s is open in another process, so it is read-only here; each statement sees its newest saved tick", s.Path)
	}
	return &file{shell: s}
}

func (f *file) greet(ctx context.Context) error {
	s := f.shell
	return f.read(ctx, func(tx *store.Tx) error {
		s.say("%s: %s. Type .help for help.", s.Path, console.Census(tx))
		if s.refusal() == nil && !store.Locked(s.Path) {
			s.say("The world stays unlocked until you write, so a game can start beside this shell.")
		}
		if s.Past {
			s.say("This is the past, and cannot be written to.")
		}
		return nil
	})
}

func (f *file) check(context.Context) error {
	if f.found {
		return nil
	}
	return f.openNewest()
}

func (f *file) names(ctx context.Context) (n complete.Names) {
	_ = f.glance(ctx, func(tx *store.Tx) (err error) {
		n, err = complete.Read(tx)
		return err
	})
	return n
}

func (f *file) do(ctx context.Context, _ entry, step console.Step) error {
	display := f.shell.display(step)
	defer display.abandon()
	enter := f.read
	if step.Writes() {
		if err := f.mayWrite(); err != nil {
			return err
		}
		release, err := step.Prepare(f.world)
		if err != nil {
			return err
		}
		defer release()
		enter = f.write
	}
	var outcome console.Outcome
	err := enter(ctx, func(tx *store.Tx) (err error) {
		outcome, err = console.Run(tx, step, display)
		return err
	})
	if err != nil {
		return err
	}
	return display.Done(outcome)
}

func (f *file) holdsLock() bool { return f.world != nil && !f.world.ReadOnly() }

// openNewest makes f.world show the newest saved tick, even of a file that was replaced.
func (f *file) openNewest() error {
	if f.holdsLock() {
		return nil
	}
	if f.world != nil {
		if err := f.world.Refresh(); err == nil {
			return nil
		}
	}
	return f.reopen(true)
}

func (f *file) reopen(readOnly bool) error {
	if err := f.close(); err != nil {
		return err
	}
	w, err := f.shell.Open(f.shell.Path, readOnly)
	if err != nil && !f.found {
		return noWorldError{err}
	}
	if err != nil {
		return err
	}
	f.world = w
	f.found = true
	return nil
}

// lock makes f.world writable, or says why it cannot be.
func (f *file) lock() error {
	s := f.shell
	switch {
	case f.holdsLock():
		return nil
	case s.refusal() != nil:
		return s.refusal()
	case store.Locked(s.Path):
		return fmt.Errorf("cannot write: %s is read-only while another process has it open; to change a running game, give the address that its --serve --writable prints", s.Path)
	}
	err := f.reopen(false)
	if err != nil && f.found {
		return fmt.Errorf("cannot write: %w", err)
	}
	if err == nil && s.interactive {
		s.say("%s is now locked for writing: no game can open it until .unlock or .quit", s.Path)
	}
	return err
}

func (f *file) unlock() error {
	if f.inTransaction() {
		return errTransactionOpen
	}
	if !f.holdsLock() {
		return nil
	}
	return f.close()
}

var errTransactionOpen = errors.New("a transaction is open; end it with COMMIT or ROLLBACK first")

func (f *file) close() error {
	w := f.world
	if w == nil {
		return nil
	}
	f.world = nil
	return w.Close()
}

// read calls fn in the open transaction, or else on the newest version.
func (f *file) read(ctx context.Context, fn func(*store.Tx) error) error {
	if !f.inTransaction() {
		if err := f.openNewest(); err != nil {
			return err
		}
	}
	return f.glance(ctx, fn)
}

// glance is read for what does not change with each tick, so it does not load the newest.
func (f *file) glance(ctx context.Context, fn func(*store.Tx) error) error {
	switch {
	case f.inTransaction():
		return f.within(ctx, func(tx *store.Tx) error { return rehearse(tx, fn) })
	case f.world == nil:
		return f.read(ctx, fn)
	}
	return f.world.ViewContext(ctx, fn)
}

// mayWrite gets ready for write, or says why that cannot be.
func (f *file) mayWrite() error {
	if f.inTransaction() {
		return f.transaction.refusal
	}
	return f.lock()
}

func (f *file) update(ctx context.Context, fn func(*store.Tx) error) error {
	return f.world.UpdateContext(ctx, console.Labelled(fn))
}

// write calls fn in the open transaction, or else in one of its own. It may call fn again after undoing the first call.
func (f *file) write(ctx context.Context, fn func(*store.Tx) error) error {
	if !f.inTransaction() {
		return f.update(ctx, fn)
	}
	return f.within(ctx, func(tx *store.Tx) error {
		// A person's transaction goes on after a failed statement, so that must fail in a rehearsal. To keep the
		// rehearsal would check the rules and clamp, which wait for the COMMIT.
		if f.shell.interactive {
			if err := rehearse(tx, fn); err != nil {
				return err
			}
		}
		return fn(tx)
	})
}

// rehearse calls fn in a nested draft, drops the draft, and returns fn's error, which does not stick to tx.
func rehearse(tx *store.Tx, fn func(*store.Tx) error) error {
	var own error
	err := tx.Try(func(tx *store.Tx) error {
		own = fn(tx)
		return cmp.Or(own, tx.Err(), errRollback)
	})
	if own != nil || errors.Is(err, errRollback) {
		return own
	}
	return err
}
