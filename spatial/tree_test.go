package spatial_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ecsql/ecsql/spatial"
)

func newModel(spread string, n int) *model {
	m := &model{Rand: rand.New(rand.NewPCG(7, 7)), coordinate: spreads[spread]}
	m.add(n)
	return m
}

func walk(n spatial.Node, depth int, visit func(n spatial.Node, depth int)) {
	visit(n, depth)
	if quarters, split := n.Children(); split {
		for _, q := range quarters {
			walk(q, depth+1, visit)
		}
	}
}

func depthOf(tree *spatial.Tree) (deepest int) {
	walk(tree.Root(), 0, func(_ spatial.Node, depth int) { deepest = max(deepest, depth) })
	return deepest
}

// Large trees use every level of the builder's grid, which small ones do not.
func TestLargeBuildsMatchUpdates(t *testing.T) {
	for _, spread := range []string{"uniform", "positive", "negative"} {
		m := newModel(spread, 20_000)
		tree := mustNew(t, 2, m.points[:100])
		for have := 100; have < len(m.points); {
			more := m.points[have:min(have+have/20, len(m.points))]
			tree, have = mustUpdate(t, tree, nil, more), have+len(more)
		}
		checkShape(t, tree.Root(), mustNew(t, 2, m.points).Root(), 2)
	}
}

func TestCellsFollowThePoints(t *testing.T) {
	inf := math.Inf(1)
	root := mustNew(t, 1, []spatial.Point{{X: 1000, Y: -7, ID: 1}, {X: 1002, Y: -5, ID: 2}}).Root()
	quarters, _ := root.Children()
	inner, _ := quarters[1].Children()
	equal(t, "cells", []spatial.Box{root.Cell(), quarters[1].Cell(), inner[0].Cell(), inner[3].Cell()}, []spatial.Box{
		{MinX: -inf, MinY: -inf, MaxX: inf, MaxY: inf},
		{MinX: 0, MinY: -inf, MaxX: inf, MaxY: 0},
		{MinX: 0, MinY: -inf, MaxX: 1002, MaxY: -6},
		{MinX: 1002, MinY: -6, MaxX: inf, MaxY: 0},
	})
	equal(t, "counts", []int{inner[0].Len(), inner[1].Len(), inner[2].Len(), inner[3].Len()}, []int{1, 0, 0, 1})
}

func TestEmptySpaceAddsNoDepth(t *testing.T) {
	tree := mustNew(t, 1, []spatial.Point{{X: 1e-300, ID: 1}, {X: 2e-300, ID: 2}, {X: 1e300, ID: 3}, {X: 1e300, Y: 1e-300, ID: 4}})
	if got := depthOf(tree); got != 3 {
		t.Errorf("depth is %d, want 3", got)
	}
}

func TestDeepestTree(t *testing.T) {
	m := newModel("scales", 0)
	for e := -1074; e <= 1023; e++ {
		m.points = append(m.points, spatial.Point{X: math.Ldexp(1, e), ID: int64(e)})
	}
	tree := mustNew(t, 1, m.points)
	if got := depthOf(tree); got != len(m.points) {
		t.Errorf("depth is %d, want %d", got, len(m.points))
	}
	equal(t, "nearest", pull(tree.Root(), 0, 0, nil), rank(m.points, 0, 0))
}

func TestCrowdOnOneSpot(t *testing.T) {
	points := make([]spatial.Point, 100_000)
	for i := range points {
		points[i] = spatial.Point{X: 3, Y: -4, ID: int64(i)}
	}
	tree := mustNew(t, 0, points)
	for _, to := range []float64{math.Nextafter(3, 4), 1e300, 3} {
		old := points[777]
		points[777].X = to
		tree = mustUpdate(t, tree, []spatial.Point{old}, points[777:778])
		if _, split := tree.Root().Children(); split != (to != 3) {
			t.Errorf("with one point at x = %v, split is %v", to, split)
		}
		equal(t, "nearest", pull(tree.Root(), 0, 0, nil), rank(points, 0, 0))
	}
	equal(t, "radius", slices.Collect(tree.Root().InRadius(0, 0, 5, nil)), points)
	checkPairs(t, tree.Root(), points[:10], 0, func(p spatial.Point) bool { return p.ID < 10 })
}

func TestNegativeZeroIsZero(t *testing.T) {
	minus := math.Copysign(0, -1)
	points := append(newModel("uniform", 100).points, spatial.Point{X: minus, Y: minus, ID: 1})
	for _, tree := range []*spatial.Tree{mustNew(t, 4, points), mustNew(t, 4, points[100:]), mustUpdate(t, mustNew(t, 4, points[:100]), nil, points[100:])} {
		found := slices.Collect(tree.Root().InBox(spatial.Box{}, nil))
		if len(found) != 1 || math.Signbit(found[0].X) || math.Signbit(found[0].Y) {
			t.Errorf("at the origin are %v", found)
		}
		mustUpdate(t, tree, points[100:], nil)
	}
}

func TestBadPointsAreNamed(t *testing.T) {
	points := newModel("uniform", 100).points
	tree := mustNew(t, 4, points)
	check := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "point 42 at (") {
			t.Errorf("got %v, want point 42: %v", err, want)
		}
	}
	for _, v := range []float64{math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1)} {
		for _, bad := range [][]spatial.Point{{{X: v, ID: 42}}, {{Y: v, ID: 42}}} {
			_, err := spatial.New(slices.Concat(points[:50], bad, points[50:]), spatial.Options{Capacity: 4})
			check(err, spatial.ErrNotFinite)
			_, err = tree.Update(nil, bad)
			check(err, spatial.ErrNotFinite)
			_, err = tree.Update(bad, nil)
			check(err, spatial.ErrNotFinite)
		}
	}
	p := spatial.Point{X: 1, Y: 2, ID: 42}
	tree = mustUpdate(t, mustNew(t, 4, points), nil, []spatial.Point{{X: 5, Y: 5, ID: 43}, p})
	for _, remove := range [][]spatial.Point{{p, p}, {{X: 1, Y: 2.001, ID: 42}}, {{X: 5, Y: 5, ID: 42}}, {{X: 1e9, ID: 42}}} {
		for _, others := range [][]spatial.Point{nil, points} {
			_, err := tree.Update(slices.Concat(remove, others), nil)
			check(err, spatial.ErrNotFound)
		}
	}
	_, err := mustNew(t, 4, nil).Update([]spatial.Point{p}, nil)
	check(err, spatial.ErrNotFound)
}

func TestCallersSlicesAreLeftAlone(t *testing.T) {
	for _, n := range []int{3, 20, 500} {
		m := newModel("uniform", n+n/10)
		want := slices.Clone(m.points)
		tree := mustUpdate(t, mustNew(t, 4, m.points[:n]), m.points[:n/10], m.points[n:])
		equal(t, "the slices", m.points, want)
		clear(m.points)
		equal(t, "the tree", byID(slices.Collect(tree.Root().All(nil))), byID(want[n/10:]))
	}
}

func TestPathsNameCells(t *testing.T) {
	fit := regexp.MustCompile(`^(root|[0-9a-f]{16})$`)
	cells, paths := map[string]spatial.Box{}, map[spatial.Box]string{}
	for _, n := range []int{300, 400} {
		walk(mustNew(t, 1, newModel("extremes", n).points).Root(), 0, func(n spatial.Node, _ int) {
			cell, seen := cells[n.Path()]
			if path := paths[n.Cell()]; !fit.MatchString(n.Path()) || seen && cell != n.Cell() || path != "" && path != n.Path() {
				t.Fatalf("%v is named %q", n.Cell(), n.Path())
			}
			cells[n.Path()], paths[n.Cell()] = n.Cell(), n.Path()
		})
	}
}

func TestVersionsAreReadWhileUpdated(t *testing.T) {
	m := newModel("uniform", 500)
	tree := mustNew(t, 4, m.points)
	var readers sync.WaitGroup
	for range 20 {
		root, want := tree.Root(), rank(m.points, 1, 2)
		readers.Go(func() {
			if !slices.Equal(pull(root, 1, 2, nil), want) {
				t.Error("a version changed under its reader")
			}
		})
		remove, insert := m.change(10)
		tree = mustUpdate(t, tree, remove, insert)
	}
	readers.Wait()
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestUpdatesKeepNoGarbage(t *testing.T) {
	m := newModel("uniform", 20_000)
	before := liveHeap()
	tree := mustNew(t, 0, m.points)
	check := func(when string) {
		if got := (liveHeap() - before) / tree.Root().Len(); got > 200 {
			t.Errorf("%s, the tree keeps %d bytes a point", when, got)
		}
	}
	for range 20_000 {
		p := m.points[m.IntN(len(m.points)):][:1]
		old := p[0]
		p[0].X = m.draw()
		tree = mustUpdate(t, tree, []spatial.Point{old}, p)
	}
	check("after many moves")
	tree = mustNew(t, 0, m.points)
	slices.SortFunc(m.points, func(a, b spatial.Point) int { return int(a.X) - int(b.X) })
	for remove := range slices.Chunk(m.points[:19_000], 50) {
		tree = mustUpdate(t, tree, remove, nil)
	}
	check("after shrinking")
	runtime.KeepAlive(m)
}
