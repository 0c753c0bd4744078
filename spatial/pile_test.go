package spatial_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/spatial"
)

func crowd(n int, id func(i int) int64) (points []spatial.Point) {
	for i := range n {
		points = append(points, spatial.Point{X: 3, Y: 4, ID: id(i)})
	}
	return points
}

func pairsOf(n spatial.Node) (pairs [][2]int64) {
	for a, b := range n.Pairs(1, func(p spatial.Point) bool { return p.ID%8 == 0 }) {
		pairs = append(pairs, [2]int64{a.ID, b.ID})
	}
	return pairs
}

func TestAChangedCrowdAnswersAsAFreshOne(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, id := range []func(int) int64{func(i int) int64 { return int64(i - 300) }, func(int) int64 { return int64(r.Uint64()) }} {
		points := crowd(700, id)
		tree := mustNew(t, 4, points)
		for range 60 {
			r.Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
			moved := points[:1+r.IntN(30)]
			before := slices.Clone(moved)
			for i := range moved {
				moved[i].X = 3 + float64(r.IntN(3)/2)/2
			}
			tree = mustUpdate(t, tree, before, moved)
			got, want := tree.Root(), mustNew(t, 4, points).Root()
			checkShape(t, got, want, 4)
			if !slices.Equal(slices.Collect(got.InRadius(3, 5, 1, nil)), slices.Collect(want.InRadius(3, 5, 1, nil))) ||
				!slices.Equal(pull(got, 3.25, 0, nil), pull(want, 3.25, 0, nil)) || !slices.Equal(pairsOf(got), pairsOf(want)) {
				t.Fatal("a query depends on how the tree was made")
			}
		}
		if _, err := tree.Update([]spatial.Point{{X: 3, Y: 4, ID: 5000}}, nil); err == nil {
			t.Error("a point that is not there was removed")
		}
	}
}

func TestLeavingACrowdDoesNotCopyIt(t *testing.T) {
	const size, moves = 20_000, 100
	points := crowd(size, func(i int) int64 { return int64(i) })
	tree := mustNew(t, 0, points)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range moves {
		p := points[i*size/moves]
		away := []spatial.Point{{X: 9, ID: p.ID}}
		tree = mustUpdate(t, mustUpdate(t, tree, []spatial.Point{p}, away), away, []spatial.Point{p})
	}
	runtime.ReadMemStats(&after)
	if bytes := (after.TotalAlloc - before.TotalAlloc) / moves; bytes > 32<<10 {
		t.Errorf("leaving and coming back took %d bytes, where the crowd has %d", bytes, size*32)
	}
}
