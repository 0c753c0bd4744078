package spatial_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/spatial"
)

var steps = flag.Int("steps", 15, "how often each tree is changed")

type coordinate func(*rand.Rand) float64

func oneOf(values ...float64) coordinate {
	return func(r *rand.Rand) float64 { return math.Copysign(values[r.IntN(len(values))], r.Float64()-0.5) }
}

// nudged moves a coordinate by up to two floats either way.
func nudged(c coordinate) coordinate {
	return func(r *rand.Rand) float64 {
		v := c(r)
		for range r.IntN(3) {
			v = math.Nextafter(v, math.Copysign(math.MaxFloat64, r.Float64()-0.5))
		}
		return v
	}
}

var spreads = map[string]coordinate{
	"uniform":  func(r *rand.Rand) float64 { return r.Float64()*200 - 100 },
	"positive": func(r *rand.Rand) float64 { return 1e6 + r.Float64() },
	"negative": func(r *rand.Rand) float64 { return -r.ExpFloat64() },
	"borders":  func(r *rand.Rand) float64 { return float64(r.IntN(17)-8) / 2 },
	"piles":    oneOf(0, 1),
	"edges":    nudged(oneOf(0, 0.5, 1, 2, 3)),
	"extremes": nudged(oneOf(0, 1e-300, 0x1p-1022, 0x1p-450, 1, 0x1p450, 1e300, 0x1p1023, math.MaxFloat64)),
	"tiny":     func(r *rand.Rand) float64 { return float64(r.IntN(41)-20) * math.SmallestNonzeroFloat64 },
	"scales":   func(r *rand.Rand) float64 { return math.Ldexp(r.Float64()*2-1, r.IntN(2090)-1070) },
}

// model is the plain list of points that a tree must agree with.
type model struct {
	*rand.Rand
	coordinate coordinate
	points     []spatial.Point
}

func (m *model) draw() float64 { return m.coordinate(m.Rand) }

// change makes up to n each of removals, moves and inserts.
func (m *model) change(n int) (remove, insert []spatial.Point) {
	m.Shuffle(len(m.points), func(i, j int) { m.points[i], m.points[j] = m.points[j], m.points[i] })
	gone := min(m.IntN(n+1), len(m.points))
	remove, m.points = slices.Clone(m.points[:gone]), m.points[gone:]
	for i := range min(m.IntN(n+1), len(m.points)) {
		remove = append(remove, m.points[i])
		m.points[i].X, m.points[i].Y = m.draw(), m.draw()
		insert = append(insert, m.points[i])
	}
	return remove, append(insert, m.add(m.IntN(n+1))...)
}

func (m *model) add(n int) []spatial.Point {
	for range n {
		m.points = append(m.points, spatial.Point{X: m.draw(), Y: m.draw(), ID: int64(m.Uint64()), Tag: m.Uint32()})
	}
	return m.points[len(m.points)-n:]
}

func TestAgreesWithLinearScan(t *testing.T) {
	for name, spread := range spreads {
		for _, capacity := range []int{1, 3, 32, 200} {
			t.Run(fmt.Sprint(name, "/", capacity), func(t *testing.T) {
				m := &model{Rand: rand.New(rand.NewPCG(uint64(capacity), 1)), coordinate: spread}
				tree := mustNew(t, capacity, m.add(capacity+m.IntN(200)))
				for step := range *steps {
					old, before := tree, slices.Collect(tree.Root().All(nil))
					remove, insert := m.change([]int{1, 2, 5, 8, 50}[step%5])
					tree = mustUpdate(t, tree, remove, insert)
					equal(t, "the old tree", slices.Collect(old.Root().All(nil)), before)
					equal(t, "points", byID(slices.Collect(tree.Root().All(nil))), byID(m.points))
					checkShape(t, tree.Root(), mustNew(t, capacity, m.points).Root(), capacity)
					m.checkQueries(t, tree.Root())
					m.checkQueries(t, m.someNode(tree.Root()))
				}
			})
		}
	}
}

func (m *model) someNode(n spatial.Node) spatial.Node {
	if quarters, split := n.Children(); split && m.IntN(3) > 0 {
		return m.someNode(quarters[m.IntN(4)])
	}
	return n
}

// checkShape checks the rules of shape, and that n is the same as one built at once.
func checkShape(t *testing.T, n, fresh spatial.Node, capacity int) {
	points := slices.Collect(n.All(nil))
	cell := n.Cell()
	quarters, split := n.Children()
	freshQuarters, freshSplit := fresh.Children()
	if cell != fresh.Cell() || split != freshSplit || n.Len() != fresh.Len() || n.Len() != len(points) {
		t.Fatalf("%v (%d points, split %v) differs from %v (%d, %v)", cell, n.Len(), split, fresh.Cell(), fresh.Len(), freshSplit)
	}
	spread := false
	for _, p := range points {
		spread = spread || p.X != points[0].X || p.Y != points[0].Y
		if !cell.Contains(p.X, p.Y) || p.X == cell.MaxX || p.Y == cell.MaxY {
			t.Fatalf("%v is outside its cell %v", p, cell)
		}
	}
	if split != (spread && len(points) > capacity) {
		t.Fatalf("split is %v for %v", split, points)
	}
	if !split {
		equal(t, "leaf", points, byID(points))
		equal(t, "fresh leaf", slices.Collect(fresh.All(nil)), points)
		return
	}
	x, y := quarters[0].Cell().MaxX, quarters[0].Cell().MaxY
	tiles := [4]spatial.Box{
		{MinX: cell.MinX, MinY: cell.MinY, MaxX: x, MaxY: y},
		{MinX: x, MinY: cell.MinY, MaxX: cell.MaxX, MaxY: y},
		{MinX: cell.MinX, MinY: y, MaxX: x, MaxY: cell.MaxY},
		{MinX: x, MinY: y, MaxX: cell.MaxX, MaxY: cell.MaxY},
	}
	for i, q := range quarters {
		if q.Cell() != tiles[i] || !cell.Contains(x, y) {
			t.Fatalf("quarter %d of %v is %v", i, cell, q.Cell())
		}
		checkShape(t, q, freshQuarters[i], capacity)
	}
}

func (m *model) checkQueries(t *testing.T, n spatial.Node) {
	var f spatial.Filter
	points := slices.Collect(n.All(nil))
	if m.IntN(2) == 0 {
		f = func(p spatial.Point) bool { return p.Tag%3 > 0 }
		points = where(points, f)
	}
	equal(t, "All", slices.Collect(n.All(f)), points)

	x, y, x2, y2 := m.draw(), m.draw(), m.draw(), m.draw()
	box := spatial.Box{MinX: min(x, x2), MinY: min(y, y2), MaxX: max(x, x2), MaxY: max(y, y2)}
	equal(t, "InBox", slices.Collect(n.InBox(box, f)), where(points, func(p spatial.Point) bool { return box.Contains(p.X, p.Y) }))

	ranked := rank(points, x, y)
	var got []neighbour
	for p, d := range n.Nearest(x, y, f) {
		got = append(got, neighbour{p, d})
	}
	equal(t, "Nearest", got, ranked)
	equal(t, "Cursor", pull(n, x, y, f), ranked)

	// A radius that some point is exactly at tests the rounding.
	r := math.Abs(m.draw())
	if len(ranked) > 0 && m.IntN(4) > 0 {
		r = ranked[m.IntN(min(len(ranked), 12))].distance
	}
	equal(t, "InRadius", slices.Collect(n.InRadius(x, y, r, f)), where(points, func(p spatial.Point) bool { return spatial.Distance(p.X, p.Y, x, y) <= r }))
	if m.IntN(4) == 0 {
		checkPairs(t, n, byID(points), r, f)
	}
}

func checkPairs(t *testing.T, n spatial.Node, points []spatial.Point, r float64, f spatial.Filter) {
	var got, want [][2]int64
	for i, a := range points {
		for _, b := range points[i+1:] {
			if spatial.Distance(a.X, a.Y, b.X, b.Y) <= r {
				want = append(want, [2]int64{a.ID, b.ID})
			}
		}
	}
	for a, b := range n.Pairs(r, f) {
		got = append(got, [2]int64{a.ID, b.ID})
	}
	slices.SortFunc(got, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	equal(t, "Pairs", got, want)
}

type neighbour struct {
	point    spatial.Point
	distance float64
}

func rank(points []spatial.Point, x, y float64) (ranked []neighbour) {
	for _, p := range byID(points) {
		ranked = append(ranked, neighbour{p, spatial.Distance(x, y, p.X, p.Y)})
	}
	slices.SortStableFunc(ranked, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
	return ranked
}

func pull(n spatial.Node, x, y float64, f spatial.Filter) (got []neighbour) {
	var c spatial.Cursor
	c.Start(n, y, x) // an abandoned search must leave no trace
	c.Next()
	c.Start(n, x, y)
	for p, d, ok := c.Next(); ok; p, d, ok = c.Next() {
		if f == nil || f(p) {
			got = append(got, neighbour{p, d})
		}
	}
	return got
}

func where(points []spatial.Point, f spatial.Filter) []spatial.Point {
	return slices.DeleteFunc(slices.Clone(points), func(p spatial.Point) bool { return !f(p) })
}

func byID(points []spatial.Point) []spatial.Point {
	return slices.SortedFunc(slices.Values(points), func(a, b spatial.Point) int { return cmp.Compare(a.ID, b.ID) })
}

func equal[T comparable](t *testing.T, what string, got, want []T) {
	if slices.Equal(got, want) {
		return
	}
	t.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	t.Fatalf("%s: got %d results, want %d; from number %d got %v, want %v",
		what, len(got), len(want), at, got[at:min(at+3, len(got))], want[at:min(at+3, len(want))])
}

func mustNew(t *testing.T, capacity int, points []spatial.Point) *spatial.Tree {
	t.Helper()
	tree, err := spatial.New(points, spatial.Options{Capacity: capacity})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func mustUpdate(t *testing.T, tree *spatial.Tree, remove, insert []spatial.Point) *spatial.Tree {
	t.Helper()
	tree, err := tree.Update(remove, insert)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}
