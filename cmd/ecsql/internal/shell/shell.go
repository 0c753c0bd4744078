// Package shell runs SQL and dot commands, from a script or from a terminal, on a world's file or on a running game.
//
// This package reads what is typed and prints what comes of it. Package console does the work on a world, and a target
// gets it there: in this process for a file, and through package remote for a game.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/remote"
	"github.com/ecsql/ecsql/store"
)

// Options are what a shell needs from the command.
type Options struct {
	Path     string // of a world's file, or the address of a game's explorer
	ReadOnly bool   // refuse every write
	Past     bool   // Open gives a moment of the file's history
	Open     func(path string, readOnly bool) (*store.World, error)
	Printer  output.Printer
	Messages io.Writer // for all that is not a result
}

// A Shell is one session with a world.
type Shell struct {
	Options
	target      target
	begun       entry // the BEGIN of the open transaction
	interactive bool
	timer       bool
	depth       int // of .read within .read
}

// A target is where a shell's steps run: a file or a game.
type target interface {
	// greet tells a person what the shell is on.
	greet(ctx context.Context) error
	// check returns an error if there has never been a world to reach, and still is none.
	check(ctx context.Context) error
	// names returns what the world offers to a statement. They are only a help, so a failure just leaves some out.
	names(ctx context.Context) complete.Names
	// do runs an entry's step in the open transaction, or else in one of its own.
	do(ctx context.Context, e entry, step console.Step) error

	begin(ctx context.Context) error
	inTransaction() bool
	// end commits the open transaction or rolls it back, as a statement has asked.
	end(ctx context.Context, commit bool) error
	// abandon drops the open transaction.
	abandon()

	close() error
}

var (
	errQuit        = errors.New("quit")
	errInterrupted = errors.New("interrupted")
)

// New returns a shell. Its first statement opens the world, in the way that it needs, so a large one is read only once.
func New(o Options) (*Shell, error) {
	s := &Shell{Options: o}
	if !remote.IsAddress(o.Path) {
		s.target = newFile(s)
		return s, nil
	}
	client, err := remote.NewClient(o.Path)
	if err != nil {
		return nil, err
	}
	s.target = &game{shell: s, client: client}
	return s, nil
}

// refusal returns why the command line allows no write, or nil.
func (o Options) refusal() error {
	switch {
	case o.Past:
		return errors.New("cannot write: --at shows the past; without it, .restore brings an entity back from there")
	case o.ReadOnly:
		return errors.New("cannot write: the world was opened with --readonly")
	}
	return nil
}

// Close rolls back a transaction that is still open, and closes the world.
func (s *Shell) Close() error {
	if s.target.inTransaction() {
		s.target.abandon()
		s.say("the open transaction was rolled back")
	}
	return s.target.close()
}

// Run runs a script up to its first error. Errors give their place after the name, unless that is empty.
func (s *Shell) Run(ctx context.Context, name string, script io.Reader) error {
	if err := s.runScript(ctx, name, script); err != nil && !errors.Is(err, errQuit) {
		return err
	}
	if s.target.inTransaction() {
		s.target.abandon()
		return s.begun.fault(0, errors.New("this BEGIN has no COMMIT, so it was rolled back"))
	}
	return s.target.check(ctx) // Even an empty script is told that there is no world.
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
	}
	if isCommand(e.text) {
		return s.locate(ctx, e, s.command(ctx, e))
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

// chatty reports whether a person has just typed what is running.
func (s *Shell) chatty() bool { return s.interactive && s.depth == 0 }

// chat says what only a person at a terminal wants to hear.
func (s *Shell) chat(format string, args ...any) {
	if s.chatty() {
		s.say(format, args...)
	}
}
