package subsystems

import (
	"fmt"
	"runtime/debug"

	"github.com/ecsql/ecsql/store"
)

type command struct {
	run    func(*Tick) error
	answer chan<- error
	err    error // its own fault
}

// Submit hands in a command, which runs at the start of the next tick, after those handed in before it. It runs in a
// Try together with the handlers of its requests, so if it fails, breaks a rule or panics, it fails alone.
//
// The channel gets exactly one answer, after the commit, and need not be read. It is nil if the command took effect.
// Otherwise nothing of the command is left, and the answer is its own fault ([ErrPanic] for a panic), the [*TickError]
// of a tick that failed later, or [ErrStopped]. A subsystem must not wait for an answer: its own tick is in the way.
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
		l.commands = append(l.commands, command{run: run, answer: answer})
	}
	return answer
}

func (l *Loop) refuseCommands(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopLocked(err)
}

func (l *Loop) stopLocked(answer error) {
	for _, c := range l.commands {
		c.answer <- answer
	}
	l.commands, l.stopped = nil, l.endRun == nil
}

func (s *step) runCommands() error {
	s.loop.mu.Lock()
	s.commands, s.loop.commands = s.loop.commands, s.commands
	s.loop.mu.Unlock()
	succeeded := 0
	for i := range s.commands {
		c, before := &s.commands[i], s.tally
		t := s.newTick(stream{commands: succeeded})
		if c.err = s.tx.Try(func(*store.Tx) error { return s.runCommand(c.run, &t) }); c.err == nil {
			succeeded++
		} else {
			s.tally = before
		}
		s.switchTo(nil)
		s.restartHandlers(succeeded)
	}
	return s.tx.Err()
}

func (s *step) runCommand(run func(*Tick) error, t *Tick) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &panicError{cause, debug.Stack()}
		}
	}()
	if err = s.outcome(run(t)); err != nil {
		return err
	}
	if err = s.serveRequests(); err != nil {
		return inSubsystem(s.current.name, err)
	}
	return nil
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
