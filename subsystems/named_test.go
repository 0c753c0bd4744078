package subsystems_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Gift struct {
	To     store.Handle `json:"to"`
	Plates int64        `json:"plates"`
}

// give moves plates from the caller to another entity, by a write and a request, and returns what the caller has left.
func (f *fixture) give() *subsystems.Command[Gift, int64] {
	return subsystems.NewCommand("give", func(t *subsystems.Tick, by store.Handle, g Gift) (int64, error) {
		hull, _ := f.hull.Get(t.Tx, by)
		hull.Plates -= g.Plates
		f.hull.Set(t.Tx, by, hull)
		subsystems.Send(t.Tx, g.To, Hit{-g.Plates})
		return hull.Plates, nil
	})
}

func TestANamedCommandGivesItsResultAndFailsAlone(t *testing.T) {
	f := newFixture(t)
	give := f.give()
	must(t, f.Add(f.armour(), give.Subsystem()))
	first := give.Post(f.Loop, 1, Gift{2, 3})
	greedy := give.Post(f.Loop, 1, Gift{2, 8})
	byName := f.Post("give", 2, json.RawMessage(" {\"to\": 1, \"plates\": 1}\r\n"))
	if queued := f.Stats().Queued; queued != 3 {
		t.Errorf("%d are queued", queued)
	}
	must(t, f.Step())

	left, err := first.Wait(t.Context())
	must(t, err)
	_, err = greedy.Wait(t.Context())
	wantError(t, err, store.ErrBounds)
	text, err := byName.Wait(t.Context())
	must(t, err)
	if left != 7 || string(text) != "12" || f.plates(1) != 8 || f.plates(2) != 12 {
		t.Errorf("the results are %d and %s, and the plates %d and %d", left, text, f.plates(1), f.plates(2))
	}
	s := f.Stats()
	if s.Queued != 0 || s.DoneCommands != 2 || s.FailedCommands != 1 || len(s.Subsystems) != 1 || !slices.Equal(f.Commands(), []string{"give"}) {
		t.Errorf("got %+v and the commands %q", s, f.Commands())
	}
}

func TestABadCallIsRefusedAtOnce(t *testing.T) {
	f := newFixture(t)
	scale := subsystems.NewCommand("scale", func(_ *subsystems.Tick, _ store.Handle, by float64) (float64, error) { return by, nil })
	must(t, f.Add(f.armour(), f.give().Subsystem(), scale.Subsystem()))
	for _, c := range []struct {
		name, argument string
		sentinel       error
		want           string
	}{
		{"gvie", `{}`, subsystems.ErrNoCommand, `did you mean "give"?`},
		{"armour", `{}`, subsystems.ErrNoCommand, `"armour"`},
		{"give", `{"plats": 1}`, subsystems.ErrArgument, `"plats"`},
		{"give", `{"plates": 1.5}`, subsystems.ErrArgument, "plates"},
		{"give", `{"plates": 1`, subsystems.ErrArgument, `command "give"`},
		{"give", `{} }`, subsystems.ErrArgument, "follows"},
	} {
		_, err := f.Call(t.Context(), c.name, 1, json.RawMessage(c.argument))
		wantError(t, err, c.sentinel, c.want)
	}
	_, err := scale.Call(t.Context(), f.Loop, 1, math.NaN())
	wantError(t, err, subsystems.ErrArgument, "NaN")
	f.Stop()
	_, err = f.Call(t.Context(), "give", 1, nil)
	wantError(t, err, subsystems.ErrStopped)
}

func TestAResultThatJSONCannotCarryUndoesItsCommand(t *testing.T) {
	f := newFixture(t)
	odd := subsystems.NewCommand("odd", func(t *subsystems.Tick, by store.Handle, _ struct{}) (float64, error) {
		f.hull.Set(t.Tx, by, Hull{1})
		return math.Inf(1), nil
	})
	must(t, f.Add(odd.Subsystem()))
	pending := f.Post("odd", 1, nil)
	must(t, f.Step())
	_, err := pending.Wait(t.Context())
	wantError(t, err, nil, `the result of command "odd"`)
	if f.plates(1) != 10 {
		t.Error("its write was kept")
	}
}

func TestTheQueueIsBoundedAndAWithdrawnCallNeverRuns(t *testing.T) {
	f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{MaxQueue: 2})
	give := f.give()
	must(t, f.Add(f.armour(), give.Subsystem()))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	kept := give.Post(f.Loop, 1, Gift{2, 1})
	for range 5 {
		withdrawn := give.Post(f.Loop, 1, Gift{2, 4})
		_, err := give.Call(t.Context(), f.Loop, 1, Gift{2, 4})
		wantError(t, err, subsystems.ErrQueueFull, "2 are waiting")
		f.Submit(nothing) // Submit has no bound.
		_, err = withdrawn.Wait(cancelled)
		wantError(t, err, context.Canceled, "was not run")
	}
	must(t, f.Step())
	left, err := kept.Wait(cancelled) // An answer that is there is given.
	must(t, err)
	if s := f.Stats(); left != 9 || f.plates(1) != 9 || s.RefusedCommands != 5 || s.DoneCommands != 6 {
		t.Errorf("%d and %d are left after %+v", left, f.plates(1), s)
	}
}

func TestGivingUpOnACommandThatHasBegunSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		give := f.give()
		must(t, f.Add(f.armour(), give.Subsystem(), action("slow", func(*subsystems.Tick) { time.Sleep(time.Minute) })))
		pending := give.Post(f.Loop, 1, Gift{2, 1})
		go func() { _ = f.Step() }()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := pending.Wait(ctx)
		wantError(t, err, subsystems.ErrUnconfirmed)
		wantError(t, err, context.DeadlineExceeded)
		_, err = pending.Wait(t.Context())
		must(t, err)
	})
}

func TestRunCommandsServesRequestsAndPassesNoTime(t *testing.T) {
	f := newFixture(t)
	give := f.give()
	must(t, f.Add(f.armour(), give.Subsystem(), subsystems.SQL("rust", `UPDATE hull SET plates = 0`)))
	pending := give.Post(f.Loop, 1, Gift{2, 3})
	dice := f.Submit(func(t *subsystems.Tick) error { _, err := t.Exec(`SELECT random()`); return err })
	must(t, f.RunCommands(t.Context()))
	_, err := pending.Wait(t.Context())
	must(t, err)
	wantError(t, answerOf(t, dice), store.ErrUnsteady)
	before := f.Stats()
	if f.plates(1) != 7 || f.plates(2) != 13 || before.Tick != 0 || before.Ticks != 0 || before.DoneCommands != 1 {
		t.Errorf("got %d and %d plates, and %+v", f.plates(1), f.plates(2), before)
	}

	give.Post(f.Loop, 1, Gift{2, 99})
	must(t, errors.Join(f.RunCommands(t.Context()), f.RunCommands(t.Context())))
	if version := f.Stats().Version; version != before.Version {
		t.Errorf("with nothing to commit, the version went from %d to %d", before.Version, version)
	}
}

func TestCommandsWithoutATickNeverDrawTheSameNumbers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	drawn := map[uint64]bool{}
	roll := func(t *subsystems.Tick) error { drawn[t.Rand().Uint64()] = true; return nil }
	for range 2 {
		f := openFixture(t, path, store.Options{}, subsystems.Options{})
		for range 2 {
			f.Submit(roll)
			f.Submit(roll)
			must(t, f.RunCommands(t.Context()))
		}
		must(t, f.World().Close())
	}
	if len(drawn) != 8 {
		t.Errorf("8 rolls gave %d numbers", len(drawn))
	}
}

func TestAPausedRunTakesNamedCommands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{Rate: 0.001})
		give := f.give()
		must(t, f.Add(f.armour(), give.Subsystem()))
		stop := f.start()
		began := time.Now()
		submitted := f.Submit(nothing)
		early := give.Post(f.Loop, 1, Gift{2, 1})
		f.Pause()
		_, err := early.Wait(t.Context())
		must(t, err)
		left, err := give.Call(t.Context(), f.Loop, 1, Gift{2, 1})
		must(t, err)
		if left != 8 || f.Stats().Tick != 1 || len(submitted) != 0 || time.Since(began) != 0 {
			t.Errorf("%d are left at tick %d after %v, and Submit has %d answers", left, f.Stats().Tick, time.Since(began), len(submitted))
		}
		f.Resume()
		must(t, <-submitted)
		must(t, stop())
	})
}

func TestCommandsBetweenTicksWaitForNoTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{Rate: 1, CommandsBetweenTicks: true})
		give := f.give()
		must(t, f.Add(f.armour(), give.Durable()))
		stop := f.start()
		began := time.Now()
		submitted := f.Submit(nothing)
		for want := int64(9); want > 6; want-- {
			left, err := give.Call(t.Context(), f.Loop, 1, Gift{2, 1})
			must(t, err)
			if left != want || f.Stats().Tick != 1 || len(submitted) != 0 || time.Since(began) != 0 {
				t.Errorf("%d are left at tick %d after %v, and Submit has %d answers", left, f.Stats().Tick, time.Since(began), len(submitted))
			}
		}
		must(t, <-submitted)
		if f.Stats().Tick != 2 || time.Since(began) != time.Second {
			t.Errorf("tick %d came after %v, want 2 after a second", f.Stats().Tick, time.Since(began))
		}
		must(t, stop())
	})
}

func TestNoArgumentIsMixedWithTheOneBefore(t *testing.T) {
	f := newFixture(t)
	echo := subsystems.NewCommand("echo", func(_ *subsystems.Tick, _ store.Handle, v any) (any, error) { return v, nil })
	must(t, f.Add(echo.Subsystem()))
	arguments := []string{`1`, `23`, `"a"`, `[4]`, `true`, `{"b":5}`, `[6`, `7 8`, `{} 9`, `]`}
	for _, first := range arguments {
		for _, text := range arguments {
			f.Post("echo", 1, json.RawMessage(first))
			pending := f.Post("echo", 1, json.RawMessage(text))
			must(t, f.Step())
			got, err := pending.Wait(t.Context())
			if valid := json.Valid([]byte(text)); valid != (err == nil) || valid && string(got) != text {
				t.Errorf("after %s, %s gave %s and %v", first, text, got, err)
			}
		}
	}
}

func TestDurableCommandsAreAnsweredAfterTheSaveThatTheyShare(t *testing.T) {
	f := openFixture(t, filepath.Join(t.TempDir(), "world.db"), store.Options{SaveEvery: time.Hour}, subsystems.Options{})
	give := f.give()
	must(t, f.Add(f.armour(), give.Durable()))

	var all []*subsystems.Pending[int64]
	for range 5 {
		all = append(all, give.Post(f.Loop, 1, Gift{2, 1}))
	}
	before := f.Stats()
	must(t, f.Step())
	for _, pending := range all {
		_, err := pending.Wait(t.Context())
		must(t, err)
		if now := f.Stats(); now.Saves != before.Saves+1 || now.SavedVersion != before.Version+1 {
			t.Errorf("%d saves took the file to version %d; want 1 and %d", now.Saves-before.Saves, now.SavedVersion, before.Version+1)
		}
	}
}

func TestADurableCommandWhoseSaveFailsIsUnconfirmed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	f := openFixture(t, path, store.Options{SaveEvery: time.Hour}, subsystems.Options{})
	give := f.give()
	must(t, f.Add(f.armour(), give.Durable()))
	other, err := sql.Open("sqlite", path) // A world saves nothing over another program's commit.
	must(t, err)
	_, err = other.Exec("UPDATE hull SET plates = 99")
	must(t, errors.Join(err, other.Close()))

	pending := give.Post(f.Loop, 1, Gift{2, 1})
	must(t, f.Step())
	_, err = pending.Wait(t.Context())
	wantError(t, err, subsystems.ErrUnconfirmed, "a crash may yet undo it")
	wantError(t, err, store.ErrModified)
	if f.plates(1) != 9 {
		t.Error("it is not in memory")
	}
}

func TestState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		want := func(state string, why error) {
			t.Helper()
			if got, err := f.State(); got.String() != state || !errors.Is(err, why) {
				t.Errorf("the loop is %v with %v, want %s with %v", got, err, state, why)
			}
		}
		want("not started", nil)
		stop := f.start()
		want("running", nil)
		f.Pause()
		want("paused", nil)
		must(t, stop())
		want("stopped", nil)
		f.Resume()
		must(t, f.Add(subsystems.Func("bomb", func(*subsystems.Tick) error { return errBoom })))
		wantError(t, f.Run(t.Context()), errBoom)
		f.Stop()
		want("stopped", errBoom)
	})
}
