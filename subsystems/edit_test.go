package subsystems_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestReplaceGroupKeepsPlaces(t *testing.T) {
	for _, c := range []struct{ old, with, want string }{
		{"a c", "", "b d"},
		{"a c", "c a", "A b C d"},
		{"a c", "x a y c z", "X A Y b C Z d"},
		{"b d", "x y", "a X Y c"},
		{"b d", "x d", "a X c D"},
		{"", "x", "a b c d X"},
	} {
		f := newFixture(t)
		var ran []string
		for _, name := range []string{"a", "b", "c", "d"} {
			f.do(name, func(*subsystems.Tick) { ran = append(ran, name) })
		}
		var with []subsystems.Subsystem
		for name := range strings.FieldsSeq(c.with) {
			with = append(with, action(name, func(*subsystems.Tick) { ran = append(ran, strings.ToUpper(name)) }))
		}
		must(t, door.Open(f.Loop).ReplaceGroup(strings.Fields(c.old), with...))
		f.steps(1)
		if got := strings.Join(ran, " "); got != c.want {
			t.Errorf("replacing %q with %q runs %q, want %q", c.old, c.with, got, c.want)
		}
	}
}

func TestAFaultyChangeLeavesAStartedGameRunning(t *testing.T) {
	f := newFixture(t)
	grow := subsystems.SQL("grow", "UPDATE hull SET plates = plates + 1").Owns(f.hull)
	must(t, f.Add(grow, subsystems.Func("idle", nothing)))
	f.steps(1)
	wantError(t, f.Add(subsystems.SQL("typo", "UPDAT")), nil, `subsystem "typo"`)
	wantError(t, f.Add(subsystems.SQL("wreck", "DELETE FROM hull"), grow), store.ErrMisuse, "two subsystems")
	wantError(t, f.Replace(subsystems.SQL("grow", "UPDATE hull SET plats = 0")), nil, "plats")
	wantError(t, f.Replace(subsystems.Func("idle", nothing).Owns(f.hull)), subsystems.ErrOwned)
	wantError(t, f.Replace(grow, grow), store.ErrMisuse, "two subsystems")
	wantError(t, f.Replace(subsystems.Func("gorw", nothing)), store.ErrMisuse, `did you mean "grow"?`)
	wantError(t, f.Remove("grow", "ghost"), store.ErrMisuse, `no subsystem is named "ghost"`)
	f.steps(1)
	if f.plates(1) != 12 {
		t.Errorf("two ticks left %d plates", f.plates(1))
	}

	must(t, f.Remove("grow")) // Its claim goes with it.
	must(t, f.Replace(subsystems.SQL("idle", "UPDATE hull SET plates = 0")))
	f.steps(1)
	if f.plates(1) != 0 || len(f.SharedComponents()) != 0 || !slices.Equal(door.Open(f.Loop).Writers()["hull"], []string{"idle"}) {
		t.Errorf("%d plates, and the writers %v", f.plates(1), door.Open(f.Loop).Writers())
	}
}

func TestAChangeWaitsForTheEndOfTheTick(t *testing.T) {
	f := newFixture(t)
	f.do("host", func(tick *subsystems.Tick) { must(t, f.Remove("host", "grow")) })
	must(t, f.Add(subsystems.SQL("grow", "UPDATE hull SET plates = plates + 1")))
	f.steps(3)
	if f.plates(1) != 11 {
		t.Errorf("the removed subsystem ran %d times, want once", f.plates(1)-10)
	}
}

func TestAWaitingCallRunsTheCommandThatIsThereAtItsTurn(t *testing.T) {
	f := newFixture(t)
	adding := func(name string, n int) *subsystems.Command[int, int] {
		return subsystems.NewCommand(name, func(_ *subsystems.Tick, _ store.Handle, to int) (int, error) { return to + n, nil })
	}
	changed, gone := adding("changed", 1), adding("gone", 1)
	must(t, f.Add(changed.Subsystem(), gone.Subsystem()))
	first, second := changed.Post(f.Loop, 0, 10), gone.Post(f.Loop, 0, 10)
	must(t, door.Open(f.Loop).ReplaceGroup([]string{"changed", "gone"}, adding("changed", 2).Subsystem()))
	f.steps(1)
	if sum, err := first.Wait(t.Context()); sum != 12 || err != nil {
		t.Errorf("got %d and %v", sum, err)
	}
	_, err := second.Wait(t.Context())
	wantError(t, err, subsystems.ErrNoCommand)
}

func TestStatsFollowTheirSubsystems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		taking := func(name string, d time.Duration) subsystems.Subsystem {
			return action(name, func(*subsystems.Tick) { time.Sleep(d) })
		}
		must(t, f.Add(taking("a", 1), f.give().Subsystem(), taking("b", 2), taking("c", 3)))
		f.steps(1)
		must(t, door.Open(f.Loop).ReplaceGroup([]string{"a", "c"}, taking("x", 4), taking("y", 5), taking("c", 6)))
		f.steps(1)
		s := f.Stats()
		got := fmt.Sprint(s.Recent[0].Subsystems, s.Recent[1].Subsystems, s.Subsystems[3].Name, s.Subsystems[3].Total)
		if want := "[0s 0s 2ns 3ns] [4ns 5ns 2ns 6ns]c9ns"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestAddingSubsystemsOneByOneTakesLinearWork(t *testing.T) {
	w := newFixture(t).World()
	allocations := func(count int) float64 {
		return testing.AllocsPerRun(1, func() {
			loop := subsystems.NewLoop(w, subsystems.Options{})
			for i := range count {
				must(t, loop.Add(subsystems.Func(fmt.Sprint("s", i), nothing)))
			}
		})
	}
	if few, many := allocations(200), allocations(2000); many > 12*few {
		t.Errorf("200 allocate %v times, and 2,000 %v times", few, many)
	}
}
