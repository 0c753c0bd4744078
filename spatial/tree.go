package spatial

import (
	"errors"
	"fmt"
	"slices"
)

// DefaultCapacity is the number of points above which a node splits, unless [Options] give another.
const DefaultCapacity = 32

var (
	// ErrNotFinite is returned for a point whose X or Y is NaN or infinite.
	ErrNotFinite = errors.New("position is not finite")
	// ErrNotFound is returned by [Tree.Update] for a removal that matches no point.
	ErrNotFound = errors.New("not in the tree")
)

// Options configure a [Tree], and every tree that comes from it. Zero or less means the default.
type Options struct {
	// Capacity is the number of points above which a node splits. The default is [DefaultCapacity].
	Capacity int
	// Goroutines is how many may share a build, the caller's included. The tree is the same for any number. The
	// default is 1.
	Goroutines int
}

// Tree is an immutable set of points, safe for concurrent use. Make one with [New].
type Tree struct {
	top     *node
	options Options
	built   int // how many points the last full build had; any of its nodes keeps them all in memory
}

// New returns a tree of points. It neither keeps nor changes the slice, and is quickest when the IDs ascend.
func New(points []Point, o Options) (*Tree, error) {
	if o.Capacity <= 0 {
		o.Capacity = DefaultCapacity
	}
	t := &Tree{options: o, built: len(points)}
	if len(points) == 0 {
		return t, nil
	}
	b := boundsOf(points)
	if !finite(b.MinX) || !finite(b.MinY) || !finite(b.MaxX) || !finite(b.MaxY) {
		return nil, checkFinite(points)
	}
	t.top = build(o.Capacity, points, b, min(max(o.Goroutines, 1)-1, len(points)/pointsPerHelper))
	return t, nil
}

// Root returns the node that covers the whole plane.
func (t *Tree) Root() Node { return Node{t.top, plane()} }

// Update returns a tree without the points of remove and then with those of
// insert. A removal matches by X, Y and ID, so a move is the removal of the old
// point and the insertion of the new. Update changes neither t nor the slices,
// and keeps neither slice.
//
// A few changes copy only the paths to their leaves; many rebuild the tree.
func (t *Tree) Update(remove, insert []Point) (*Tree, error) {
	if err := checkFinite(remove); err != nil {
		return nil, err
	}
	if err := checkFinite(insert); err != nil {
		return nil, err
	}
	remove = slices.Clone(remove)
	if t.shouldRebuild(len(remove), len(insert)) {
		kept, err := t.top.appendExcept(make([]Point, 0, max(t.top.len()-len(remove), 0)+len(insert)), remove)
		if err != nil {
			return nil, err
		}
		return New(append(kept, insert...), t.options)
	}
	top, err := t.top.without(remove, t.options.Capacity)
	if err != nil {
		return nil, err
	}
	added := slices.Clone(insert)
	unsignZeros(added)
	return &Tree{top.with(added, t.options.Capacity), t.options, t.built}, nil
}

// shouldRebuild reports whether a build is quicker than so many path copies,
// or would free the memory of a much larger tree that this one came from.
func (t *Tree) shouldRebuild(removed, inserted int) bool {
	left := t.top.len() - removed + inserted
	return removed+inserted > t.top.len()/10 || left < t.built/2
}

func checkFinite(points []Point) error {
	for _, p := range points {
		if !finite(p.X) || !finite(p.Y) {
			return pointError(p, ErrNotFinite)
		}
	}
	return nil
}

func pointError(p Point, cause error) error {
	return fmt.Errorf("point %d at (%v, %v): %w", p.ID, p.X, p.Y, cause)
}

func unsignZeros(points []Point) {
	for i := range points {
		points[i].X, points[i].Y = unsignedZero(points[i].X), unsignedZero(points[i].Y)
	}
}
