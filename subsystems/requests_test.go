package subsystems_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestRequestsAreServedInOrderBetweenTheSenderAndTheNext(t *testing.T) {
	f, log := newFixture(t), []string{}
	f.update(func(tx *store.Tx) { f.shield.Set(tx, 2, Shield{}) })
	record := func(words ...any) error { log = append(log, strings.TrimSpace(fmt.Sprintln(words...))); return nil }
	must(t, f.Add(
		subsystems.Handler("shield", f.shield, func(_ *subsystems.Tick, h store.Handle, hit Hit) error { return record("shield", h, hit.Force) }),
		subsystems.Func("sender", func(t *subsystems.Tick) error {
			subsystems.Send(t.Tx, 2, Hit{1})
			subsystems.Send(t.Tx, 1, Note{"a"})
			subsystems.Send(t.Tx, 1, Hit{2})
			return record("sent")
		}),
		subsystems.Func("next", func(*subsystems.Tick) error { return record("next") }),
		subsystems.Handler("hull", f.hull, func(t *subsystems.Tick, h store.Handle, hit Hit) error {
			subsystems.Send(t.Tx, h, Note{"echo"})
			return record("hull", h, hit.Force)
		}),
		subsystems.Handler("reader", f.hull, func(_ *subsystems.Tick, h store.Handle, n Note) error { return record("note", h, n.Text) }),
	))
	want := []string{"sent", "shield 2 1", "hull 2 1", "note 1 a", "hull 1 2", "note 2 echo", "note 1 echo", "next"}
	for range 2 {
		log = nil
		if must(t, f.Step()); !slices.Equal(log, want) {
			t.Errorf("got %q, want %q", log, want)
		}
	}
}

func TestARequestThatNobodyCanTakeIsDroppedAndCounted(t *testing.T) {
	f, served := newFixture(t), 0
	must(t, f.Add(subsystems.Handler("sink", f.hull, func(t *subsystems.Tick, h store.Handle, _ Hit) error {
		served++
		t.Despawn(h)
		return nil
	})))
	f.do("sender", func(t *subsystems.Tick) {
		for _, h := range []store.Handle{1, 1, 0, 99, t.Spawn()} {
			subsystems.Send(t.Tx, h, Hit{})
		}
	})
	if must(t, f.Step()); served != 1 || f.Stats().DroppedRequests != 4 {
		t.Errorf("%d were served and %d dropped, want 1 and 4", served, f.Stats().DroppedRequests)
	}
}

func TestAChainOfRequestsMustEnd(t *testing.T) {
	chain := func(length int64, branches int) error {
		f := openFixture(t, store.Memory, store.Options{}, subsystems.Options{MaxChain: 1000})
		f.do("spark", func(t *subsystems.Tick) { subsystems.Send(t.Tx, 1, Hit{length}) })
		must(t, f.Add(subsystems.Handler("echo", f.hull, func(t *subsystems.Tick, h store.Handle, hit Hit) error {
			for i := 0; i < branches && hit.Force != 0; i++ {
				subsystems.Send(t.Tx, h, Hit{hit.Force - 1})
			}
			return nil
		})))
		if err := f.Step(); err != nil {
			return err
		}
		return f.Step() // Each tick has the whole allowance.
	}
	must(t, chain(1000, 1))
	for _, err := range []error{chain(1001, 1), chain(-1, 1), chain(-1, 2)} {
		wantError(t, err, subsystems.ErrEndlessChain, `subsystem "echo"`, "subsystems_test.Hit", "MaxChain")
	}
}

func TestEventsReachLaterSubsystemsOfTheSameTickOnly(t *testing.T) {
	f, heard := newFixture(t), map[string][]int{}
	listen := func(name string) {
		f.do(name, func(t *subsystems.Tick) { heard[name] = slices.Collect(subsystems.Events[int](t.Tx)) })
	}
	listen("before")
	f.do("emit", func(t *subsystems.Tick) {
		subsystems.Emit(t.Tx, int(t.Number))
		subsystems.Emit(t.Tx, "of another type")
		for n := range subsystems.Events[int](t.Tx) {
			subsystems.Emit(t.Tx, 10*n)
		}
	})
	listen("after")
	listen("last")
	must(t, f.Step())
	must(t, f.Step())
	if want := (map[string][]int{"before": nil, "after": {2, 20}, "last": {2, 20}}); !maps.EqualFunc(heard, want, slices.Equal) {
		t.Errorf("got %v, want %v", heard, want)
	}
}

func TestAFailedTryOrTickDropsItsOwnEventsAndRequests(t *testing.T) {
	f, fail, heard := newFixture(t), true, []Hit{}
	both := func(tx *store.Tx, force int64) {
		subsystems.Send(tx, 1, Hit{-force})
		subsystems.Emit(tx, Hit{force})
	}
	must(t, f.Add(f.armour(), subsystems.Func("sender", func(tick *subsystems.Tick) error {
		both(tick.Tx, 100)
		err := tick.Try(func(tx *store.Tx) error {
			both(tx, 1)
			must(t, tx.Try(func(tx *store.Tx) error { both(tx, 2); return nil }))
			return errBoom
		})
		wantError(t, err, errBoom)
		must(t, tick.Try(func(tx *store.Tx) error { both(tx, 200); return nil }))
		if fail {
			return errBoom
		}
		return nil
	})))
	f.do("listen", func(t *subsystems.Tick) { heard = slices.Collect(subsystems.Events[Hit](t.Tx)) })
	wantError(t, f.Step(), errBoom)
	fail = false
	if must(t, f.Step()); f.plates(1) != 310 || !slices.Equal(heard, []Hit{{100}, {200}}) {
		t.Errorf("got %d plates and the events %v", f.plates(1), heard)
	}
}

func TestFaultsOfRequests(t *testing.T) {
	f := newFixture(t)
	var kept *subsystems.Tick
	var act func(*subsystems.Tick)
	must(t, f.Add(action("sender", func(t *subsystems.Tick) { act(t) }),
		subsystems.Handler("armour", f.hull, func(*subsystems.Tick, store.Handle, Hit) error { return errBoom })))
	send := func(tx *store.Tx) error { subsystems.Send(tx, 1, Hit{}); return nil }
	emit := func(tx *store.Tx) error { subsystems.Emit(tx, Hit{}); return nil }

	act = func(t *subsystems.Tick) { kept, _ = t, send(t.Tx) }
	wantError(t, f.Step(), errBoom, `tick 1: subsystem "armour": boom`)
	act = func(t *subsystems.Tick) { subsystems.Send(t.Tx, 1, &Hit{}) }
	wantError(t, f.Step(), subsystems.ErrNoHandler, `subsystem "sender"`, "*subsystems_test.Hit")
	for _, call := range []func(*store.Tx) error{send, emit} {
		wantError(t, f.World().Update(call), store.ErrMisuse, "only in a tick")
		act = func(t *subsystems.Tick) { t.Fail(f.World().ViewContext(t.Context(), call)) }
		wantError(t, f.Step(), store.ErrMisuse, "only in a tick")
		act = func(t *subsystems.Tick) {
			store.Join1(f.hull).EachParallel(t.Tx, func(*store.Tx, store.Handle, Hull) { _ = call(t.Tx) })
		}
		wantError(t, f.Step(), store.ErrMisuse, "outer Tx")
	}
	act = func(*subsystems.Tick) { _ = send(kept.Tx) }
	must(t, f.Step())
	wantError(t, kept.Err(), nil)
}
