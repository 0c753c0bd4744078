package shell

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/remote"
)

// A game is the target that is a running game. It must not wait for a person or a pipe, so the steps after a BEGIN are
// queued here, and sent together at the transaction's end.
type game struct {
	shell  *Shell
	client *remote.Client
	found  bool // whether the game has ever answered
	open   bool // whether a transaction is
	queue  []job
}

// A job is a step, with where it came from and where its results go.
type job struct {
	entry   entry
	step    console.Step
	display *display // nil if they have been shown already
}

// glanceTime bounds a question that only serves a hint or the Tab key.
const glanceTime = 3 * time.Second

func (g *game) info(ctx context.Context) (remote.Info, error) {
	info, err := g.client.Info(ctx)
	return info, g.heard(err)
}

// heard notes whether a request reached the game, and returns its error.
func (g *game) heard(err error) error {
	if errors.Is(err, remote.ErrUnreachable) && !g.found {
		return noWorldError{err}
	}
	g.found = true
	return err
}

func (g *game) greet(ctx context.Context) error {
	info, err := g.info(ctx)
	if err != nil {
		return err
	}
	s := g.shell
	title := output.Escape(cmp.Or(info.Title, "the game"))
	s.say("%s at %s: %s. Type .help for help.", title, g.client.Host(), output.Escape(info.Census))
	switch {
	case s.ReadOnly:
	case info.Refusal != "":
		s.say("You cannot write: %s.", output.Escape(info.Refusal))
	default:
		s.say("Writes change the live world, between two ticks.")
	}
	return nil
}

func (g *game) check(ctx context.Context) error {
	if g.found {
		return nil
	}
	_, err := g.info(ctx)
	return err
}

func (g *game) names(ctx context.Context) complete.Names {
	ctx, cancel := context.WithTimeout(ctx, glanceTime)
	defer cancel()
	names, _ := g.client.Names(ctx)
	return names
}

func (g *game) commands(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, glanceTime)
	defer cancel()
	info, _ := g.client.Info(ctx)
	return info.Commands
}

func (g *game) do(ctx context.Context, e entry, step console.Step) error {
	if err := g.shell.refusal(); err != nil && step.Writes() {
		return err
	}
	j := job{entry: e, step: step, display: g.shell.display(step)}
	switch {
	case !g.open:
		_, err := g.send(ctx, []job{j}, false)
		return err
	case g.shell.chatty():
		return g.rehearse(ctx, j)
	}
	g.queue = append(g.queue, j)
	return nil
}

// rehearse shows a person what a step would give, by running the transaction up to it and undoing that.
func (g *game) rehearse(ctx context.Context, j job) error {
	var jobs []job
	for _, earlier := range g.queue {
		jobs = append(jobs, job{entry: earlier.entry, step: earlier.step})
	}
	j.display.rehearsal = true
	failed, err := g.send(ctx, append(jobs, j), true)
	j.display.rehearsal = false
	if ctx.Err() != nil {
		g.abandon()
		return rolledBack(errInterrupted)
	}
	if err != nil && failed >= 0 && failed < len(jobs) {
		g.abandon()
		return g.shell.locate(ctx, jobs[failed].entry, rolledBack(err))
	}
	if err == nil && j.step.Writes() {
		g.queue = append(g.queue, j)
	}
	return err
}

func (g *game) inTransaction() bool { return g.open }

func (g *game) begin(ctx context.Context) error {
	if err := g.check(ctx); err != nil {
		return err
	}
	g.open = true
	g.shell.chat("(the game goes on: each statement is tried and undone, and COMMIT runs them all between two ticks)")
	return nil
}

func (g *game) end(ctx context.Context, commit bool) error {
	jobs := g.queue
	g.abandon()
	reads := slices.ContainsFunc(jobs, func(j job) bool { return !j.step.Writes() })
	if len(jobs) == 0 || !commit && !reads && g.shell.chatty() {
		return nil
	}
	failed, err := g.send(ctx, jobs, !commit)
	if _, undone := errors.AsType[*remote.Error](err); !undone {
		return err
	}
	if failed < 0 {
		return rolledBack(err)
	}
	return g.shell.locate(ctx, jobs[failed].entry, rolledBack(err))
}

func (g *game) abandon() {
	g.open = false
	g.queue = nil
}

// send runs jobs as one transaction. With an error it returns the index of the job that failed, or -1.
func (g *game) send(ctx context.Context, jobs []job, rollback bool) (failed int, err error) {
	steps := make([]console.Step, len(jobs))
	for i, j := range jobs {
		steps[i] = j.step
	}
	r := &results{jobs: jobs}
	defer r.abandon()
	err = g.heard(g.client.Run(ctx, steps, rollback, r))
	if err == nil {
		return -1, r.showWrites()
	}
	if e, ok := errors.AsType[*remote.Error](err); ok && e.Step < len(jobs) {
		return e.Step, err
	}
	return -1, err
}

func (g *game) close() error {
	g.client.Close()
	return nil
}
