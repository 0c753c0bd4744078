package store_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestEntityReachesComponentsByName(t *testing.T) {
	y := newYard(t, 1)
	y.commit(func(tx *store.Tx) {
		e := tx.Entity(tx.Spawn())
		e.Set("Hull", schema.Values{"plates": uint8(4)})
		e.Set("hull", schema.Values{"most": 5})
		e.Set("pennant", schema.Values{"colour": "blue"})
		e.Set("route", schema.Values{"stops": []string{"quay"}})
		e.SetList("cannon", []schema.Values{{"target": 1}, {"port": 2}})
		y.prints("{4 5} {1} {0 [quay]} [{0 1} {2 0}]",
			valueIn(y.hull.Get(tx, 2)), valueIn(y.pennant.Get(tx, 2)), valueIn(y.route.Get(tx, 2)), y.cannon.Get(tx, 2))
		y.equal(valueIn(e.Get("cannon")), schema.Values{"port": int32(0), "target": store.Handle(1)})
		e.Remove("route")
		y.prints("2 true [cannon hull pennant] barge", e.Handle(), e.Alive(), e.Components(), tx.Entity(1).Template())

		nobody := tx.Entity(9)
		nobody.Remove("hull")
		y.prints("false [] []", nobody.Alive(), nobody.Components(), nobody.List("hull"))
	})
	y.prints("false []", store.Entity{}.Alive(), store.Entity{}.List("hull"))
}

func TestEntityNamesWhatIsWrong(t *testing.T) {
	y := newYard(t, 1)
	set := func(h store.Handle, component string, values schema.Values) func(*store.Tx) {
		return func(tx *store.Tx) { tx.Entity(h).Set(component, values) }
	}
	y.refuses(schema.ErrUnknown, `did you mean "hull"?`, func(tx *store.Tx) { tx.Entity(1).Get("hul") })
	y.refuses(schema.ErrUnknown, `did you mean "plates"?`, set(1, "hull", schema.Values{"plate": 1}))
	y.refuses(store.ErrValue, "entity 1: hull.plates", set(1, "hull", schema.Values{"plates": 1.5}))
	y.refuses(store.ErrValue, "entity 1: route.stops", set(1, "route", schema.Values{"stops": 1}))
	y.refuses(store.ErrValue, "entity 1: cannon.port", func(tx *store.Tx) { tx.Entity(1).SetList("cannon", []schema.Values{{"port": "aft"}}) })
	y.refuses(store.ErrNoEntity, "entity 9", set(9, "hull", nil))
	y.refuses(store.ErrMisuse, "use SetList", set(1, "cannon", nil))
	y.refuses(store.ErrMisuse, "not multiple", func(tx *store.Tx) { tx.Entity(1).SetList("hull", make([]schema.Values, 2)) })
	y.refuses(schema.ErrUnknown, `did you mean "barge"?`, func(tx *store.Tx) { tx.SpawnFrom("barg") })
	y.refuses(schema.ErrUnknown, `did you mean "plates"?`, func(tx *store.Tx) { tx.Matches(1, store.Eq(y.hull, "plate", 1)) })
	y.refuses(store.ErrMisuse, "Eq cannot compare", func(tx *store.Tx) { tx.Matches(1, store.Eq(y.route, "stops", nil)) })
}

func TestHandlesReachToTheirLimit(t *testing.T) {
	y := savedYard(t, 1)
	y.refuses(store.ErrExists, "entity 1 is already alive", func(tx *store.Tx) { tx.SpawnAt(1, "") })
	for _, h := range []store.Handle{0, -1, schema.MaxHandle + 1} {
		y.refuses(store.ErrValue, "cannot be a handle", func(tx *store.Tx) { tx.SpawnAt(h, "") })
	}
	handles := []store.Handle{1}
	y.commit(func(tx *store.Tx) {
		for shift := range 53 { // They agree in their low bits.
			handles = append(handles, min(2<<shift+1, schema.MaxHandle))
			tx.SpawnAt(handles[shift+1], "")
			y.badge.Set(tx, handles[shift+1], badge{fmt.Sprint(handles[shift+1])})
		}
	})
	y.reopen()
	y.read(func(tx *store.Tx) {
		y.equal(matching(tx, store.Condition{}), handles)
		for _, h := range handles[1:] {
			y.prints(fmt.Sprintf("{%d} false false", h), valueIn(y.badge.Get(tx, h)), tx.Alive(-h), tx.Alive(h+1))
		}
	})
	y.refuses(store.ErrValue, "cannot be a handle", func(tx *store.Tx) { tx.Spawn() })
}

func (y *yard) digest() (digest string) {
	y.read(func(tx *store.Tx) { digest = tx.Digest() })
	return digest
}

func TestTheDigestFollowsWhatIsSavedAndNothingElse(t *testing.T) {
	y := newYard(t, 3)
	seen := []string{y.digest()}
	for i, write := range []func(*store.Tx){
		func(tx *store.Tx) { y.hull.Set(tx, 1, hull{9, 10}) },
		func(tx *store.Tx) { y.drift.Set(tx, 1, drift{0, 1}) },
		func(tx *store.Tx) { y.rigging.Set(tx, 1, rigging{}) },
		func(tx *store.Tx) { y.rigging.Remove(tx, 1); y.rigging.Set(tx, 2, rigging{}) },
		func(tx *store.Tx) { y.cannon.Set(tx, 1, []cannon{{1, 2}, {2, 0}}) },
		func(tx *store.Tx) { y.cannon.Set(tx, 1, []cannon{{2, 0}, {1, 2}}) },
		func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"Tern"}); y.pennant.Set(tx, 1, pennant{blue}) },
		func(tx *store.Tx) { y.sql(tx, `UPDATE entity SET template = NULL WHERE handle = 3`) },
		func(tx *store.Tx) { tx.Spawn() },
	} {
		if y.commit(write); slices.Contains(seen, y.digest()) {
			t.Errorf("write %d left a digest that was seen before", i)
		}
		seen = append(seen, y.digest())
	}
	y.commit(func(tx *store.Tx) { y.route.Set(tx, 1, route{Steps: 99}); tx.Despawn(tx.Spawn()); tx.Despawn(4) })
	y.commit(func(tx *store.Tx) { tx.Spawn() })
	y.commit(func(tx *store.Tx) { tx.Despawn(6); tx.SpawnAt(4, "") }) // in another slot
	y.equal(y.digest(), seen[len(seen)-1])
	// Games keep digests, so the algorithm of v1 must never change.
	y.equal(y.digest(), "v1-8c02e5698f759a73985af2522ea78eed")
}

// churn is a tick whose result depends on the order of a join, an index, a cascade, the tree and SQL.
func (y *yard) churn(tx *store.Tx) {
	random, turn := rand.New(rand.NewPCG(uint64(tx.Counters().Tick), 0)), 0
	var last store.Handle
	stamp := func(h store.Handle) {
		turn++
		old, _ := y.hull.Get(tx, h)
		y.hull.Set(tx, h, hull{(31*old.Plates + turn) % 1000, 1000})
	}
	store.Join1(y.position.Mut()).Each(tx, func(h store.Handle, p *store.Position) {
		switch p.Y = float64(random.IntN(100)); random.IntN(20) {
		case 0:
			tx.Despawn(h)
		case 1, 2:
			y.pennant.Set(tx, tx.SpawnFrom("barge"), pennant{colour(random.IntN(2))})
		case 3:
			if tx.Alive(last) {
				y.towed.Set(tx, h, towed{last})
			}
		}
		last = h
	})
	for h := range tx.Entities(store.Eq(y.pennant, "colour", blue)) {
		stamp(h)
	}
	for p := range tx.Space(store.Condition{}).InRadius(0, 50, 100) {
		stamp(p.Handle)
	}
	var pulling []store.Handle
	y.must(tx.Select(&pulling, `SELECT "by" FROM towed JOIN hull USING (handle) LIMIT 10`))
	for _, h := range pulling {
		stamp(h)
	}
}

func TestReopeningAndSavingChangeNoOrder(t *testing.T) {
	const barges, ticks = 300, 24
	straight := newYard(t, barges)
	resumed := openYard(t, filepath.Join(t.TempDir(), "yard.db"), store.Options{SaveEvery: time.Hour}, barges)
	for tick := range ticks {
		straight.commit(straight.churn)
		if resumed.commit(resumed.churn); tick%5 == 0 {
			resumed.reopen()
		}
		if straight.digest() != resumed.digest() {
			t.Fatalf("the worlds differ after %d ticks", tick+1)
		}
	}
}
