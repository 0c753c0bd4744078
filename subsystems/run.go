package subsystems

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/ecsql/ecsql/store"
)

// grace is how long a tick may go on after Run's context is cancelled.
const grace = 2 * time.Second

// Run steps in real time, at Options.Rate, until the context is done or [Loop.Stop] is called, and then returns nil.
// The tick in progress is finished first; if that takes over two seconds, its SQL is interrupted and it is undone.
//
// Run returns the error of a failed tick, unless Options.OnError says to go on. It always returns when the world is
// closed or read-only, or Add failed before the start. It leaves no command waiting, and may be called again.
func (l *Loop) Run(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := l.start(cancel); err != nil {
		return err
	}
	defer func() { l.end(err) }()
	steps, release := withGrace(ctx)
	defer release()
	clock := newClock(l.options)
	defer clock.timer.Stop()
	for {
		kind, due := l.awaitStep(ctx, clock)
		if !due {
			return nil
		}
		failure := l.advance(steps, kind)
		if failure == nil || steps.Err() != nil {
			continue
		}
		if err := l.judge(failure); err != nil {
			return err
		}
	}
}

// A clock says when the next tick is due.
type clock struct {
	period     time.Duration
	maxCatchUp int64
	due        time.Time
	timer      *time.Timer
}

func newClock(o Options) *clock {
	return &clock{
		period:     time.Duration(float64(time.Second) / o.Rate),
		maxCatchUp: int64(o.MaxCatchUp),
		due:        time.Now(),
		timer:      time.NewTimer(0),
	}
}

// pass moves the clock past a tick that is late by some time, and returns how many ticks it gives up.
func (c *clock) pass(late time.Duration) (skipped int64) {
	skipped = max(int64(late/c.period)-c.maxCatchUp, 0)
	c.due = c.due.Add(c.period * time.Duration(1+skipped))
	return skipped
}

// awaitStep waits until Run has something to do, or the context is done.
func (l *Loop) awaitStep(ctx context.Context, c *clock) (kind stepKind, due bool) {
	for ctx.Err() == nil {
		paused, called := l.demand()
		wait := time.Until(c.due)
		switch {
		case paused && called:
			c.due = time.Now()
			return namedCommands, true
		case paused:
			select {
			case <-ctx.Done():
			case <-l.wake:
			}
			c.due = time.Now()
		case wait > 0 && called && l.options.CommandsBetweenTicks:
			runtime.Gosched() // so that callers who are about to post share this commit
			return namedCommands, true
		case wait > 0:
			c.timer.Reset(wait)
			select {
			case <-ctx.Done():
			case <-l.wake:
			case <-c.timer.C:
			}
		default:
			l.countSkipped(c.pass(-wait))
			return wholeTick, true
		}
	}
	return 0, false
}

// demand reports whether the loop is paused, and whether a named command waits.
func (l *Loop) demand() (paused, called bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paused, l.waiting.named > 0
}

func (l *Loop) countSkipped(ticks int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meter.skipped += ticks
}

// withGrace returns a context that is cancelled some time after its parent.
func withGrace(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		select {
		case <-ctx.Done():
		case <-time.After(grace):
			cancel()
		}
	})
	return ctx, func() { stop(); cancel() }
}

// judge returns nil if Run should go on after an error.
func (l *Loop) judge(err error) error {
	_, began := errors.AsType[*TickError](err)
	hopeless := !began && (errors.Is(err, store.ErrClosed) || errors.Is(err, store.ErrReadOnly))
	if l.options.OnError == nil || hopeless {
		return err
	}
	return l.options.OnError(err)
}

func (l *Loop) start(endRun func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endRun != nil {
		return misuse("the loop is already running")
	}
	if l.err != nil {
		l.stopLocked(l.err, l.err)
		return l.err
	}
	l.endRun = endRun
	l.restartLocked()
	return nil
}

func (l *Loop) end(why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endRun = nil
	l.stopLocked(ErrStopped, why)
}
