package store_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type runner struct {
	League colour
	Name   string  `ecs:"index"`
	Score  float64 `ecs:"index"`
	Laps   int64
	Age    int32
}

func openWorld(t *testing.T, components ...schema.Component) *store.World {
	t.Helper()
	s, err := schema.New(components...)
	if err != nil {
		t.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func TestRangesAndOrderedWalksAgreeWithSorting(t *testing.T) {
	w := openWorld(t, schema.Of[runner](schema.IndexTogether("league", "laps"), schema.IndexTogether("name", "age")))
	runners, random := store.MustBind[runner](w), rand.New(rand.NewPCG(1, 2))
	names := []string{"", "a", "a\x00", "a\x00b", "ab", "longer than eight 1", "longer than eight 2", "é"}
	scores := []float64{-math.MaxFloat64, -2.5, math.Copysign(0, -1), 0, 1e-300, 3, math.MaxFloat64}
	laps := []int64{math.MinInt64, -1, 0, 7, math.MaxInt64}
	roll := func() runner {
		return runner{colour(random.IntN(2)), names[random.IntN(len(names))], scores[random.IntN(len(scores))], laps[random.IntN(len(laps))], random.Int32N(4)}
	}
	fields := map[string]struct {
		value   func(runner) any
		compare func(a, b runner) int
	}{
		"league": {func(r runner) any { return r.League }, func(a, b runner) int { return cmp.Compare(b.League, a.League) }}, // blue, red
		"name":   {func(r runner) any { return r.Name }, func(a, b runner) int { return cmp.Compare(a.Name, b.Name) }},
		"score":  {func(r runner) any { return r.Score }, func(a, b runner) int { return cmp.Compare(a.Score, b.Score) }},
		"laps":   {func(r runner) any { return r.Laps }, func(a, b runner) int { return cmp.Compare(a.Laps, b.Laps) }},
		"age":    {func(r runner) any { return r.Age }, func(a, b runner) int { return cmp.Compare(a.Age, b.Age) }},
	}
	fieldNames := []string{"league", "name", "score", "laps", "age"}
	ask := func(tx *store.Tx) {
		by, fixed := fieldNames[random.IntN(5)], fieldNames[random.IntN(5)]
		low, high, same := roll(), roll(), roll()
		var where []store.Condition
		passes := []func(runner) bool{}
		if random.IntN(2) == 0 {
			where = append(where, store.Eq(runners, fixed, fields[fixed].value(same)))
			passes = append(passes, func(r runner) bool { return fields[fixed].compare(r, same) == 0 })
		}
		if random.IntN(2) == 0 {
			where = append(where, store.Between(runners, by, fields[by].value(low), nil))
			passes = append(passes, func(r runner) bool { return fields[by].compare(r, low) >= 0 })
		}
		if random.IntN(2) == 0 {
			where = append(where, store.Between(runners, by, nil, fields[by].value(high)))
			passes = append(passes, func(r runner) bool { return fields[by].compare(r, high) <= 0 })
		}
		var want []store.Handle
		for h, r := range runners.All(tx) {
			if !slices.ContainsFunc(passes, func(pass func(runner) bool) bool { return !pass(r) }) {
				want = append(want, h)
			}
		}
		if got := slices.Collect(tx.Entities(store.And(append(where, store.With(runners))...))); !slices.Equal(got, want) {
			t.Fatalf("by %s with %s fixed: matched %v, want %v", by, fixed, got, want)
		}
		walk, sign := runners.Ascending, 1
		if random.IntN(2) == 0 {
			walk, sign = runners.Descending, -1
		}
		slices.SortStableFunc(want, func(a, b store.Handle) int {
			return sign * fields[by].compare(valueIn(runners.Get(tx, a)), valueIn(runners.Get(tx, b)))
		})
		var got []store.Handle
		for h := range walk(tx, by, where...) {
			got = append(got, h)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("by %s (%d) with %s fixed: walked %v, want %v", by, sign, fixed, got, want)
		}
	}
	for range 40 {
		err := w.Update(body(func(tx *store.Tx) {
			for range 20 {
				runners.Set(tx, tx.Spawn(), roll())
				runners.Edit(tx, store.Handle(1+random.IntN(400)), func(r *runner) { *r = roll() })
				tx.Despawn(store.Handle(1 + random.IntN(1000)))
				ask(tx)
			}
		}))
		if err = cmp.Or(err, w.View(body(ask))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnOrderedWalkVisitsEachOnceWhateverItsBodyWrites(t *testing.T) {
	w := openWorld(t, schema.Of[runner]())
	runners := store.MustBind[runner](w)
	var visited []store.Handle
	err := w.Update(body(func(tx *store.Tx) {
		for i := range 500 {
			runners.Set(tx, tx.Spawn(), runner{Score: float64(i)})
		}
		for h, r := range runners.Ascending(tx, "score") {
			visited = append(visited, h)
			runners.Set(tx, h, runner{Score: r.Score + 1000})
			tx.Despawn(h + 1)
			matching(tx, store.Eq(runners, "score", 0)) // The index catches up.
		}
	}))
	if err != nil || len(visited) != 250 || visited[249] != 499 {
		t.Errorf("visited %v: %v", visited, err)
	}
}
