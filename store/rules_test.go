package store_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/store"
)

func TestOnDeleteActsAtOnce(t *testing.T) {
	ways := map[string]func(*yard, *store.Tx){
		"Go":  func(_ *yard, tx *store.Tx) { tx.Despawn(1) },
		"SQL": func(y *yard, tx *store.Tx) { y.sql(tx, `DELETE FROM entity WHERE handle = 1`) },
	}
	for name, despawn := range ways {
		t.Run(name, func(t *testing.T) {
			y := savedYard(t, 5)
			y.commit(func(tx *store.Tx) {
				y.aim.Set(tx, 2, aim{1})
				y.escort.Set(tx, 2, escort{1})
				y.towed.Set(tx, 3, towed{1})
				y.cannon.Set(tx, 4, []cannon{{1, 1}, {2, 5}, {3, 3}})
			})
			released := func(tx *store.Tx) {
				y.prints("{0} true false", valueIn(y.aim.Get(tx, 2)), y.aim.Has(tx, 2), y.escort.Has(tx, 2))
				y.prints("[2 4 5] [{2 5}]", matching(tx, store.Condition{}), y.cannon.Get(tx, 4))
				var none bool
				y.must(tx.Get(&none, `SELECT at IS NULL FROM aim`))
				y.equal(none, true)
			}
			y.commit(func(tx *store.Tx) { despawn(y, tx); released(tx) })
			y.reopen()
			y.read(released)
		})
	}
}

func TestRestrictHoldsOnlyWhileTheRefDoes(t *testing.T) {
	y := savedYard(t, 4)
	y.commit(func(tx *store.Tx) { y.moored.Set(tx, 2, moored{1}); y.moored.Set(tx, 4, moored{3}) })
	y.refuses(store.ErrRef, "entity 2: moored.to refers to entity 1, which therefore cannot despawn", func(tx *store.Tx) { tx.Despawn(1) })
	y.commit(func(tx *store.Tx) { tx.Despawn(1); tx.Despawn(2) })
	y.commit(func(tx *store.Tx) { tx.Despawn(3); y.moored.Set(tx, 4, moored{}) })
}

func TestLongChainsAndCyclesGoAtOnce(t *testing.T) {
	const length = 100_000
	for name, closing := range map[string]store.Handle{"chain": 0, "cycle": length} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t, 0)
			y.commit(func(tx *store.Tx) {
				for h := range store.Handle(length) {
					y.towed.Set(tx, tx.Spawn(), towed{h})
				}
				y.towed.Set(tx, 1, towed{closing})
				tx.Spawn()
			})
			y.commit(func(tx *store.Tx) {
				tx.Despawn(max(1, closing/2))
				y.prints("1 0", tx.Len(), y.towed.Len(tx))
			})
		})
	}
}

func TestReferrers(t *testing.T) {
	y := newYard(t, 3)
	y.commit(func(tx *store.Tx) {
		y.aim.Set(tx, 2, aim{1})
		y.aim.Set(tx, 3, aim{})
		y.cannon.Set(tx, 3, []cannon{{1, 1}, {2, 1}})
		y.prints("[{2 aim at} {3 cannon target}] []", slices.Collect(tx.Referrers(1)), slices.Collect(tx.Referrers(0)))
	})
	y.commit(func(tx *store.Tx) {
		y.aim.Set(tx, 2, aim{3})
		y.prints("[{3 cannon target}] [{2 aim at}]", slices.Collect(tx.Referrers(1)), slices.Collect(tx.Referrers(3)))
	})
}

func TestEachRuleIsNamedAlikeFromGoAndSQL(t *testing.T) {
	y := savedYard(t, 3)
	y.commit(func(tx *store.Tx) {
		y.badge.Set(tx, 1, badge{"Tern"})
		y.tide.Set(tx, 1, tide{})
		y.rigging.Set(tx, 1, rigging{})
		tx.Despawn(3)
	})
	for _, c := range []struct {
		want    store.RuleError
		message string
		write   func(*store.Tx)
		sql     string
	}{
		{store.RuleError{Handle: 2, Component: "hull", Field: "plates", Rule: store.ErrBounds}, "entity 2: hull.plates is -3, below its min of 0",
			func(tx *store.Tx) { y.hull.Set(tx, 2, hull{-3, 10}) }, `UPDATE hull SET plates = -3 WHERE handle = 2`},
		{store.RuleError{Handle: 2, Component: "hull", Field: "plates", Rule: store.ErrBounds}, "entity 2: hull.plates is 10, above its max of 4 (most)",
			func(tx *store.Tx) { y.hull.Set(tx, 2, hull{10, 4}) }, `UPDATE hull SET most = 4 WHERE handle = 2`},
		{store.RuleError{Handle: 2, Component: "aim", Field: "at", Rule: store.ErrRef}, "entity 2: aim.at refers to entity 99, which is not alive",
			func(tx *store.Tx) { y.aim.Set(tx, 2, aim{99}) }, `INSERT INTO aim VALUES (2, 99)`},
		{store.RuleError{Handle: 2, Component: "aim", Field: "at", Rule: store.ErrRef}, "entity 2: aim.at refers to entity 3, which is not alive",
			func(tx *store.Tx) { y.aim.Set(tx, 2, aim{3}) }, `INSERT INTO aim VALUES (2, 3)`},
		{store.RuleError{Handle: 2, Component: "badge", Field: "word", Rule: store.ErrUnique}, "which must be unique, and entity 1 has that too",
			func(tx *store.Tx) { y.badge.Set(tx, 2, badge{"Tern"}) }, `INSERT INTO badge VALUES (2, 'Tern')`},
		{store.RuleError{Handle: 2, Component: "cannon", Field: "port", Rule: store.ErrUnique}, "entity 2: cannon.(port, target) is (7, 1)",
			func(tx *store.Tx) { y.cannon.Append(tx, 2, cannon{7, 1}, cannon{7, 1}) }, `INSERT INTO cannon(handle, port, target) VALUES (2, 7, 1), (2, 7, 1)`},
		{store.RuleError{Handle: 2, Component: "tide", Rule: store.ErrSingleton}, "entity 2: tide is a singleton, and entity 1 has it too",
			func(tx *store.Tx) { y.tide.Set(tx, 2, tide{}) }, `INSERT INTO tide(handle) VALUES (2)`},
		{store.RuleError{Handle: 1, Component: "rigging", Rule: store.ErrRequired}, "entity 1: rigging requires drift",
			func(tx *store.Tx) { y.drift.Remove(tx, 1) }, `DELETE FROM drift WHERE handle = 1`},
		{store.RuleError{Handle: 4, Component: "rigging", Rule: store.ErrRequired}, "entity 4: rigging requires drift",
			func(tx *store.Tx) { y.rigging.Set(tx, tx.Spawn(), rigging{}) }, `INSERT INTO entity DEFAULT VALUES; INSERT INTO rigging VALUES (4)`},
	} {
		for _, write := range []func(*store.Tx){c.write, func(tx *store.Tx) { y.sql(tx, c.sql) }} {
			y.refuses(c.want.Rule, c.message, write)
			y.commit(func(tx *store.Tx) {
				got, ok := errors.AsType[*store.RuleError](tx.Try(body(write)))
				if !ok {
					t.Fatalf("a Try of %s broke no rule", c.sql)
				}
				y.equal([]any{got.Handle, got.Component, got.Field, got.Rule}, []any{c.want.Handle, c.want.Component, c.want.Field, c.want.Rule})
			})
		}
	}
}

func TestValuesThatNoColumnHoldsAreRefused(t *testing.T) {
	y := newYard(t, 1)
	y.refuses(store.ErrValue, "entity 1: drift.y is NaN", func(tx *store.Tx) { y.drift.Set(tx, 1, drift{Y: math.NaN()}) })
	y.refuses(store.ErrValue, "entity 1: tide.height is", func(tx *store.Tx) { y.tide.Set(tx, 1, tide{float32(math.Inf(-1))}) })
	y.refuses(store.ErrValue, "entity 1: badge.word is", func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"\xff"}) })
	y.refuses(store.ErrValue, "entity 1: pennant.colour is", func(tx *store.Tx) { y.pennant.Set(tx, 1, pennant{2}) })
	y.refuses(store.ErrRef, "entity 1: aim.at refers to entity -1", func(tx *store.Tx) { y.aim.Set(tx, 1, aim{-1}) })
	y.commit(func(tx *store.Tx) { y.drift.Set(tx, 1, drift{math.MaxFloat64, math.MaxFloat64}) })
}

func TestCommitTurnsMinusZeroIntoZero(t *testing.T) {
	y := newYard(t, 1)
	events := eventsOf(y.drift)
	y.commit(func(tx *store.Tx) { y.drift.Set(tx, 1, drift{1, math.Copysign(0, -1)}) })
	y.read(func(tx *store.Tx) { y.prints("{1 0} []", valueIn(y.drift.Get(tx, 1)), *events) })
}

func TestRulesMayBeBrokenUntilTheCommit(t *testing.T) {
	y := savedYard(t, 2)
	y.commit(func(tx *store.Tx) { y.tide.Set(tx, 1, tide{}) })
	y.commit(func(tx *store.Tx) {
		y.tide.Set(tx, 2, tide{})
		y.aim.Set(tx, 1, aim{3})
		y.rigging.Set(tx, tx.Spawn(), rigging{})
		y.drift.Set(tx, 3, drift{})
		y.tide.Remove(tx, 1)
		y.cannon.Append(tx, 1, cannon{Port: 1}, cannon{Port: 1}) // As in SQL, none never clashes.
	})
}

func TestSwappedUniqueValuesAreSaved(t *testing.T) {
	y := savedYard(t, 2)
	badges := func(want string) {
		t.Helper()
		y.reopen()
		y.read(func(tx *store.Tx) { y.prints(want, valueIn(y.badge.Get(tx, 1)), valueIn(y.badge.Get(tx, 2))) })
	}
	y.commit(func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"Tern"}); y.badge.Set(tx, 2, badge{"Auk"}) })
	y.commit(func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"Auk"}); y.badge.Set(tx, 2, badge{"Tern"}) })
	badges("{Auk} {Tern}")
	y.commit(func(tx *store.Tx) { y.sql(tx, `UPDATE badge SET word = iif(word = 'Auk', 'Tern', 'Auk')`) })
	badges("{Tern} {Auk}")
}

func TestAPointerThatOutlivesItsBodyCannotSaveABrokenRule(t *testing.T) {
	y := savedYard(t, 3)
	y.refuses(store.ErrBounds, "hull.plates is -1", func(tx *store.Tx) {
		var last *hull
		store.Join1(y.hull.Mut()).Each(tx, func(_ store.Handle, own *hull) { last = own })
		last.Plates = -1
	})
	y.refuses(store.ErrBounds, "hull.plates is -2", func(tx *store.Tx) {
		var last []hull
		store.Runs1(tx, y.hull.Mut(), func(_ []store.Handle, run []hull) { last = run })
		last[0].Plates = -2
	})
	y.refuses(store.ErrBounds, "hull.plates is -3", func(tx *store.Tx) {
		var last *hull
		store.Join1(y.hull.Mut()).Each(tx, func(_ store.Handle, own *hull) { last = own })
		y.sql(tx, `UPDATE hull SET plates = plates`)
		last.Plates = -3
	})
	y.reopen()
}
