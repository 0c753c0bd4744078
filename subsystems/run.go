package subsystems

import (
	"context"
	"errors"
	"time"

	"github.com/ecsql/ecsql/store"
)

// grace is how long a tick may go on after Run's context is cancelled.
const grace = 2 * time.Second

// Run steps in real time, at Options.Rate, until the context is done or [Loop.Stop] is called, and then returns nil.
// The tick in progress is finished first; if that takes over two seconds, its SQL is interrupted and it is undone.
//
// Run returns the error of a failed tick, unless Options.OnError says to go on. It always returns when the world is
// closed or read-only, or Add has failed. It leaves no command waiting, and may be called again.
func (l *Loop) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := l.start(cancel); err != nil {
		return err
	}
	defer l.end()
	ticks, release := withGrace(ctx)
	defer release()
	timer := time.NewTimer(0)
	defer timer.Stop()
	period := time.Duration(float64(time.Second) / l.options.Rate)
	for due := time.Now(); ctx.Err() == nil; {
		if l.Paused() {
			select {
			case <-ctx.Done():
			case <-l.resumed:
			}
			due = time.Now()
		} else if wait := time.Until(due); wait > 0 {
			timer.Reset(wait)
			select {
			case <-ctx.Done():
			case <-timer.C:
			}
		} else {
			due = due.Add(period * time.Duration(1+l.giveUp(int64(-wait/period))))
			if err := l.StepContext(ticks); err != nil && ticks.Err() == nil {
				if err = l.judge(err); err != nil {
					return err
				}
			}
		}
	}
	return nil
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

// giveUp returns how many of the ticks that Run is behind it will not make up for.
func (l *Loop) giveUp(behind int64) int64 {
	skipped := max(behind-int64(l.options.MaxCatchUp), 0)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meter.skipped += skipped
	return skipped
}

// judge returns nil if Run should go on after an error.
func (l *Loop) judge(err error) error {
	l.mu.Lock()
	broken := l.err != nil
	l.mu.Unlock()
	_, began := errors.AsType[*TickError](err)
	if l.options.OnError == nil || broken || !began && (errors.Is(err, store.ErrClosed) || errors.Is(err, store.ErrReadOnly)) {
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
		l.stopLocked(l.err)
		return l.err
	}
	l.endRun, l.stopped = endRun, false
	return nil
}

func (l *Loop) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endRun = nil
	l.stopLocked(ErrStopped)
}

// Stop says that no more ticks are coming: the waiting commands, and all until the next Step or Run, are answered with
// [ErrStopped]. A program that calls Step itself should defer it. A Run that is in progress ends as if its context were
// done. Stop does not wait for that, so a subsystem may call it.
func (l *Loop) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endRun != nil {
		l.endRun()
	} else {
		l.stopLocked(ErrStopped)
	}
}

// Pause makes Run idle once the tick in progress is done. Step still works, and commands wait for a tick.
func (l *Loop) Pause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paused = true
}

// Resume ends a pause. Run does not make up for the time that it lasted.
func (l *Loop) Resume() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paused = false
	select {
	case l.resumed <- struct{}{}:
	default:
	}
}

// Paused reports whether the loop is paused.
func (l *Loop) Paused() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paused
}
