package store_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

func TestAPositionThatIsNotFiniteFailsTheTickByName(t *testing.T) {
	y := newYard(t, 3)
	questions := []func(*store.Tx){
		func(*store.Tx) {},
		func(tx *store.Tx) { y.prints("[]", slices.Collect(tx.Space(store.Condition{}).All())) },
		func(tx *store.Tx) { matching(tx, store.WithinRadius(0, 0, 9)) },
		func(tx *store.Tx) { y.sql(tx, `SELECT * FROM near(0, 0, 9)`) },
		func(tx *store.Tx) { y.sql(tx, `SELECT * FROM nearest(0, 0, 1)`) },
	}
	for words, at := range map[string]store.Position{"x is NaN": {X: math.NaN()}, "y is +Inf": {Y: math.Inf(1)}, "x is -Inf": {X: math.Inf(-1)}} {
		for _, ask := range questions {
			y.refuses(store.ErrValue, "entity 2: position."+words, func(tx *store.Tx) { y.position.Set(tx, 2, at); ask(tx) })
			y.refuses(store.ErrValue, "entity 2: position."+words, func(tx *store.Tx) {
				store.Join1(y.position.Mut()).Where(store.Only(2)).Each(tx, func(_ store.Handle, p *store.Position) { *p = at })
				ask(tx)
			})
			y.commit(func(tx *store.Tx) { y.prints("[1 2 3]", matching(tx, store.WithinRadius(0, 0, 9))) })
		}
	}
}

func TestTheTreeIsThatOfItsTransaction(t *testing.T) {
	y := newYard(t, 2)
	points := func(tx *store.Tx) []store.Point { return slices.Collect(tx.Space(store.Condition{}).All()) }
	y.read(func(old *store.Tx) {
		y.commit(func(tx *store.Tx) {
			store.Join1(y.position.Mut()).Where(store.Only(1)).Each(tx, func(_ store.Handle, p *store.Position) {
				p.Y = 5
				y.position.Set(tx, 2, store.Position{X: 7})
				y.prints("[{1 1 0} {2 7 0}]", points(tx))
			})
			y.prints("[{1 1 5} {2 7 0}]", points(tx))
		})
		y.commit(func(tx *store.Tx) { tx.Despawn(2) })
		y.read(func(tx *store.Tx) { y.prints("[{1 1 5}]", points(tx)) })
		y.prints("[{1 1 0} {2 2 0}]", points(old))
	})
}

func TestASearchPassesOverWhoLeftDuringIt(t *testing.T) {
	y := newYard(t, 4)
	y.commit(func(tx *store.Tx) {
		var found []store.Handle
		root := tx.Space(store.With(y.hull))
		for p := range root.Nearest(0, 0) {
			found = append(found, p.Handle)
			tx.Despawn(2)
			y.hull.Remove(tx, 3)
		}
		y.prints("[1 4] 2", found, root.Len())
	})
}

func TestACrowdOnOneSpotBesideExtremesIsFoundOnce(t *testing.T) {
	const crowd = 100_000
	y := newYard(t, 0)
	y.commit(func(tx *store.Tx) {
		for _, x := range append([]float64{1e300, -1e300, 1e-300}, make([]float64, crowd)...) {
			y.position.Set(tx, tx.Spawn(), store.Position{X: x})
		}
	})
	y.read(func(tx *store.Tx) {
		root := tx.Space(store.Condition{})
		y.equal(len(slices.Collect(root.InBox(spatial.Box{}))), crowd)
		y.equal(len(matching(tx, store.WithinRadius(0, 0, 1e300))), crowd+3)
		var nearest []store.Handle
		y.must(tx.Select(&nearest, `SELECT handle FROM nearest(1e-300, 0, 3)`))
		y.prints("[3 4 5]", nearest)
	})
}

func TestTheTreeSplitsAboveItsCapacity(t *testing.T) {
	y := openYard(t, store.Memory, store.Options{TreeCapacity: 3}, 3)
	y.commit(func(tx *store.Tx) {
		splits := func() bool { _, split := tx.Space(store.Condition{}).Children(); return split }
		before := splits()
		h := tx.SpawnFrom("barge")
		crowded := splits()
		tx.Despawn(h)
		y.prints("false true false", before, crowded, splits())
	})
}
