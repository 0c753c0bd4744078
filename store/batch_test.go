package store_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestBatchesDoWhatSingleWritesDo(t *testing.T) {
	single, batched := newYard(t, 700), newYard(t, 700)
	var holes []store.Handle
	for h := store.Handle(3); h < 700; h += 3 {
		holes = append(holes, h, h, 9999)
	}
	aims := func(handles []store.Handle) []aim {
		values := make([]aim, len(handles))
		for i := range values {
			values[i] = aim{handles[(i+1)%len(handles)]}
		}
		return values
	}
	single.commit(func(tx *store.Tx) {
		single.towed.Set(tx, 1, towed{3})
		for _, h := range holes {
			tx.Despawn(h)
		}
	})
	single.commit(func(tx *store.Tx) {
		var handles []store.Handle
		for range 600 {
			handles = append(handles, tx.SpawnFrom("barge"))
		}
		for i, value := range aims(handles) {
			single.aim.Set(tx, handles[i], value)
		}
	})
	batched.commit(func(tx *store.Tx) {
		batched.towed.Set(tx, 1, towed{3})
		tx.DespawnMany(holes)
	})
	batched.commit(func(tx *store.Tx) {
		handles := tx.SpawnMany(600, "barge")
		batched.aim.SetMany(tx, handles, aims(handles))
		batched.equal(slices.Collect(tx.Entities(store.Eq(batched.aim, "at", 702))), []store.Handle{701})
	})
	batched.equal(batched.dump(), single.dump())
	batched.equal(batched.order(), single.order())
}

func (y *yard) order() (handles []store.Handle) {
	y.read(func(tx *store.Tx) { handles = slices.Collect(tx.Entities(store.Condition{})) })
	return handles
}

func TestABadBatchIsRefused(t *testing.T) {
	y := newYard(t, 2)
	y.refuses(store.ErrMisuse, "2 handles and 1 values", func(tx *store.Tx) { y.hull.SetMany(tx, []store.Handle{1, 2}, []hull{{}}) })
	y.refuses(store.ErrNoEntity, "entity 3", func(tx *store.Tx) { y.hull.SetMany(tx, []store.Handle{2, 3}, []hull{{}, {}}) })
	y.refuses(store.ErrBounds, "entity 2", func(tx *store.Tx) { y.hull.SetMany(tx, []store.Handle{1, 2}, []hull{{}, {Plates: 1}}) })
	y.refuses(store.ErrMisuse, "-1", func(tx *store.Tx) { tx.SpawnMany(-1, "") })
	y.refuses(store.ErrValue, "at most", func(tx *store.Tx) { tx.SpawnMany(1<<26, "") })
	y.refuses(schema.ErrUnknown, "raft", func(tx *store.Tx) { tx.SpawnMany(1, "raft") })
}

func TestAnOptionalTermLeavesNobodyOut(t *testing.T) {
	y := newYard(t, 600)
	y.commit(func(tx *store.Tx) { y.pennant.Set(tx, 300, pennant{blue}) })
	y.commit(func(tx *store.Tx) {
		visits, flags := 0, map[store.Handle]colour{}
		store.Join2(y.hull, y.pennant.Optional()).Each(tx, func(h store.Handle, _ hull, p store.Maybe[pennant]) {
			visits++
			if value, ok := p.Get(); ok {
				flags[h] = value.Colour
			}
			if h == 1 {
				y.pennant.Set(tx, 2, pennant{red})
			}
		})
		y.prints("600 map[2:0 300:1]", visits, flags)
		store.Join2(y.hull, y.pennant.Mut().Optional()).Each(tx, func(_ store.Handle, _ hull, p *pennant) {
			if p != nil {
				p.Colour = 1 - p.Colour
			}
		})
		y.prints("[2] 2", matching(tx, store.Eq(y.pennant, "colour", blue)), y.pennant.Len(tx))
	})
}

func TestEditOneAndModified(t *testing.T) {
	y := newYard(t, 3)
	y.commit(func(tx *store.Tx) {
		y.prints("0 {0} false", fromOne(y.tide.One(tx))...)
		y.tide.Set(tx, 2, tide{1.5})
		y.prints("2 {1.5} true", fromOne(y.tide.One(tx))...)
		y.prints("true false", y.hull.Edit(tx, 3, func(h *hull) { h.Plates-- }), y.badge.Edit(tx, 3, func(*badge) { t.Error("it has no badge") }))
		y.hull.Edit(tx, 1, func(*hull) {})
		born := tx.SpawnFrom("barge")
		y.equal(matching(tx, store.Modified(y.hull)), []store.Handle{3, born})
		y.equal(valueIn(y.hull.Get(tx, 3)), hull{9, 10})
	})
	y.commit(func(tx *store.Tx) { y.equal(len(matching(tx, store.Modified(y.hull))), 0) })
	y.read(func(tx *store.Tx) { y.equal(len(matching(tx, store.Modified(y.hull))), 0) })
}

func fromOne(h store.Handle, value tide, ok bool) []any { return []any{h, value, ok} }

func TestCompactGroupsEntitiesAndChangesNothingElse(t *testing.T) {
	y := savedYard(t, 12)
	y.commit(func(tx *store.Tx) {
		for _, h := range []store.Handle{4, 8, 12} {
			y.aim.Set(tx, h, aim{h - 1})
			y.badge.Set(tx, h, badge{strings.Repeat("x", int(h))})
		}
		y.aim.Set(tx, 2, aim{1})
		tx.Despawn(5)
	})
	var before string
	y.read(func(tx *store.Tx) { before = entitiesOf(tx) })
	y.Observe(func(c store.Change[store.Entity]) { t.Errorf("entity %d has %s", c.Handle, c.Kind) })
	y.aim.Observe(func(c store.Change[aim]) { t.Errorf("the aim of %d was %s", c.Handle, c.Kind) })
	y.must(y.Compact())
	for range 2 {
		y.prints("[4 8 12 2 1 3 6 7 9 10 11]", y.order())
		y.read(func(tx *store.Tx) {
			y.equal(entitiesOf(tx), before)
			y.prints("[8] [2]", matching(tx, store.Eq(y.aim, "at", 7)), matching(tx, store.WithinRadius(2, 0, 0.5)))
		})
		y.reopen()
	}
}

func TestMemoryFollowsWhatTheWorldHolds(t *testing.T) {
	const megabyte = 1 << 20
	y := newYard(t, 20_000)
	liveHeap() // A sync.Pool outlives one collection.
	start := liveHeap()
	y.commit(func(tx *store.Tx) {
		store.Join2(y.position.Mut(), y.hull).Each(tx, func(h store.Handle, _ *store.Position, _ hull) {
			y.must(tx.Try(body(func(tx *store.Tx) { y.hull.Set(tx, h, hull{5, 10}) })))
		})
		if grown := liveHeap() - start; grown > 8*megabyte {
			t.Errorf("a Try for each entity holds %d MB", grown/megabyte)
		}
	})
	y.commit(func(tx *store.Tx) {
		for h := range y.hull.All(tx) {
			y.route.Set(tx, h, route{Stops: []string{strings.Repeat("x", 2000)}})
		}
	})
	y.commit(func(tx *store.Tx) { tx.DespawnMany(matching(tx, store.Condition{})[1:]) })
	y.commit(func(*store.Tx) {})
	liveHeap()
	if grown := liveHeap() - start; grown > 0 {
		t.Errorf("after nearly all have despawned, the world holds %d KB more than before", grown>>10)
	}
}
