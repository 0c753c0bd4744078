package subsystems_test

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// These tests run on the fake clock of package synctest, so their times are exact and take none.

// start runs the loop, and returns a function that stops it and gives its error.
func (f *fixture) start() (stop func() error) {
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan error, 1)
	go func() { done <- f.Run(ctx) }()
	synctest.Wait()
	return func() error { cancel(); return <-done }
}

func TestStopEndsRunAfterItsTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		var late <-chan error
		f.do("referee", func(t *subsystems.Tick) {
			if t.Number == 3 {
				f.Stop()
				late = f.Submit(nothing)
			}
		})
		if must(t, f.Run(t.Context())); f.Stats().Ticks != 3 {
			t.Errorf("%d ticks were committed, want 3", f.Stats().Ticks)
		}
		wantError(t, answerOf(t, late), subsystems.ErrStopped)

		f.Pause()
		time.AfterFunc(time.Hour, f.Stop)
		must(t, f.Run(t.Context()))
	})
}

func TestRunKeepsItsRateAndCatchesUpOnlySoFar(t *testing.T) {
	for _, c := range []struct {
		maxCatchUp int
		starts     []int64 // in ms; the second tick takes 650
		skipped    int64
	}{
		{0, []int64{0, 100, 750, 750, 750, 750, 750, 750, 800, 900}, 0},
		{2, []int64{0, 100, 750, 750, 750, 800, 900}, 3},
		{-1, []int64{0, 100, 750, 800, 900}, 5},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{Rate: 10, MaxCatchUp: c.maxCatchUp})
			began, starts := time.Now(), []int64{}
			f.do("stall", func(t *subsystems.Tick) {
				if starts = append(starts, time.Since(began).Milliseconds()); t.Number == 2 {
					time.Sleep(650 * time.Millisecond)
				}
			})
			stop := f.start()
			time.Sleep(950 * time.Millisecond)
			must(t, stop())
			if skipped := f.Stats().Skipped; !slices.Equal(starts, c.starts) || skipped != c.skipped {
				t.Errorf("MaxCatchUp %d: ticks began at %v and %d were skipped, want %v and %d", c.maxCatchUp, starts, skipped, c.starts, c.skipped)
			}
		})
	}
}

func TestCancellingFinishesTheTickAndAnswersEveryCommand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		must(t, f.Add(action("slow", func(*subsystems.Tick) { time.Sleep(time.Second) }), subsystems.SQL("rust", `UPDATE hull SET plates = 9`)))
		early := f.Submit(nothing)
		stop := f.start()
		wantError(t, f.Run(t.Context()), store.ErrMisuse, "already running")
		late := f.Submit(nothing)
		if must(t, stop()); f.plates(1) != 9 || f.Stats().Ticks != 1 {
			t.Errorf("%d ticks were committed, want 1", f.Stats().Ticks)
		}
		must(t, answerOf(t, early))
		wantError(t, answerOf(t, late), subsystems.ErrStopped)
		wantError(t, answerOf(t, f.Submit(nothing)), subsystems.ErrStopped)

		stop = f.start()
		must(t, <-f.Submit(nothing))
		must(t, stop())
	})
}

func TestCancellingInterruptsATickThatDoesNotEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		must(t, f.Add(subsystems.Func("stuck", func(t *subsystems.Tick) error {
			f.hull.Set(t.Tx, 1, Hull{0})
			<-t.Context().Done()
			_, err := t.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n`)
			return err
		})))
		if must(t, f.start()()); f.plates(1) != 10 {
			t.Error("the tick was not undone")
		}
	})
}

func TestRunStopsAtAFailedTickUnlessTheHandlerGoesOn(t *testing.T) {
	errEnough, failures := errors.New("enough"), 0
	for _, c := range []struct {
		onError func(error) error
		want    error
		numbers []int64
	}{
		{nil, errBoom, []int64{1, 2}},
		{func(err error) error {
			if failures++; failures < 3 && errors.Is(err, errBoom) {
				return nil
			}
			return errEnough
		}, errEnough, []int64{1, 2, 2, 2}},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, numbers := openFixture(t, store.Memory, store.Options{}, subsystems.Options{OnError: c.onError}), []int64{}
			f.do("flaky", func(t *subsystems.Tick) {
				if numbers = append(numbers, t.Number); t.Number == 2 {
					t.Fail(errBoom)
				}
			})
			if wantError(t, f.Run(t.Context()), c.want); !slices.Equal(numbers, c.numbers) {
				t.Errorf("the ticks were %v, want %v", numbers, c.numbers)
			}
		})
	}
}

func TestRunEndsWithItsWorld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{OnError: func(error) error { return nil }})
		stop := f.start()
		answer := f.Submit(nothing)
		must(t, f.World().Close())
		wantError(t, <-answer, store.ErrClosed)
		wantError(t, stop(), store.ErrClosed)
	})
}

func TestRunEndsWhenNoTickCanEverRun(t *testing.T) {
	goOn := subsystems.Options{OnError: func(error) error { return nil }}
	f := openFixture(t, store.Memory, store.Options{}, goOn)
	path := filepath.Join(t.TempDir(), "world.db")
	must(t, f.World().Backup(path))
	readOnly, err := store.Open(path, store.Options{ReadOnly: true})
	must(t, err)
	defer readOnly.Close()
	wantError(t, subsystems.NewLoop(readOnly, goOn).Run(t.Context()), store.ErrReadOnly)

	wantError(t, f.Add(subsystems.SQL("typo", "UPDAT")), nil)
	wantError(t, f.Run(t.Context()), nil, `subsystem "typo"`)
}

func TestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{Rate: 1})
		wantTicks := func(want int64, paused bool) {
			t.Helper()
			synctest.Wait()
			if s := f.Stats(); s.Ticks != want || s.Skipped != 0 || f.Paused() != paused {
				t.Fatalf("%d ticks, %d skipped, paused %v; want %d, 0, %v", s.Ticks, s.Skipped, f.Paused(), want, paused)
			}
		}
		stop := f.start()
		f.Resume() // without a pause
		wantTicks(1, false)
		f.Pause()
		answer := f.Submit(nothing)
		time.Sleep(time.Hour)
		wantTicks(1, true)
		must(t, f.Step())
		must(t, answerOf(t, answer))
		wantTicks(2, true)
		f.Resume()
		time.Sleep(1500 * time.Millisecond)
		wantTicks(4, false)
		f.Pause()
		time.Sleep(time.Hour)
		must(t, stop())
	})
}

func TestStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ms = time.Millisecond
		f := newFixture(t)
		if s := f.Stats(); s.Median != 0 || len(s.Recent) != 0 || s.Entities != 2 {
			t.Errorf("a new loop has %+v", s)
		}
		f.do("sender", func(t *subsystems.Tick) {
			time.Sleep(time.Duration(t.Number) * ms)
			subsystems.Send(t.Tx, 1, Hit{})
			subsystems.Send(t.Tx, 1, Hit{})
		})
		must(t, f.Add(subsystems.Handler("handler", f.hull, func(t *subsystems.Tick, h store.Handle, _ Hit) error {
			time.Sleep(2 * ms)
			f.hull.Set(t.Tx, h, Hull{100 + t.Number})
			return nil
		})))
		f.hull.Observe(func(store.Change[Hull]) { time.Sleep(6 * ms) })
		f.Submit(func(*subsystems.Tick) error { time.Sleep(5 * time.Second); return nil })
		for range 700 {
			must(t, f.Step())
		}
		s := f.Stats()
		got, want := slices.Concat(s.Subsystems, []subsystems.Timing{s.Commands, s.Commit}), []subsystems.Timing{
			{Name: "sender", Total: 700 * 701 / 2 * ms, Last: 700 * ms, Worst: 700 * ms},
			{Name: "handler", Total: 2800 * ms, Last: 4 * ms, Worst: 4 * ms},
			{Name: "commands", Total: 5000 * ms, Worst: 5000 * ms},
			{Name: "commit", Total: 4200 * ms, Last: 6 * ms, Worst: 6 * ms},
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if s.Ticks != 700 || s.Worst != 5011*ms || (s.Median-361*ms).Abs() > 3610*time.Microsecond || s.Components["hull"] != 2 {
			t.Errorf("%d ticks, median %v, worst %v, components %v", s.Ticks, s.Median, s.Worst, s.Components)
		}
		must(t, f.Step()) // It takes the place of the oldest, and must not change the copy.
		for i, got := range s.Recent {
			n := time.Duration(101 + i)
			want := subsystems.TickTime{Number: int64(n), Duration: (n + 10) * ms, Subsystems: []time.Duration{n * ms, 4 * ms}, Commit: 6 * ms}
			want.Start = s.Recent[0].Start
			if i > 0 {
				want.Start = s.Recent[i-1].Start.Add(s.Recent[i-1].Duration)
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
		if len(s.Recent) != 600 {
			t.Errorf("%d recent ticks", len(s.Recent))
		}
	})
}
