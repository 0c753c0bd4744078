package subsystems

import (
	"fmt"
	"runtime/debug"

	"github.com/ecsql/ecsql/store"
)

// Submit hands in a command, which runs at the start of the next tick, after those handed in before it. It runs in a
// Try together with the handlers of its requests, so if it fails, breaks a rule or panics, it fails alone.
//
// The channel gets exactly one answer, after the commit, and need not be read. It is nil if the command took effect.
// Otherwise nothing of the command is left, and the answer is its own fault ([ErrPanic] for a panic), the [*TickError]
// of a tick that failed later, or [ErrStopped]. A subsystem must not wait for an answer: its own tick is in the way.
//
// What comes from players is better a [Command], which has a context, a bound on its queue and a durable form.
func (l *Loop) Submit(run func(*Tick) error) <-chan error {
	answer := make(chan error, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case run == nil:
		answer <- misuse("the command has no function")
	case l.stopped:
		answer <- ErrStopped
	default:
		l.waiting.add(&call{run: run, submitted: answer})
	}
	return answer
}

func (s *step) runCommands() error {
	for _, c := range s.calls {
		t := s.newTick(stream{commands: s.succeeded})
		c.version = s.version + 1
		c.err = s.attemptIn(s.tryAs(c), func() error { return s.runCommand(c, &t) })
		if c.err == nil {
			s.succeeded++
		}
		s.switchTo(nil)
		s.round++
	}
	return s.tx.Err()
}

func (s *step) runCommand(c *call, t *Tick) error {
	var err error
	if c.named() {
		err = s.runNamed(c, t)
	} else {
		err = c.run(t)
	}
	if err := s.outcome(err); err != nil {
		return err
	}
	if err := s.serveRequests(); err != nil {
		return inSubsystem(s.current.name, err)
	}
	return nil
}

func (s *step) runNamed(c *call, t *Tick) error {
	if c.epoch != 0 && c.epoch != s.loop.world.Epoch() {
		return ErrEpoch
	}
	d, err := s.plan.command(c.name)
	if err != nil {
		return err
	}
	if d != c.definition { // It was replaced while the call waited.
		if err := c.decodeFor(d); err != nil {
			return err
		}
	}
	c.result, err = c.invoke(t, c.by)
	return err
}

// tryAs returns a Try that gives the writes of a call their cause.
func (s *step) tryAs(c *call) func(func(*store.Tx) error) error {
	cause := store.Cause{Kind: store.BySubmit}
	if c.named() {
		cause = store.Cause{Kind: store.ByCommand, Name: c.name, Actor: c.by, Argument: c.argument}
		if d, err := s.plan.command(c.name); err == nil {
			cause.Durable = d.durable
		}
	}
	return func(fn func(*store.Tx) error) error { return s.tx.TryAs(cause, fn) }
}

// attempt runs something that fails alone, even if it panics.
func (s *step) attempt(run func() error) error { return s.attemptIn(s.tx.Try, run) }

func (s *step) attemptIn(try func(func(*store.Tx) error) error, run func() error) error {
	before := s.tally
	err := try(func(*store.Tx) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = &panicError{cause, debug.Stack()}
			}
		}()
		return run()
	})
	if err != nil {
		s.tally = before
	}
	return err
}

// A panicError keeps its stack out of its message, which a server may pass on to a player.
type panicError struct {
	cause any
	stack []byte
}

func (p *panicError) Error() string { return fmt.Sprintf("panic: %v", p.cause) }
func (p *panicError) Unwrap() error { return ErrPanic }

// Format adds the stack for %+v.
func (p *panicError) Format(f fmt.State, verb rune) {
	fmt.Fprintf(f, fmt.FormatString(f, verb), p.Error())
	if verb == 'v' && f.Flag('+') {
		fmt.Fprintf(f, "\n%s", p.stack)
	}
}
