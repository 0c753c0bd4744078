package store_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

// applies compares the Added, Changed and Removed of a set's next delta.
func (y *yard) applies(set *store.EntitySet, want string) {
	y.t.Helper()
	delta, err := set.Apply()
	y.must(err)
	y.prints(want, delta.Added, delta.Changed, delta.Removed)
}

func TestASetReportsTheNetEffect(t *testing.T) {
	y := newYard(t, 4)
	set := store.NewEntitySet(y.World, store.With(y.drift), y.hull, y.badge)
	y.prints("0 false 0", set.Len(), set.Has(1), set.Counters().Version)
	y.applies(set, "[1 2 3 4] [] []")
	y.commit(func(tx *store.Tx) {
		tx.SpawnFrom("barge")
		tx.SpawnFrom("barge")
		y.sql(tx, `UPDATE hull SET plates = 5; UPDATE position SET y = 1`)
	})
	y.commit(func(tx *store.Tx) {
		tx.Despawn(5)
		y.hull.Set(tx, 6, hull{6, 10})
		tx.Despawn(1)
		y.drift.Remove(tx, 2)
		y.badge.Set(tx, 3, badge{"Tern"})
		y.hull.Set(tx, 4, hull{10, 10})
	})
	y.prints("{10 10}", valueIn(y.hull.In(set, 3)))
	y.applies(set, "[6] [{3 [hull badge]}] [{1 true} {2 false}]")
	y.prints("{10 10} {5 10} {6 10}", valueIn(y.hull.In(set, 1)), valueIn(y.hull.In(set, 3)), valueIn(y.hull.In(set, 6)))
	y.prints("[3 4 6] 3 false", slices.Sorted(set.All()), set.Len(), set.Has(2))
	y.equal(set.Counters(), y.Stats().Counters)
	y.applies(set, "[] [] []")
	_, remembered := y.hull.In(set, 1)
	y.equal(remembered, false)
}

func TestAnEntityThatChangesSidesIsInExactlyOneSet(t *testing.T) {
	y := newYard(t, 1)
	reds := store.NewEntitySet(y.World, store.Eq(y.pennant, "colour", red), y.pennant)
	blues := store.NewEntitySet(y.World, store.Eq(y.pennant, "colour", "blue"), y.pennant)
	y.commit(func(tx *store.Tx) { y.pennant.Set(tx, 1, pennant{red}) })
	y.applies(reds, "[1] [] []")
	y.applies(blues, "[] [] []")
	y.commit(func(tx *store.Tx) { y.sql(tx, `UPDATE pennant SET colour = 'blue'`) })
	y.applies(reds, "[] [] [{1 false}]")
	y.applies(blues, "[1] [] []")
	y.commit(func(tx *store.Tx) {
		store.Join1(y.pennant.Mut()).Each(tx, func(_ store.Handle, p *pennant) { p.Colour = red })
	})
	y.applies(reds, "[1] [] []")
	y.applies(blues, "[] [] [{1 false}]")
	y.prints("true false", reds.Has(1), blues.Has(1))
}

func TestANewConditionReportsOnlyTheDifference(t *testing.T) {
	y := newYard(t, 5)
	set := store.NewEntitySet(y.World, store.Within(spatial.Box{MinX: 1, MaxX: 3}))
	y.applies(set, "[1 2 3] [] []")
	set.SetCondition(store.WithinRadius(3, 0, 1))
	y.applies(set, "[4] [] [{1 false}]")
}

func TestASetWatchesOneEntityAndNotItsSlot(t *testing.T) {
	y := newYard(t, 2)
	set := store.NewEntitySet(y.World, store.Only(2), y.cannon)
	y.applies(set, "[2] [] []")
	y.commit(func(tx *store.Tx) { y.cannon.Append(tx, 1, cannon{Port: 1}); y.cannon.Append(tx, 2, cannon{Port: 2}) })
	y.applies(set, "[] [{2 [cannon]}] []")
	y.commit(func(tx *store.Tx) { tx.Despawn(2) })
	y.commit(func(tx *store.Tx) { y.cannon.Append(tx, tx.Spawn(), cannon{Port: 3}) })
	y.applies(set, "[] [] [{2 true}]")
	y.prints("[{2 0}] []", y.cannon.In(set, 2), y.cannon.In(set, 3))
}

func TestASetReportsAgainAfterAFailedTickOrTry(t *testing.T) {
	y := newYard(t, 1)
	set, gaveUp := store.NewEntitySet(y.World, store.Condition{}), errors.New("gave up")
	applyAndFail := func(tx *store.Tx) {
		tx.Spawn()
		y.prints("{[1] [] []}", set.ApplyIn(tx))
		tx.Fail(gaveUp)
	}
	y.refuses(gaveUp, "", applyAndFail)
	y.commit(func(tx *store.Tx) {
		y.fails(tx.Try(body(applyAndFail)), gaveUp, "")
		y.prints("{[1] [] []} {[] [] []}", set.ApplyIn(tx), set.ApplyIn(tx))
	})
	y.applies(set, "[] [] []")
}

func TestMisusedSets(t *testing.T) {
	y, other := newYard(t, 1), newYard(t, 1)
	apply := func(set *store.EntitySet) error { _, err := set.Apply(); return err }
	y.fails(apply(store.NewEntitySet(y.World, store.With(other.hull))), store.ErrMisuse, "another world")
	y.fails(apply(store.NewEntitySet(y.World, store.Condition{}, store.Table[hull]{})), store.ErrMisuse, "never bound")
	set := store.NewEntitySet(y.World, store.Condition{})
	other.refuses(store.ErrMisuse, "its own world", func(tx *store.Tx) { set.ApplyIn(tx) })
	y.applies(set, "[1] [] []")
	set.SetCondition(store.Eq(y.hull, "plates", "many"))
	y.fails(apply(set), store.ErrValue, "hull.plates")
	y.equal(set.Has(1), true)
	set.Close()
	set.Close()
	y.fails(apply(set), store.ErrMisuse, "after its Close")
	y.must(y.Close())
	y.fails(apply(store.NewEntitySet(y.World, store.Condition{})), store.ErrClosed, "")
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestASetThatNobodyPollsHoldsOneVersion(t *testing.T) {
	const barges, version = 40_000, 40_000 * 24 // the bytes that a tick replaces
	y := newYard(t, barges)
	run := func(ticks int) {
		for range ticks {
			y.commit(func(tx *store.Tx) {
				store.Join1(y.position.Mut()).Each(tx, func(_ store.Handle, p *store.Position) { p.Y++ })
			})
		}
	}
	run(5)
	set := store.NewEntitySet(y.World, store.Only(7), y.position)
	y.applies(set, "[7] [] []")
	before := liveHeap()
	run(100)
	if grown := liveHeap() - before; grown > version*3/2 {
		t.Errorf("100 ticks beside an idle set kept %d bytes, and a version has %d", grown, version)
	}
	y.prints("{7 5 0}", valueIn(y.position.In(set, 7)))
	y.applies(set, "[] [{7 [position]}] []")
}
