package store_test

import (
	"fmt"
	"testing"

	"github.com/ecsql/ecsql/store"
)

// eventsOf returns a list that grows by each event of a table.
func eventsOf[T any](table store.Table[T]) *[]string {
	var events []string
	table.Observe(func(c store.Change[T]) {
		events = append(events, fmt.Sprint(c.Handle, " ", c.Kind, " ", c.Before, c.After))
	})
	return &events
}

// countEvents counts those of entities, and of all that a barge has.
func (y *yard) countEvents() *int {
	var count int
	y.Observe(func(store.Change[store.Entity]) { count++ })
	y.position.Observe(func(store.Change[store.Position]) { count++ })
	y.hull.Observe(func(store.Change[hull]) { count++ })
	y.drift.Observe(func(store.Change[drift]) { count++ })
	y.route.Observe(func(store.Change[route]) { count++ })
	return &count
}

func TestRemovingRaisesAnEventOnlyForWhatWasThere(t *testing.T) {
	y := newYard(t, 2)
	events := eventsOf(y.badge)
	y.commit(func(tx *store.Tx) { y.badge.Remove(tx, 1); y.badge.Remove(tx, 99); y.sql(tx, `DELETE FROM badge`) })
	y.prints("[]", *events)
	y.commit(func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"Tern"}) })
	y.commit(func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"Auk"}); y.badge.Remove(tx, 1) })
	y.equal(*events, []string{"1 added {} {Tern}", "1 removed {Tern} {}"})
}

func TestWritesThatChangeNothingRaiseNoEvent(t *testing.T) {
	y := newYard(t, 2)
	count := y.countEvents()
	y.commit(func(tx *store.Tx) {
		y.hull.Set(tx, 1, hull{3, 3})
		y.hull.Remove(tx, 1)
		y.hull.Set(tx, 1, hull{10, 10})
		store.Join2(y.drift.Mut(), y.route.Mut()).Each(tx, func(store.Handle, *drift, *route) {})
		y.sql(tx, `UPDATE position SET x = x`)
	})
	y.equal(*count, 0)
}

func TestSpawningAndDespawningInOneTickUsesUpTheHandleInSilence(t *testing.T) {
	y := savedYard(t, 1)
	count := y.countEvents()
	y.commit(func(tx *store.Tx) { tx.Despawn(tx.SpawnFrom("barge")) })
	y.equal(*count, 0)
	y.reopen()
	y.commit(func(tx *store.Tx) { y.prints("3", tx.Spawn()) })
}

func TestEventsComeAfterTheCommitInTheirOrder(t *testing.T) {
	y := newYard(t, 2)
	var log []string
	note := func(what string, kind store.ChangeKind, h store.Handle, version int64) {
		log = append(log, fmt.Sprint(what, " ", h, " ", kind))
		y.equal(version, y.Stats().Version)
	}
	y.hull.Observe(func(c store.Change[hull]) { note("hull", c.Kind, c.Handle, c.Version) })
	y.Observe(func(c store.Change[store.Entity]) {
		note(fmt.Sprint(c.Before.List("hull"), c.After.List("hull")), c.Kind, c.Handle, c.Version)
	})
	y.cannon.Observe(func(c store.Change[[]cannon]) { note(fmt.Sprint(c.Before, c.After), c.Kind, c.Handle, c.Version) })
	y.commit(func(tx *store.Tx) {
		tx.Despawn(1)
		y.cannon.Append(tx, tx.Spawn(), cannon{7, 2})
		y.prints("[]", log)
	})
	y.equal(log, []string{"[] [] 3 spawned", "[] [{7 2}] 3 added", "hull 1 removed", "[map[most:10 plates:10]] [] 1 despawned"})
}

func TestAnObserverMayUpdate(t *testing.T) {
	y := newYard(t, 1)
	var log []string
	y.hull.Observe(func(c store.Change[hull]) {
		if log = append(log, fmt.Sprint("first ", c.After.Plates)); c.After.Plates > 0 {
			y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{c.After.Plates - 1, 10}) })
		}
	})
	y.hull.Observe(func(c store.Change[hull]) { log = append(log, fmt.Sprint("second ", c.After.Plates)) })
	y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{2, 10}) })
	y.prints("[first 2 second 2 first 1 second 1 first 0 second 0]", log)
}

func TestAnObserverHearsOnlyBetweenObserveAndStop(t *testing.T) {
	y := newYard(t, 3)
	var (
		heard int
		stop  func()
		late  *[]string
	)
	stop = y.hull.Observe(func(store.Change[hull]) {
		heard, late = heard+1, eventsOf(y.position)
		stop()
		stop()
	})
	y.commit(func(tx *store.Tx) { y.sql(tx, `UPDATE hull SET plates = 1; UPDATE position SET y = 1`) })
	y.commit(func(tx *store.Tx) {
		y.sql(tx, `UPDATE hull SET plates = 2; UPDATE position SET y = 2 WHERE handle = 1`)
	})
	y.prints("1 [1 changed {1 1 0} {1 2 0}]", heard, *late)
}

func TestAnObserversPanicLeavesTheCommitAndLaterEvents(t *testing.T) {
	y := newYard(t, 1)
	stop := y.hull.Observe(func(store.Change[hull]) { panic("deaf") })
	events := eventsOf(y.hull)
	y.equal(panicOf(func() { y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{1, 10}) }) }), "deaf")
	stop()
	y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{2, 10}) })
	y.prints("[1 changed {1 10} {2 10}]", *events)
}

func TestAGoValueChangesWhenItIsReplaced(t *testing.T) {
	y := newYard(t, 1)
	events, stops := eventsOf(y.route), []string{"quay"}
	for _, list := range [][]string{stops, stops, {"quay"}} {
		y.commit(func(tx *store.Tx) { y.route.Set(tx, 1, route{3, list}) })
	}
	y.equal(*events, []string{"1 changed {3 []} {3 [quay]}", "1 changed {3 [quay]} {3 [quay]}"})
}
