package store_test

import (
	"math"
	"testing"

	"github.com/ecsql/ecsql/store"
)

func TestTheWidestJoinAndRunGiveEachTermItsOwnRows(t *testing.T) {
	y := newYard(t, 600)
	y.commit(func(tx *store.Tx) {
		for _, h := range []store.Handle{256, 257, 258, 500} {
			y.cannon.Append(tx, h, cannon{Port: int32(h)})
			y.rigging.Set(tx, h, rigging{})
		}
		elsewhere := store.Or(store.Only(256, 257), store.WithinRadius(500, 0, 0))
		var each, runs []any
		store.Join6(y.position, y.hull.Mut(), y.drift, y.route, y.cannon, y.rigging).Where(elsewhere).Each(tx,
			func(h store.Handle, p store.Position, armour *hull, d drift, r route, c store.Slice[cannon], _ rigging) {
				armour.Plates--
				each = append(each, h, p.X, armour.Plates, d.X, r.Steps, c.At(0).Port)
			})
		store.Runs6(tx, y.position, y.hull.Mut(), y.drift, y.route, y.cannon, y.rigging,
			func(hs []store.Handle, p store.Slice[store.Position], armour []hull, d store.Slice[drift], r store.Slice[route], c store.Slice[store.Slice[cannon]], _ store.Slice[rigging]) {
				for i, h := range hs {
					runs = append(runs, h, p.At(i).X, armour[i].Plates, d.At(i).X, r.At(i).Steps, c.At(i).At(0).Port)
				}
			}, elsewhere)
		y.prints("[256 256 9 1 3 256 257 257 9 1 3 257 500 500 9 1 3 500]", each)
		y.equal(runs, each)
	})
}

func TestALoopSkipsWhoLeftAndWhoCame(t *testing.T) {
	y := newYard(t, 6)
	y.commit(func(tx *store.Tx) {
		y.hull.Remove(tx, 6)
		var visited []store.Handle
		store.Join1(y.hull.Mut()).Where(store.Eq(y.drift, "x", 1)).Each(tx, func(h store.Handle, own *hull) {
			if visited = append(visited, h); h == 1 {
				tx.Despawn(2)
				y.hull.Remove(tx, 3)
				y.drift.Set(tx, 4, drift{})
				y.hull.Set(tx, 6, hull{})
				for range 1000 {
					tx.SpawnFrom("barge")
				}
			}
			own.Plates = 1
		})
		y.prints("[1 5] [1 5]", visited, matching(tx, store.Eq(y.hull, "plates", 1)))
	})
}

func TestARunCannotAddOrRemove(t *testing.T) {
	y := newYard(t, 2)
	inRun := func(write func(*store.Tx)) func(*store.Tx) {
		return func(tx *store.Tx) { store.Runs1(tx, y.drift.Mut(), func([]store.Handle, []drift) { write(tx) }) }
	}
	y.refuses(store.ErrMisuse, "inside a run", inRun(func(tx *store.Tx) { tx.Spawn() }))
	y.refuses(store.ErrMisuse, "inside a run", inRun(func(tx *store.Tx) { tx.Despawn(2) }))
	y.refuses(store.ErrMisuse, "inside a run", inRun(func(tx *store.Tx) { y.aim.Set(tx, 1, aim{}) }))
	y.refuses(store.ErrMisuse, "inside a run", inRun(func(tx *store.Tx) { y.sql(tx, `DELETE FROM hull`) }))
	y.commit(inRun(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{}) }))
}

func TestALoopGoesOnAfterAFailedTry(t *testing.T) {
	y := newYard(t, 600)
	y.commit(func(tx *store.Tx) {
		store.Join2(y.hull.Mut(), y.drift).Each(tx, func(h store.Handle, own *hull, d drift) {
			if own.Plates -= int(d.X); h%100 == 1 {
				y.fails(tx.Try(body(func(tx *store.Tx) {
					own.Plates = -1
					y.sql(tx, `UPDATE drift SET x = 5`)
				})), store.ErrBounds, "is -1")
			}
			own.Plates--
		})
	})
	y.read(func(tx *store.Tx) { y.equal(len(matching(tx, store.Eq(y.hull, "plates", 8))), 600) })
}

func TestATrySeesANaNWrittenThroughAPointerAfterAnInnerLoop(t *testing.T) {
	y := newYard(t, 1)
	drifts := store.Join1(y.drift.Mut())
	y.commit(func(tx *store.Tx) {
		drifts.Each(tx, func(_ store.Handle, d *drift) {
			y.fails(tx.Try(body(func(tx *store.Tx) {
				drifts.Each(tx, func(store.Handle, *drift) {})
				d.X = math.NaN()
			})), store.ErrValue, "drift.x is NaN")
		})
	})
}

func TestARefWrittenThroughAPointerGetsItsOnDeleteWhenTheLoopEnds(t *testing.T) {
	for _, inTry := range []bool{false, true} {
		y := newYard(t, 2)
		y.commit(func(tx *store.Tx) {
			y.towed.Set(tx, 1, towed{})
			store.Join1(y.towed.Mut()).Each(tx, func(_ store.Handle, own *towed) {
				tow := func(tx *store.Tx) { own.By = 2; tx.Despawn(2) }
				if inTry {
					y.must(tx.Try(body(tow)))
				} else {
					tow(tx)
				}
			})
			y.equal(tx.Len(), 0)
		})
	}
}

func TestAWriteThroughThePointerOfARemovedRowReachesNobody(t *testing.T) {
	y := newYard(t, 2)
	y.commit(func(tx *store.Tx) {
		store.Join1(y.position.Mut()).Where(store.Only(1)).Each(tx, func(h store.Handle, p *store.Position) {
			tx.Despawn(h)
			*p = store.Position{X: 6, Y: 6, Z: math.NaN()}
		})
	})
	y.commit(func(tx *store.Tx) {
		y.sql(tx, `INSERT INTO entity(x) VALUES (4)`)
		y.prints("{4 0 0}", valueIn(y.position.Get(tx, 3)))
	})
}
