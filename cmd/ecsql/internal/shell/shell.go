// Package shell runs SQL and dot commands on a world's file, from a script or from a terminal.
//
// A shell reads without holding the writer's lock, so a game can start, run and stop beside it. It takes the lock at
// its first write, and keeps it until .unlock or its end.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/store"
)

// Options are what a shell needs from the command.
type Options struct {
	Path     string
	ReadOnly bool // refuse every write
	Open     func(path string, o store.Options) (*store.World, error)
	Printer  output.Printer
	Messages io.Writer // for all that is not a result
}

// A Shell is one session with a world.
type Shell struct {
	Options
	world       *store.World // nil until it is needed
	found       bool         // whether the world has ever been opened
	transaction *transaction // nil outside BEGIN
	interactive bool
	timer       bool
	depth       int // of .read within .read
}

var (
	errQuit        = errors.New("quit")
	errInterrupted = errors.New("interrupted")
)

// New returns a shell. Its first statement opens the world, in the way that it needs, so a large one is read only once.
func New(o Options) *Shell {
	s := &Shell{Options: o}
	if !o.ReadOnly && store.Locked(o.Path) {
		s.say("%s is open in another process, so it is read-only here; each statement sees its newest saved tick", o.Path)
	}
	return s
}

// Close rolls back a transaction that is still open, and closes the world.
func (s *Shell) Close() error {
	if s.transaction != nil {
		s.rollback()
		s.say("the open transaction was rolled back")
	}
	return s.closeWorld()
}

// Run runs a script up to its first error. Errors give their place after the name, unless that is empty.
func (s *Shell) Run(ctx context.Context, name string, script io.Reader) error {
	if err := s.runScript(ctx, name, script); err != nil && !errors.Is(err, errQuit) {
		return err
	} else if !s.found {
		return s.openNewest() // Even an empty script is told that there is no world.
	}
	if s.transaction != nil {
		begin := s.transaction.begin
		s.rollback()
		return begin.fault(0, errors.New("this BEGIN has no COMMIT, so it was rolled back"))
	}
	return nil
}

// runAll runs statements and dot commands up to the first that fails.
func (s *Shell) runAll(ctx context.Context, entries []entry) error {
	for _, e := range entries {
		if err := s.run(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) run(ctx context.Context, e entry) error {
	if ctx.Err() != nil {
		return errInterrupted
	} else if isCommand(e.text) {
		return s.locate(ctx, e, s.command(ctx, e.text))
	}
	start := time.Now()
	if err := s.statement(ctx, e); err != nil {
		return s.locate(ctx, e, err)
	}
	if s.timer {
		s.say("time: %.3f ms", time.Since(start).Seconds()*1000)
	}
	return nil
}

func (s *Shell) say(format string, args ...any) {
	fmt.Fprintf(s.Messages, format+"\n", args...)
}

// chat says what only a person at a terminal wants to hear.
func (s *Shell) chat(format string, args ...any) {
	if s.interactive && s.depth == 0 {
		s.say(format, args...)
	}
}
