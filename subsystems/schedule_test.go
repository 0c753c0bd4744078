package subsystems_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func (f *fixture) steps(n int) {
	f.t.Helper()
	for range n {
		must(f.t, f.Step())
	}
}

func TestEveryStretchesTheStepOfItsSubsystemAlone(t *testing.T) {
	const grow = "UPDATE hull SET plates = plates + 400 * :dt WHERE handle = 1"
	for _, slow := range []subsystems.Subsystem{
		subsystems.SQL("slow", grow).Every(3),
		subsystems.SQL("slow", "-- ecsql:every 3\n"+grow),
		subsystems.SQL("slow", "\ufeff--ECSQL: Every\u00a03 -- not often\r\n"+grow),
		subsystems.SQL("slow", grow+"; -- ecsql:every: 3;"),
		subsystems.SQL("slow", "-- ecsql:every 2\n"+grow).Every(3),
	} {
		f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{Rate: 4})
		var seen []string
		must(t, f.Add(
			subsystems.SQL("before", "UPDATE hull SET plates = plates + 4 * :dt WHERE handle = 2"),
			slow,
			subsystems.SQL("after", "UPDATE hull SET plates = plates + 4 * :dt WHERE handle = 2"),
			action("look", func(t *subsystems.Tick) { seen = append(seen, fmt.Sprint(t.Number, t.DT)) }).Every(2),
		))
		f.steps(7)
		if f.plates(1) != 610 || f.plates(2) != 24 || !slices.Equal(seen, []string{"2 0.5", "4 0.5", "6 0.5"}) {
			t.Errorf("got %d and %d plates, and %q", f.plates(1), f.plates(2), seen)
		}
	}
}

func TestWhenIsAskedAtTheSubsystemsTurn(t *testing.T) {
	const grow = "UPDATE hull SET plates = plates + 1 WHERE handle = 1"
	var f *fixture
	even := func(t *subsystems.Tick) bool { hull, _ := f.hull.Get(t.Tx, 2); return hull.Plates%2 == 0 }
	for want, s := range map[int64]subsystems.Subsystem{
		13: subsystems.SQL("grow", grow).When(even),
		12: subsystems.SQL("grow", "-- ecsql:when (SELECT plates FROM hull WHERE handle = 2) > 14 -- late\r\n"+grow),
		11: subsystems.SQL("grow", "-- ecsql:when :tick > 1\n-- ecsql:when :tick < 4 AND '--' <> ';';\n"+grow).When(even),
		10: subsystems.SQL("grow", "-- ecsql:when SELECT charge FROM shield\n"+grow),
		16: subsystems.SQL("grow", "-- ecsql: a game of hulls\n/* -- ecsql:when 0 */ SELECT '-- ecsql:when 0';\n-- when: never\n"+grow),
	} {
		f = newFixture(t)
		must(t, f.Add(subsystems.SQL("count", "UPDATE hull SET plates = plates + 1 WHERE handle = 2"), s))
		f.steps(6)
		if f.plates(1) != want {
			t.Errorf("got %d plates, want %d", f.plates(1), want)
		}
	}
}

func TestABadScheduleIsRefusedWithItsPlace(t *testing.T) {
	f := newFixture(t)
	file := func(text string) subsystems.Subsystem { return subsystems.SQLFile("s", "s.sql", "SELECT 1;\n"+text) }
	for want, s := range map[string]subsystems.Subsystem{
		`s.sql:2:2: ecsql:every needs a whole number of ticks, 1 or more, and not "0"`: file(" -- ecsql:every 0"),
		`and not "2 seconds"`:                      file("-- ecsql:every 2 seconds"),
		"s.sql:3:1: ecsql:every is given twice":    file("-- ecsql:every 2\n-- ecsql:every 3"),
		`did you mean "isolated"?`:                 file("-- ecsql:isolate"),
		`takes nothing after it, but has "false"`:  file("-- ecsql:isolated false"),
		"s.sql:2:1: ecsql:when needs one whole":    file("-- ecsql:when"),
		"when needs one whole expression":          file("-- ecsql:when 1); DELETE FROM hull; SELECT (1"),
		"s.sql:2:19: no such column: plats":        file("-- ecsql:when 1 + plats"),
		"random":                                   file("-- ecsql:when random() > 0"),
		"Every(0)":                                 file("").Every(0),
		"When has no function":                     file("").When(nil),
		`subsystem "armour": Every is for`:         f.armour().Every(2),
		`subsystem "give": Isolated is for`:        f.give().Durable().Isolated(),
		`subsystem "give": a command cannot own a`: f.give().Subsystem().Owns(f.hull),
	} {
		wantError(t, subsystems.NewLoop(f.World(), subsystems.Options{}).Add(s), nil, want)
	}
	must(t, f.Add(file("-- ecsql:when json('{')")))
	wantError(t, f.Step(), nil, `tick 1: subsystem "s": s.sql:2:15: malformed JSON`)
}

func TestAnIsolatedFailureUndoesItsSubsystemAlone(t *testing.T) {
	var f *fixture
	spoil := func(t *subsystems.Tick) {
		f.hull.Set(t.Tx, t.Spawn(), Hull{1})
		subsystems.Emit(t.Tx, Hit{})
		subsystems.Send(t.Tx, 2, Hit{1})
		subsystems.Send(t.Tx, 99, Hit{1})
	}
	for want, s := range map[string]subsystems.Subsystem{
		"below its min": subsystems.SQL("weak", "-- ecsql:isolated\nUPDATE hull SET plates = -1"),
		"boom":          action("weak", func(t *subsystems.Tick) { spoil(t); t.Fail(errBoom) }).Isolated(),
		"panic: boom":   action("weak", func(t *subsystems.Tick) { spoil(t); panic(errBoom) }).Every(1).Isolated(),
		"is -91":        action("weak", func(t *subsystems.Tick) { spoil(t); subsystems.Send(t.Tx, 2, Hit{100}) }).Isolated(),
	} {
		f = newFixture(t)
		heard := 0
		must(t, f.Add(f.armour(), subsystems.SQL("before", "UPDATE hull SET plates = plates + 1 WHERE handle = 1"), s,
			action("after", func(t *subsystems.Tick) {
				heard += len(slices.Collect(subsystems.Events[Hit](t.Tx)))
				subsystems.Send(t.Tx, 1, Hit{-1})
			})))
		f.steps(3)
		stats := f.Stats()
		weak := stats.Subsystems[2]
		wantError(t, weak.LastFailure, nil, want)
		if f.plates(1) != 16 || f.plates(2) != 10 || heard != 0 || stats.NextHandle != 3 || stats.DroppedRequests != 0 {
			t.Errorf("%s: %d and %d plates, %d events, %+v", want, f.plates(1), f.plates(2), heard, stats)
		}
		if weak.Failures != 3 || weak.LastFailedTick != 3 || stats.IsolatedFailures != 3 || stats.Failed != 0 {
			t.Errorf("%s: %+v", want, stats)
		}
	}
}

func TestAnInterruptionFailsTheTickOfAnIsolatedSubsystem(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	must(t, f.Add(action("cancel", func(*subsystems.Tick) { cancel() }),
		subsystems.SQL("endless", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n").Isolated()))
	wantError(t, f.StepContext(ctx), context.Canceled, `subsystem "endless"`)
}

func TestFailuresAreLoggedButNotInEveryTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		f := openFixture(t, store.Memory, store.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, subsystems.Options{})
		must(t, f.Add(subsystems.Func("weak", func(*subsystems.Tick) error { return errBoom }).Isolated()))
		f.Submit(func(*subsystems.Tick) error { panic("oops") })
		for range 12 {
			f.steps(1)
			time.Sleep(time.Second)
		}
		must(t, f.Add(subsystems.Func("bomb", func(*subsystems.Tick) error { return errBoom })))
		wantError(t, f.Step(), errBoom)
		wantError(t, f.Step(), errBoom)

		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		want := []string{
			`level=ERROR msg="command panicked" tick=1 failures=1 error="panic: oops`,
			`level=WARN msg="isolated subsystem failed" tick=1 subsystem=weak failures=1 error=boom`,
			`tick=11 subsystem=weak failures=10`,
			`level=ERROR msg="tick failed" tick=13 failures=1 error="tick 13: subsystem \"bomb\": boom`,
		}
		if !slices.EqualFunc(lines, want, strings.Contains) || !strings.Contains(lines[0], "schedule_test.go") {
			t.Errorf("the log is\n%s", &log)
		}
	})
}

func TestTheNextSubsystemSeesClampedValues(t *testing.T) {
	f := newFixture(t)
	larder := store.MustBind[Larder](f.World())
	f.update(func(tx *store.Tx) { larder.Set(tx, 1, Larder{0.75}) })
	var seen []float64
	look := func(t *subsystems.Tick) {
		l, _ := larder.Get(t.Tx, 1)
		seen = append(seen, l.Food)
	}
	must(t, f.Add(
		subsystems.SQL("harvest", "UPDATE larder SET food = food + 0.3"),
		action("raid", func(t *subsystems.Tick) {
			look(t)
			larder.Set(t.Tx, 1, Larder{7})
			subsystems.Send(t.Tx, 1, Hit{})
		}),
		subsystems.Handler("loss", larder, func(t *subsystems.Tick, h store.Handle, _ Hit) error {
			look(t)
			larder.Set(t.Tx, h, Larder{-2})
			return nil
		}),
		action("look", look),
	))
	f.steps(1)
	if want := []float64{1, 1, 0}; !slices.Equal(seen, want) {
		t.Errorf("got %v, want %v", seen, want)
	}
}

func TestTicksPlayAsTheyDidAfterARewind(t *testing.T) {
	f := openScheduled(t, store.Memory)
	dice := subsystems.NewCommand("dice", func(t *subsystems.Tick, by store.Handle, _ struct{}) (struct{}, error) {
		f.hull.Set(t.Tx, by, Hull{t.Rand().Int64N(1000)})
		return struct{}{}, nil
	})
	must(t, f.Add(dice.Subsystem(), f.give().Durable()))
	f.steps(10)
	past := f.World().Snapshot()
	defer past.Close()
	play := func() string {
		dice.Post(f.Loop, 2, struct{}{})
		f.steps(30)
		return f.digest()
	}
	first := play()
	stale := f.PostInEpoch(f.World().Epoch(), "dice", 1, nil)
	must(t, f.World().Rewind(past))
	if play() != first {
		t.Error("the digests differ")
	}
	_, err := stale.Wait(t.Context())
	wantError(t, err, subsystems.ErrEpoch)
	if s := f.Stats(); s.Ticks != 70 || s.Tick != 40 || s.Recent[39].Number != 40 || s.Recent[40].Number != 11 {
		t.Errorf("%d ticks led to tick %d, by way of %v", s.Ticks, s.Tick, s.Recent)
	}

	f.Post("give", 1, []byte(`{"to": 2}`))
	f.steps(1)
	wantError(t, f.World().Rewind(past), store.ErrRewind)
}

func TestStatsNameTheSQLThatIsNotCompiled(t *testing.T) {
	f := newFixture(t)
	must(t, f.Add(
		subsystems.SQL("plain", "UPDATE hull SET plates = plates + 1"),
		subsystems.SQLFile("fancy", "fancy.sql", "\nSELECT row_number() OVER () FROM hull"),
	))
	if got := f.Stats().Interpreted; len(got) != 1 || got[0].Name != "fancy.sql" || got[0].Line != 2 {
		t.Errorf("got %v", got)
	}
}
