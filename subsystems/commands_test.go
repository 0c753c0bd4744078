package subsystems_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestABadCommandFailsAloneAndLeavesNoTrace(t *testing.T) {
	// play runs a command between two good ones, and returns its answer and all that can be seen afterwards.
	play := func(bad func(*fixture, *subsystems.Tick) error) (string, error) {
		f, events := newFixture(t), []Note{}
		dice := subsystems.Handler("dice", f.hull, func(t *subsystems.Tick, h store.Handle, _ Note) error {
			f.shield.Set(t.Tx, h, Shield{t.Rand().Int64()})
			return nil
		})
		must(t, f.Add(f.armour(), dice, action("listen", func(t *subsystems.Tick) { events = slices.Collect(subsystems.Events[Note](t.Tx)) })))
		good := func(t *subsystems.Tick) error {
			h := t.Spawn()
			f.hull.Set(t.Tx, h, Hull{t.Rand().Int64()})
			subsystems.Send(t.Tx, h, Note{})
			subsystems.Send(t.Tx, 99, Hit{})
			subsystems.Emit(t.Tx, Note{fmt.Sprint(h)})
			return nil
		}
		first := f.Submit(good)
		var answer <-chan error
		if bad != nil {
			answer = f.Submit(func(t *subsystems.Tick) error { _ = good(t); return bad(f, t) })
		}
		last := f.Submit(good)
		must(t, f.Step())
		must(t, answerOf(t, first))
		must(t, answerOf(t, last))
		seen := fmt.Sprint(f.digest(), events, f.Stats().DroppedRequests)
		if bad == nil {
			return seen, nil
		}
		return seen, answerOf(t, answer)
	}
	want, _ := play(nil)
	if !strings.HasSuffix(want, "[{3} {4}] 2") {
		t.Fatalf("two good commands gave %s", want)
	}
	for sentinel, bad := range map[error]func(*fixture, *subsystems.Tick) error{
		errBoom:                 func(*fixture, *subsystems.Tick) error { return errBoom },
		store.ErrNoEntity:       func(f *fixture, t *subsystems.Tick) error { f.hull.Set(t.Tx, 99, Hull{}); return nil },
		store.ErrBounds:         func(_ *fixture, t *subsystems.Tick) error { subsystems.Send(t.Tx, 1, Hit{11}); return nil },
		subsystems.ErrNoHandler: func(_ *fixture, t *subsystems.Tick) error { subsystems.Send(t.Tx, 1, 5); return nil },
		subsystems.ErrPanic: func(f *fixture, t *subsystems.Tick) error {
			store.Join1(f.hull.Mut()).Each(t.Tx, func(_ store.Handle, hull *Hull) { hull.Plates++; panic("oops") })
			return nil
		},
	} {
		got, err := play(bad)
		if wantError(t, err, sentinel); got != want {
			t.Errorf("%v: got %s, want %s", sentinel, got, want)
		}
	}
}

func TestTheAnswerToAPanicKeepsItsStackForTheLog(t *testing.T) {
	f := newFixture(t)
	answer := f.Submit(func(*subsystems.Tick) error { panic("oops") })
	must(t, f.Step())
	err := answerOf(t, answer)
	if plain, full := fmt.Sprint(err), fmt.Sprintf("%+v", err); plain != "panic: oops" || !strings.Contains(full, "commands_test.go") {
		t.Errorf("got %q and %q", plain, full)
	}
}

func TestACommandRunsFirstAndIsAnsweredAfterTheCommit(t *testing.T) {
	f := newFixture(t)
	answer := f.Submit(func(t *subsystems.Tick) error { f.hull.Set(t.Tx, 1, Hull{t.Number}); return nil })
	must(t, f.Add(subsystems.SQL("double", `UPDATE hull SET plates = 2 * plates`).Owns(f.hull)))
	f.do("watch", func(*subsystems.Tick) {
		if len(answer) > 0 {
			t.Error("answered before the commit")
		}
	})
	must(t, f.Step())
	must(t, answerOf(t, answer))
	if must(t, f.Step()); f.plates(1) != 4 || len(answer) > 0 {
		t.Errorf("got %d plates and %d more answers, want 4 and 0", f.plates(1), len(answer))
	}
}

func TestCommandsAreAnsweredHoweverTheirTickEnds(t *testing.T) {
	for name, c := range map[string]struct {
		subsystem func(*subsystems.Tick)
		observer  func()
		want      error
	}{
		"error":          {subsystem: func(t *subsystems.Tick) { t.Fail(errBoom) }, want: errBoom},
		"panic":          {subsystem: func(*subsystems.Tick) { panic("oops") }, want: subsystems.ErrPanic},
		"exit":           {subsystem: func(*subsystems.Tick) { runtime.Goexit() }, want: subsystems.ErrPanic},
		"observer panic": {subsystem: func(*subsystems.Tick) {}, observer: func() { panic("oops") }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.do("last", c.subsystem)
			f.hull.Observe(func(store.Change[Hull]) { c.observer() })
			answer := f.Submit(func(t *subsystems.Tick) error { f.hull.Set(t.Tx, 1, Hull{5}); return nil })
			done := make(chan struct{})
			go func() {
				defer close(done)
				recovered(func() { _ = f.Step() })
			}()
			<-done
			err := answerOf(t, answer)
			if took := f.plates(1) == 5; took != (err == nil) || took != (c.want == nil) {
				t.Fatalf("the answer is %v, and the hull has %d plates", err, f.plates(1))
			} else if !took {
				wantError(t, err, c.want, `tick 1: subsystem "last"`)
			}
		})
	}
}

func TestNoCommandIsLeftWaiting(t *testing.T) {
	f := newFixture(t)
	wantError(t, answerOf(t, f.Submit(nil)), store.ErrMisuse)

	answer := f.Submit(nothing)
	f.Stop()
	wantError(t, answerOf(t, answer), subsystems.ErrStopped)
	wantError(t, answerOf(t, f.Submit(nothing)), subsystems.ErrStopped)
	must(t, f.Step())

	// A step that never began leaves them for the next.
	answer = f.Submit(nothing)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, f.StepContext(cancelled), context.Canceled)
	must(t, f.Step())
	must(t, answerOf(t, answer))

	answer = f.Submit(nothing)
	must(t, f.World().Close())
	wantError(t, f.Step(), store.ErrClosed)
	wantError(t, answerOf(t, answer), store.ErrClosed)
	wantError(t, answerOf(t, f.Submit(nothing)), subsystems.ErrStopped)
}
