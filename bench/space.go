package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/quadtree"

	"github.com/ecsql/ecsql/spatial"
)

// layout scatters points about the origin. Its distances give a query about as
// many results under each layout.
type layout struct {
	name    string
	place   func(*rand.Rand) (x, y float64)
	halfBox float64 // about 40 points
	radius  float64 // about 4 points
}

func layouts() []layout {
	return []layout{{"uniform", placeUniformly, 10, 3.2}, {"clustered", placeInClusters, 1.8, 0.55}}
}

func placeUniformly(r *rand.Rand) (x, y float64) {
	return r.Float64()*1000 - 500, r.Float64()*1000 - 500
}

// placeInClusters draws from 50 normal clusters with a deviation of 7.
func placeInClusters(r *rand.Rand) (x, y float64) {
	x, y = placeUniformly(rand.New(rand.NewPCG(r.Uint64N(50), 0)))
	return x + 7*r.NormFloat64(), y + 7*r.NormFloat64()
}

// scene is 100,000 points, and the places to ask about, which are laid out alike.
type scene struct {
	layout
	points, probes []spatial.Point
}

func newScene(t *trial, l layout) *scene {
	r := rand.New(rand.NewPCG(1, 2))
	points := make([]spatial.Point, t.size(100_000)+t.size(5_000))
	for i := range points {
		points[i].X, points[i].Y = l.place(r)
		points[i].ID = int64(i + 1)
	}
	return &scene{l, points[:t.size(100_000)], points[t.size(100_000):]}
}

// A treeQuery asks about one place and returns the sum of the IDs found, by which the two trees are checked against each other.
type (
	treeQuery func(s *scene, root spatial.Node, x, y float64) int64
	orbQuery  func(s *scene, tree *orbTree, x, y float64) int64
)

func spaceRows() (rows []row) {
	for _, l := range layouts() {
		name := func(what string) string { return fmt.Sprintf("tree, %s: %s", l.name, what) }
		rows = append(rows,
			row{name("box / orb"), faster(2), l.compareQueries(treeBox, orbBox)},
			row{name("radius / orb"), faster(2), l.compareQueries(treeRadius, orbRadius)},
			row{name("nearest / orb"), faster(2), l.compareQueries(treeNearest(1), orbNearest)},
			row{name("10 nearest / orb"), faster(2), l.compareQueries(treeNearest(10), orbTenNearest)},
			row{name("all moved / rebuilding orb"), faster(4), l.compareBuilds(1)},
			row{name("all moved, two goroutines / rebuilding orb"), faster(4), l.compareBuilds(2)},
			row{name("10 moved / all moved"), target{}, l.compareMoves},
			row{name("memory a point"), target{}, l.measureMemory},
		)
	}
	return rows
}

func (l layout) compareQueries(ours treeQuery, theirs orbQuery) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		s := newScene(t, l)
		tree, err := spatial.New(s.points, spatial.Options{})
		if err != nil {
			return result{}, err
		}
		peer := newOrbTree(s)
		if peer.Quadtree, err = peer.build(); err != nil {
			return result{}, err
		}
		for _, p := range s.probes {
			if ours(s, tree.Root(), p.X, p.Y) != theirs(s, peer, p.X, p.Y) {
				return result{}, fmt.Errorf("the trees disagree at (%v, %v)", p.X, p.Y)
			}
		}
		got, err := t.compare(s.asking(tree, ours), func() error {
			for _, p := range s.probes {
				theirs(s, peer, p.X, p.Y)
			}
			return nil
		})
		return got.per(len(s.probes)), err
	}
}

func (l layout) compareBuilds(goroutines int) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		s := newScene(t, l)
		peer := newOrbTree(s)
		return t.compare(s.building(spatial.Options{Goroutines: goroutines}), func() error {
			_, err := peer.build()
			return err
		})
	}
}

func (l layout) compareMoves(t *trial) (result, error) {
	s := newScene(t, l)
	tree, err := spatial.New(s.points, spatial.Options{})
	if err != nil {
		return result{}, err
	}
	return t.compare(s.movingTen(tree), s.building(spatial.Options{}))
}

func (l layout) measureMemory(t *trial) (result, error) {
	s := newScene(t, l)
	before := liveHeap()
	tree, err := spatial.New(s.points, spatial.Options{})
	got := result{ours: liveHeap() - before, unit: inBytes}
	runtime.KeepAlive(tree)
	return got.per(len(s.points)), err
}

func (s *scene) building(o spatial.Options) work {
	return func() error {
		_, err := spatial.New(s.points, o)
		return err
	}
}

func (s *scene) asking(tree *spatial.Tree, q treeQuery) work {
	return func() error {
		for _, p := range s.probes {
			q(s, tree.Root(), p.X, p.Y)
		}
		return nil
	}
}

// movingTen moves another ten points by a short step at each call.
func (s *scene) movingTen(tree *spatial.Tree) work {
	points, next := slices.Clone(s.points), 0
	r := rand.New(rand.NewPCG(3, 4))
	return func() (err error) {
		var old, moved [10]spatial.Point
		for i := range old {
			old[i] = points[next]
			points[next].X += (r.Float64() - 0.5) * s.radius
			moved[i], next = points[next], (next+1)%len(points)
		}
		tree, err = tree.Update(old[:], moved[:])
		return err
	}
}

func (s *scene) pairing(tree *spatial.Tree) work {
	return func() error {
		for range tree.Root().Pairs(s.radius, nil) {
		}
		return nil
	}
}

func treeBox(s *scene, root spatial.Node, x, y float64) (sum int64) {
	for p := range root.InBox(spatial.Box{MinX: x - s.halfBox, MinY: y - s.halfBox, MaxX: x + s.halfBox, MaxY: y + s.halfBox}, nil) {
		sum += p.ID
	}
	return sum
}

func treeRadius(s *scene, root spatial.Node, x, y float64) (sum int64) {
	for p := range root.InRadius(x, y, s.radius, nil) {
		sum += p.ID
	}
	return sum
}

func treeNearest(k int) treeQuery {
	return func(_ *scene, root spatial.Node, x, y float64) int64 { return sumNearest(root, x, y, k) }
}

func sumNearest(root spatial.Node, x, y float64, k int) (sum int64) {
	for p := range root.Nearest(x, y, nil) {
		sum += p.ID
		if k--; k == 0 {
			break
		}
	}
	return sum
}

// orbTree is the peer, used at its best: tight bounds, items that are allocated once, and one buffer for results.
type orbTree struct {
	*quadtree.Quadtree
	bound orb.Bound
	items []orbItem
	found []orb.Pointer
}

type orbItem struct {
	at orb.Point
	id int64
}

func (i *orbItem) Point() orb.Point { return i.at }

func newOrbTree(s *scene) *orbTree {
	t := &orbTree{items: make([]orbItem, len(s.points))}
	for i, p := range s.points {
		t.items[i] = orbItem{orb.Point{p.X, p.Y}, p.ID}
		t.bound = t.bound.Extend(t.items[i].at)
	}
	return t
}

func (t *orbTree) build() (*quadtree.Quadtree, error) {
	tree := quadtree.New(t.bound)
	for i := range t.items {
		if err := tree.Add(&t.items[i]); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

func (t *orbTree) around(x, y, half float64) []orb.Pointer {
	t.found = t.InBound(t.found, orb.Bound{Min: orb.Point{x - half, y - half}, Max: orb.Point{x + half, y + half}})
	return t.found
}

func sumIDs(found []orb.Pointer) (sum int64) {
	for _, p := range found {
		sum += p.(*orbItem).id
	}
	return sum
}

func orbBox(s *scene, t *orbTree, x, y float64) int64 { return sumIDs(t.around(x, y, s.halfBox)) }

// orb has no query by radius, so this trims a box.
func orbRadius(s *scene, t *orbTree, x, y float64) (sum int64) {
	for _, p := range t.around(x, y, s.radius) {
		item := p.(*orbItem)
		if dx, dy := item.at[0]-x, item.at[1]-y; dx*dx+dy*dy <= s.radius*s.radius {
			sum += item.id
		}
	}
	return sum
}

func orbNearest(_ *scene, t *orbTree, x, y float64) int64 {
	return t.Find(orb.Point{x, y}).(*orbItem).id
}

func orbTenNearest(_ *scene, t *orbTree, x, y float64) int64 {
	t.found = t.KNearest(t.found, orb.Point{x, y}, 10)
	return sumIDs(t.found)
}

// printCapacities times each use of the tree at each capacity.
func printCapacities(w io.Writer, t *trial) error {
	out := table{w, []int{9, 8, 9, 9, 9, 9, 10, 9, 9}}
	out.header("layout", "capacity", "build", "box", "radius", "nearest", "10 nearest", "pairs", "10 moved")
	for _, l := range layouts() {
		if err := newScene(t, l).printCapacities(out, t, []int{8, 16, 32, 64, 128}); err != nil {
			return err
		}
	}
	return nil
}

func (s *scene) printCapacities(out table, t *trial, capacities []int) error {
	var works []work
	for _, capacity := range capacities {
		tree, err := spatial.New(s.points, spatial.Options{Capacity: capacity})
		if err != nil {
			return err
		}
		works = append(works, s.building(spatial.Options{Capacity: capacity}), s.asking(tree, treeBox), s.asking(tree, treeRadius),
			s.asking(tree, treeNearest(1)), s.asking(tree, treeNearest(10)), s.pairing(tree), s.movingTen(tree))
	}
	times, err := t.medians(works...)
	if err != nil {
		return err
	}
	probes := float64(len(s.probes))
	batches := []float64{1, probes, probes, probes, probes, 1, 1}
	for i, capacity := range capacities {
		cells := []string{s.name, strconv.Itoa(capacity)}
		for j, batch := range batches {
			cells = append(cells, inSeconds.format(times[i*len(batches)+j]/batch))
		}
		out.line(cells...)
	}
	return nil
}
