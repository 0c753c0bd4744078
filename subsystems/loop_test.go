package subsystems_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestSubsystemsRunInOrderAndSeeEarlierWrites(t *testing.T) {
	f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{Rate: 4})
	var seen []string
	must(t, f.Add(subsystems.SQL("grow", `UPDATE hull SET plates = plates + :tick; UPDATE hull SET plates = plates + 400 * :dt`)))
	f.do("look", func(t *subsystems.Tick) {
		hull, _ := f.hull.Get(t.Tx, 1)
		seen = append(seen, fmt.Sprint(t.Number, t.DT, hull.Plates))
	})
	must(t, f.Step())
	f.update(func(*store.Tx) {}) // A commit outside the loop is no tick.
	must(t, f.Step())
	if want := []string{"1 0.25 111", "2 0.25 213"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestTheNextSubsystemSeesARefToTheDespawnedAsNone(t *testing.T) {
	for _, kill := range []subsystems.Subsystem{
		action("kill", func(t *subsystems.Tick) { t.Despawn(2) }),
		subsystems.SQL("kill", `DELETE FROM entity WHERE handle = 2`),
	} {
		f, aim := newFixture(t), Aim{2}
		f.update(func(tx *store.Tx) { f.aim.Set(tx, 1, aim) })
		must(t, f.Add(kill, action("look", func(t *subsystems.Tick) { aim, _ = f.aim.Get(t.Tx, 1) })))
		if must(t, f.Step()); aim.Target != 0 {
			t.Errorf("the attacker still aims at %d", aim.Target)
		}
	}
}

func TestAFailedTickLeavesNoTrace(t *testing.T) {
	for name, last := range map[string]subsystems.Subsystem{
		"error":  subsystems.Func("last", func(*subsystems.Tick) error { return errBoom }),
		"fault":  action("last", func(t *subsystems.Tick) { t.Fail(errBoom) }),
		"panic":  action("last", func(*subsystems.Tick) { panic(errBoom) }),
		"SQL":    subsystems.SQL("last", `INSERT INTO hull(handle) VALUES (1)`),
		"commit": subsystems.SQL("last", `UPDATE hull SET plates = -1`),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "world.db")
			f := openFixture(t, path, store.Options{}, subsystems.Options{})
			state := func() (s string) {
				f.view(func(tx *store.Tx) { s = fmt.Sprint(tx.Digest(), tx.Counters(), f.note.Len(tx)) })
				return s
			}
			before := state()
			f.do("go", func(t *subsystems.Tick) {
				f.hull.Set(t.Tx, t.Spawn(), Hull{1})
				f.shield.Set(t.Tx, 1, Shield{2})
				f.note.Set(t.Tx, 1, Note{"3"})
			})
			must(t, f.Add(subsystems.SQL("sql", `UPDATE hull SET plates = 4; INSERT INTO shield VALUES (2, 5); INSERT INTO note VALUES (2, '6')`), last))
			var err error
			if cause := recovered(func() { err = f.Step() }); name == "panic" {
				wantError(t, cause.(error), errBoom)
			} else {
				wantError(t, err, nil, "tick 1: subsystem ", `"last": `, "; the tick was undone")
			}
			if stats := f.Stats(); state() != before || stats.Failed != 1 || stats.Ticks != 0 {
				t.Errorf("the world went from %s to %s, with %d ticks and %d failures", before, state(), stats.Ticks, stats.Failed)
			}
			must(t, f.World().Close())
			if f = openFixture(t, path, store.Options{}, subsystems.Options{}); state() != before {
				t.Errorf("the file went from %s to %s", before, state())
			}
		})
	}
}

func TestARuleBrokenAtTheCommitNamesWhoMayHaveBrokenIt(t *testing.T) {
	var f *fixture
	for _, c := range []struct {
		run  func(*subsystems.Tick)
		rule error
		want string
	}{
		{func(t *subsystems.Tick) { f.hull.Set(t.Tx, 2, Hull{-3}) }, store.ErrBounds,
			`tick 1: subsystem "rust": entity 2: hull.plates is -3, below its min of 0; the tick was undone`},
		{func(t *subsystems.Tick) { f.hull.Set(t.Tx, t.Spawn(), Hull{-3}) }, store.ErrBounds, `tick 1: subsystem "rust": entity 4`},
		{func(t *subsystems.Tick) { subsystems.Send(t.Tx, 1, Hit{11}) }, store.ErrBounds, `tick 1: subsystem "armour": entity 1`},
		{func(t *subsystems.Tick) { f.hull.Remove(t.Tx, 1) }, store.ErrRequired, `tick 1: subsystem "rust": entity 1`},
		{func(t *subsystems.Tick) { t.Despawn(2) }, store.ErrRef, `tick 1: subsystem "rust": entity 1`},
		{func(t *subsystems.Tick) { f.position.Set(t.Tx, 2, store.Position{X: math.NaN()}) }, store.ErrValue,
			`tick 1: subsystem "before" or "rust": entity 2`},
	} {
		f = newFixture(t)
		f.update(func(tx *store.Tx) { f.shield.Set(tx, 1, Shield{}); f.anchor.Set(tx, 1, Anchor{2}) })
		f.do("before", func(t *subsystems.Tick) { f.position.Set(t.Tx, 1, store.Position{}); t.Spawn() })
		must(t, f.Add(action("rust", c.run), f.armour(), subsystems.SQL("after", `INSERT INTO note VALUES (1, 'x')`)))
		err := f.Step()
		wantError(t, err, c.rule, c.want)
		if failed, ok := errors.AsType[*subsystems.TickError](err); !ok || failed.Tick != 1 {
			t.Errorf("%v is no TickError of tick 1", err)
		}
	}
}

func TestAddRefusesWhatCannotRunAndTheLoopThenDoesToo(t *testing.T) {
	f := newFixture(t)
	serve := func(*subsystems.Tick, store.Handle, Hit) error { return nil }
	for _, c := range []struct {
		added    subsystems.Subsystem
		sentinel error
		want     string
	}{
		{subsystems.Subsystem{}, store.ErrMisuse, "is empty"},
		{subsystems.Setup(nil), store.ErrMisuse, "is empty"},
		{subsystems.Func("", nothing), store.ErrMisuse, "number 3 has no name"},
		{subsystems.Func("idle", nil), store.ErrMisuse, `"idle" has no function`},
		{subsystems.Handler[Hit]("idle", f.hull, nil), store.ErrMisuse, `"idle" has no function`},
		{subsystems.Func("first", nothing), store.ErrMisuse, `two subsystems are named "first"`},
		{subsystems.Handler("twin", f.hull, serve), store.ErrMisuse, `"armour" and "twin" both handle subsystems_test.Hit for hull`},
		{subsystems.Handler("lost", nil, serve), store.ErrMisuse, `"lost"`},
		{subsystems.Handler("lost", store.Table[Hull]{}, serve), store.ErrMisuse, "never bound"},
		{subsystems.Func("rival", nothing).Owns(f.note), subsystems.ErrOwned, `subsystem "rival": cannot own note, which subsystem "first" owns`},
		{subsystems.SQLFile("rust", "subsystems/rust.sql", "SELECT 1;\nUPDATE hull SET plates = plats"), nil, `subsystem "rust": subsystems/rust.sql:2:`},
		{subsystems.SQL("dice", `UPDATE hull SET plates = abs(random())`), nil, "random"},
		{subsystems.SQLFile("rust", "rust.sql", "\n  -- owns: hull, sheild\nSELECT 1"), schema.ErrUnknown, "rust.sql:2:3: "},
		{subsystems.Setup(func(*store.World) (subsystems.Subsystem, error) { return subsystems.Subsystem{}, errBoom }), errBoom, "boom"},
	} {
		loop := subsystems.NewLoop(f.World(), subsystems.Options{OnError: func(error) error { return nil }})
		answer := loop.Submit(nothing)
		wantError(t, loop.Add(subsystems.Func("first", nothing).Owns(f.note), f.armour(), c.added), c.sentinel, c.want)
		wantError(t, loop.Step(), c.sentinel, c.want)
		wantError(t, answerOf(t, answer), c.sentinel, c.want)
		wantError(t, loop.Run(t.Context()), c.sentinel, c.want)
	}
	if tick := f.Stats().Tick; tick != 0 {
		t.Errorf("%d ticks ran", tick)
	}
}

func TestBadOptions(t *testing.T) {
	w := newFixture(t).World()
	for _, o := range []subsystems.Options{{Rate: -1}, {Rate: math.NaN()}, {Rate: math.Inf(1)}, {Rate: 1e-300}, {MaxChain: -1}} {
		loop := subsystems.NewLoop(w, o)
		wantError(t, loop.Add(), store.ErrMisuse, "must")
		wantError(t, loop.Step(), store.ErrMisuse, "must")
		wantError(t, loop.Run(t.Context()), store.ErrMisuse, "must")
	}
}

func TestRandDependsOnTheSeedTheTickAndTheNameAlone(t *testing.T) {
	draws := func(path string, seed int64, ticks int, names ...string) map[string]uint64 {
		f, drawn := openFixture(t, path, store.Options{Seed: seed}, subsystems.Options{}), map[string]uint64{}
		for _, name := range names {
			f.do(name, func(t *subsystems.Tick) {
				drawn[fmt.Sprint(name, t.Number, "x")], drawn[fmt.Sprint(name, t.Number, "y")] = t.Rand().Uint64(), t.Rand().Uint64()
			})
		}
		for range ticks {
			must(t, f.Step())
		}
		must(t, f.World().Close())
		return drawn
	}
	whole, path := draws(store.Memory, 7, 2, "a", "b"), filepath.Join(t.TempDir(), "world.db")
	draws(path, 7, 1)
	if resumed := draws(path, 7, 1, "b"); resumed["b2x"] != whole["b2x"] {
		t.Error("reopening, or another subsystem, changed the numbers")
	}
	distinct := map[uint64]bool{draws(store.Memory, 8, 1, "a")["a1x"]: true}
	for _, n := range whole {
		distinct[n] = true
	}
	if len(distinct) != 9 {
		t.Errorf("numbers repeat: %v", whole)
	}
	// Saved games replay by these numbers, so they must never change.
	if got, want := whole["a1x"], uint64(3535750974333357577); got != want {
		t.Errorf("the first number is %d, and was %d", got, want)
	}
}

func TestASubsystemMayCallItsLoop(t *testing.T) {
	f := newFixture(t)
	var nested error
	var answer <-chan error
	f.do("host", func(tick *subsystems.Tick) {
		if tick.Number == 1 {
			nested, answer = f.Step(), f.Submit(nothing)
			f.Pause()
			f.SharedComponents()
			must(t, f.Add(subsystems.SQL(fmt.Sprint("late", f.Stats().Ticks), `UPDATE hull SET plates = plates + 1`)))
		}
	})
	must(t, f.Step())
	must(t, f.Step())
	wantError(t, nested, store.ErrMisuse)
	if must(t, answerOf(t, answer)); f.plates(1) != 11 {
		t.Errorf("the added subsystem ran %d times, want once", f.plates(1)-10)
	}
}

func TestStepIsSafeFromManyGoroutines(t *testing.T) {
	f := newFixture(t)
	must(t, f.Add(f.armour(), action("repair", func(t *subsystems.Tick) { subsystems.Send(t.Tx, 1, Hit{-1}) })))
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 50 {
				answer := f.Submit(func(t *subsystems.Tick) error { subsystems.Send(t.Tx, 2, Hit{-1}); return nil })
				if err := errors.Join(f.Step(), <-answer); err != nil {
					t.Error(err)
				}
				f.Stats()
			}
		})
	}
	all.Wait()
	stats := f.Stats()
	if f.plates(1) != 210 || f.plates(2) != 210 || stats.Ticks != 200 || stats.Tick != 200 {
		t.Errorf("200 ticks gave %d and %d plates, and %+v", f.plates(1), f.plates(2), stats.Counters)
	}
	for i, tick := range stats.Recent {
		if tick.Number != int64(i+1) {
			t.Fatalf("recent tick %d has the number %d", i+1, tick.Number)
		}
	}
}

func TestASteadyTickAllocatesNothingPerEntity(t *testing.T) {
	allocations := func(entities int) float64 {
		f := openFixture(t, store.Memory, store.Options{Goroutines: 1}, subsystems.Options{})
		f.scatter(entities)
		worker := subsystems.NewWorker(store.Condition{}, entities/2, func(g *subsystems.Group, _ *struct{}) error {
			near := g.Neighbourhood(5)
			for i, p := range g.Members {
				f.shield.Set(g.Tx, p.Handle, Shield{int64(len(near.Of(i))) + g.Number})
			}
			return nil
		})
		must(t, f.Add(f.armour(), subsystems.Func("count", worker.Run), action("repair", func(t *subsystems.Tick) {
			for h := range f.hull.All(t.Tx) {
				subsystems.Send(t.Tx, h, Hit{-1})
				subsystems.Emit(t.Tx, Hit{int64(h)})
			}
		})))
		for range 3 {
			must(t, f.Step())
		}
		return testing.AllocsPerRun(5, func() { must(t, f.Step()) })
	}
	if few, many := allocations(100), allocations(10_000); many > few+100 {
		t.Errorf("a tick allocates %v times for 100 entities and %v times for 10,000", few, many)
	}
}

// BenchmarkStep shows what a loop of ten idle subsystems adds to an empty transaction.
func BenchmarkStep(b *testing.B) {
	f := newFixture(b)
	for i := range 10 {
		must(b, f.Add(subsystems.Func(fmt.Sprint(i), nothing)))
	}
	for name, step := range map[string]func() error{
		"loop":        f.Step,
		"transaction": func() error { return f.World().Update(func(*store.Tx) error { return nil }) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, step())
			}
		})
	}
}
