package store_test

import (
	"errors"
	"math"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type (
	tank struct {
		Level float32 `ecs:"min=0,max=Size,clamp"`
		Whole int32   `ecs:"min=-5,max=Size,clamp"`
		Size  float64 `ecs:"min=0,max=100,clamp"`
		Leaks int64   `ecs:"min=0"`
	}
	crate struct {
		Weight int64 `ecs:"max=9,clamp"`
	}
)

func TestClamping(t *testing.T) {
	w := openWorld(t, schema.Of[tank](), schema.Of[crate](schema.Multiple()))
	tanks, crates := store.MustBind[tank](w), store.MustBindList[crate](w)
	y := &yard{World: w, t: t}
	y.commit(func(tx *store.Tx) { tx.Spawn() })
	for given, want := range map[tank]tank{
		{Level: 1.05, Whole: 1, Size: 1}:                     {Level: 1, Whole: 1, Size: 1},
		{Level: -3, Whole: -9, Size: 2}:                      {Level: 0, Whole: -5, Size: 2},
		{Level: float32(math.Inf(1)), Whole: 500, Size: 1e9}: {Level: 100, Whole: 100, Size: 100},
		{Level: 3, Whole: 3, Size: 0.1}:                      {Level: math.Nextafter32(0.1, 0), Whole: 0, Size: 0.1},
		{Level: 3, Whole: 3, Size: -4}:                       {},
	} {
		y.commit(func(tx *store.Tx) { tanks.Set(tx, 1, given) })
		y.read(func(tx *store.Tx) { y.equal(valueIn(tanks.Get(tx, 1)), want) })
	}
	y.commit(func(tx *store.Tx) {
		y.must(tx.Try(body(func(tx *store.Tx) { tanks.Set(tx, 1, tank{Level: 60, Size: 50}) })))
		y.equal(valueIn(tanks.Get(tx, 1)), tank{Level: 50, Size: 50})
		y.sql(tx, "UPDATE tank SET size = 20")
		y.equal(valueIn(tanks.Get(tx, 1)), tank{Level: 50, Size: 20})
		door.Open(tx).Clamp()
		y.equal(valueIn(tanks.Get(tx, 1)), tank{Level: 20, Size: 20})
		store.Join1(tanks.Mut()).Each(tx, func(_ store.Handle, v *tank) { v.Level = 21 })
		crates.Set(tx, 1, []crate{{1}, {10}})
	})
	y.read(func(tx *store.Tx) { y.prints("{20 0 20 0} [{1} {9}]", valueIn(tanks.Get(tx, 1)), crates.Get(tx, 1)) })
	for given, rule := range map[tank]error{{Level: float32(math.NaN())}: store.ErrValue, {Leaks: -1}: store.ErrBounds} {
		if err := y.tick(func(tx *store.Tx) { tanks.Set(tx, 1, given) }); !errors.Is(err, rule) {
			t.Errorf("%v gave %v, want %v", given, err, rule)
		}
	}
}
