package subsystems_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// owned returns a fixture in which "keeper" owns hull and aim, and entity 1 has a position and aims at 2.
func owned(t *testing.T) *fixture {
	f := newFixture(t)
	f.update(func(tx *store.Tx) { f.aim.Set(tx, 1, Aim{2}); f.position.Set(tx, 1, store.Position{}) })
	must(t, f.Add(subsystems.SQL("keeper", "/* Mends hulls.\n-- owns: position\n*/ SELECT '\n-- owns: position';\r\n"+
		"-- Owns: note , Hull\r\nUPDATE hull SET plates = plates + 1 --owns:aim")))
	return f
}

func TestOnlyTheOwnerWrites(t *testing.T) {
	var f *fixture
	for _, thief := range []subsystems.Subsystem{
		action("thief", func(t *subsystems.Tick) { f.hull.Set(t.Tx, 1, Hull{}) }),
		action("thief", func(t *subsystems.Tick) { f.hull.Remove(t.Tx, 1) }),
		action("thief", func(t *subsystems.Tick) { t.Entity(1).Set("hull", nil) }),
		action("thief", func(t *subsystems.Tick) { store.Join1(f.hull.Mut()).Each(t.Tx, func(store.Handle, *Hull) {}) }),
		action("thief", func(t *subsystems.Tick) { store.Runs1(t.Tx, f.hull.Mut(), func([]store.Handle, []Hull) {}) }),
		action("thief", func(t *subsystems.Tick) {
			store.Join1(f.hull.Mut()).EachParallel(t.Tx, func(*store.Tx, store.Handle, *Hull) {})
		}),
		action("thief", func(t *subsystems.Tick) {
			_ = t.Try(func(tx *store.Tx) error { f.hull.Set(tx, 1, Hull{}); return nil })
			f.hull.Set(t.Tx, 1, Hull{})
		}),
		subsystems.Func("thief", subsystems.NewWorker(store.Condition{}, 0, func(g *subsystems.Group, _ *int) error {
			f.hull.Set(g.Tx, 1, Hull{})
			return nil
		}).Run),
		subsystems.SQL("thief", `UPDATE hull SET plates = 0`),
		subsystems.SQL("thief", `DELETE FROM hull`),
		subsystems.Setup(func(*store.World) (subsystems.Subsystem, error) {
			// A handler is exempt only for its own component.
			f.do("sender", func(t *subsystems.Tick) { subsystems.Send(t.Tx, 1, Hit{}) })
			return subsystems.Handler("thief", f.aim, func(t *subsystems.Tick, h store.Handle, _ Hit) error {
				f.hull.Set(t.Tx, h, Hull{})
				return nil
			}), nil
		}),
	} {
		f = owned(t)
		must(t, f.Add(thief))
		wantError(t, f.Step(), subsystems.ErrOwned, `tick 1: subsystem "thief": `, `cannot write hull, which subsystem "keeper" owns`)
	}
}

func TestWhatIsExemptFromOwnership(t *testing.T) {
	f := owned(t)
	must(t, f.Add(
		f.armour(),
		action("builder", func(t *subsystems.Tick) {
			f.hull.Set(t.Tx, t.Spawn(), Hull{5})
			f.position.Set(t.Tx, 1, store.Position{X: 1}) // A string and a block comment claim nothing.
			subsystems.Send(t.Tx, 1, Hit{4})
		}),
		subsystems.SQL("yard", `INSERT INTO entity(x) VALUES (0); INSERT INTO hull VALUES (last_insert_rowid(), 6); DELETE FROM entity WHERE handle = 2`),
	))
	must(t, f.Step())
	f.view(func(tx *store.Tx) {
		if aim, _ := f.aim.Get(tx, 1); aim.Target != 0 || f.plates(1) != 7 || f.plates(3) != 5 || f.plates(4) != 6 {
			t.Errorf("got %v, and %d, %d and %d plates", aim, f.plates(1), f.plates(3), f.plates(4))
		}
	})
	if shared := f.SharedComponents(); len(shared) > 0 {
		t.Errorf("exempt writes are listed: %v", shared)
	}
}

func TestSharedComponents(t *testing.T) {
	f := newFixture(t)
	f.do("rare", func(t *subsystems.Tick) {
		if f.note.Set(t.Tx, 1, Note{}); t.Number == 2 {
			f.hull.Set(t.Tx, 1, Hull{})
		}
	})
	must(t, f.Add(subsystems.SQL("mend", `UPDATE hull SET plates = plates + 1`), subsystems.SQL("count", `SELECT count(*) FROM hull`)))
	for _, want := range []map[string][]string{{}, {"hull": {"rare", "mend"}}, {"hull": {"rare", "mend"}}} {
		if must(t, f.Step()); !maps.EqualFunc(f.SharedComponents(), want, slices.Equal) {
			t.Errorf("got %v, want %v", f.SharedComponents(), want)
		}
	}
}
