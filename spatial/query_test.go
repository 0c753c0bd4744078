package spatial_test

import (
	"iter"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/spatial"
)

func TestDistanceAtEveryScale(t *testing.T) {
	for e := -1074; e <= 1021; e++ {
		unit := math.Ldexp(1, e)
		if got := spatial.Distance(unit, -unit, -2*unit, 3*unit); got != 5*unit {
			t.Fatalf("a 3-4-5 triangle in units of %v has a side of %v", unit, got)
		}
	}
	if got := spatial.Distance(-math.MaxFloat64, 0, math.MaxFloat64, 0); !math.IsInf(got, 1) {
		t.Errorf("twice the largest float is %v", got)
	}
}

// big.Float rounds each step to 53 bits on any architecture, and never overflows.
func TestDistanceIsNotFused(t *testing.T) {
	m := newModel("uniform", 0)
	for range 3000 {
		scale := math.Ldexp(1, m.IntN(2000)-1000)
		x, y := big.NewFloat(m.draw()*scale), big.NewFloat(m.draw()*scale)
		dx, _ := x.Float64()
		dy, _ := y.Float64()
		sum := x.Add(x.Mul(x, x), y.Mul(y, y))
		want, _ := new(big.Float).SetPrec(200).Sqrt(sum).Float64()
		if got := spatial.Distance(dx, dy, 0, 0); got != want {
			t.Fatalf("the length of (%v, %v) is %v, want %v", dx, dy, got, want)
		}
	}
}

func firsts[K, V any](seq iter.Seq2[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) { seq(func(k K, _ V) bool { return yield(k) }) }
}

func TestOddArguments(t *testing.T) {
	const n = 60
	inf, nan := math.Inf(1), math.NaN()
	points := newModel("extremes", n).points
	root := mustNew(t, 2, points).Root()
	var none spatial.Node
	for name, c := range map[string]struct {
		query iter.Seq[spatial.Point]
		want  int
	}{
		"infinite box":           {root.InBox(root.Cell(), nil), n},
		"inverted box":           {root.InBox(spatial.Box{MinX: 1, MinY: -inf, MaxX: -1, MaxY: inf}, nil), 0},
		"NaN box":                {root.InBox(spatial.Box{MinX: nan, MinY: -inf, MaxX: inf, MaxY: inf}, nil), 0},
		"infinite radius":        {root.InRadius(math.MaxFloat64, 0, inf, nil), n},
		"all from infinity":      {root.InRadius(inf, -inf, inf, nil), n},
		"none from infinity":     {root.InRadius(inf, 0, math.MaxFloat64, nil), 0},
		"negative radius":        {root.InRadius(0, 0, -1, nil), 0},
		"NaN radius":             {root.InRadius(0, 0, nan, nil), 0},
		"NaN centre":             {root.InRadius(0, nan, inf, nil), 0},
		"nearest to NaN":         {firsts(root.Nearest(nan, 0, nil)), 0},
		"pairs at any distance":  {firsts(root.Pairs(inf, nil)), n * (n - 1) / 2},
		"pairs at less than 0":   {firsts(root.Pairs(-1, nil)), 0},
		"pairs at NaN":           {firsts(root.Pairs(nan, nil)), 0},
		"all of the zero Node":   {none.All(nil), 0},
		"pairs of the zero Node": {firsts(none.Pairs(1, nil)), 0},
	} {
		if got := len(slices.Collect(c.query)); got != c.want {
			t.Errorf("%s: got %d results, want %d", name, got, c.want)
		}
	}
	equal(t, "nearest to infinity", pull(root, inf, -inf, nil), rank(points, inf, -inf))
	if _, _, ok := new(spatial.Cursor).Next(); ok {
		t.Error("the zero Cursor has a point")
	}
}

func TestQueriesStopAndRestart(t *testing.T) {
	root := mustNew(t, 3, newModel("uniform", 60).points).Root()
	for name, query := range map[string]iter.Seq[spatial.Point]{
		"All":      root.All(nil),
		"InBox":    root.InBox(spatial.Box{MinX: -80, MinY: -80, MaxX: 80, MaxY: 80}, nil),
		"InRadius": root.InRadius(0, 0, 80, nil),
		"Nearest":  firsts(root.Nearest(0, 0, nil)),
		"Pairs":    firsts(root.Pairs(40, nil)),
	} {
		all := slices.Collect(query)
		for k := range all {
			var got []spatial.Point
			for p := range query {
				if got = append(got, p); len(got) > k {
					break
				}
			}
			equal(t, name, got, all[:k+1])
		}
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	m := newModel("uniform", 20_000)
	root := mustNew(t, 0, m.points).Root()
	var cursor spatial.Cursor
	var found int
	for name, query := range map[string]func(x, y float64){
		"All": func(x, _ float64) {
			for range root.All(func(p spatial.Point) bool { return p.X > x }) {
				found++
			}
		},
		"InBox": func(x, y float64) {
			for range root.InBox(spatial.Box{MinX: x, MinY: y, MaxX: 100, MaxY: 100}, func(p spatial.Point) bool { return p.X > x }) {
				found++
			}
		},
		"InRadius": func(x, y float64) {
			for range root.InRadius(x, y, 20, func(p spatial.Point) bool { return p.X > x }) {
				found++
			}
		},
		"Nearest": func(x, y float64) {
			for _, d := range root.Nearest(x, y, func(p spatial.Point) bool { return p.X > x }) {
				if found++; d > 5 {
					break
				}
			}
		},
		"Pairs": func(x, _ float64) {
			for range root.Pairs(0.2, func(p spatial.Point) bool { return p.X > x }) {
				found++
			}
		},
		"Cursor": func(x, y float64) {
			cursor.Start(root, x, y)
			for _, _, ok := cursor.Next(); ok; _, _, ok = cursor.Next() {
				found++
			}
		},
	} {
		found = 0
		if got := testing.AllocsPerRun(3, func() { query(0, 10) }); got != 0 || found == 0 {
			t.Errorf("%s allocated %v times and found %d", name, got, found)
		}
	}
}

func TestFewMovesAllocateFewNodes(t *testing.T) {
	points := newModel("uniform", 20_000).points
	tree := mustNew(t, 0, points)
	moved := []spatial.Point{{X: 1, Y: 1, ID: points[0].ID}}
	if got, limit := testing.AllocsPerRun(3, func() { mustUpdate(t, tree, points[:1], moved) }), 2*depthOf(tree)+12; int(got) > limit {
		t.Errorf("one move allocated %v times, want at most %d", got, limit)
	}
}
