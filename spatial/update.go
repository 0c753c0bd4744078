package spatial

import (
	"cmp"
	"slices"
)

// The functions of this file reorder the batch of points they are given. They
// allocate each node and leaf by itself, so that each is freed by itself.

// with returns n with points added.
func (n *node) with(points []Point, capacity int) *node {
	if len(points) == 0 {
		return n
	}
	bounds := boundsOf(points)
	if n != nil {
		bounds = bounds.union(n.bounds)
	}
	if bounds.isSpot() {
		sortByID(points)
		return n.piledWith(points, bounds)
	} else if n.len()+len(points) <= capacity {
		return new(node{points: n.mergedWith(points), bounds: bounds, count: n.len() + len(points)})
	}
	c := centreOf(bounds)
	var quarters [4]*node
	switch {
	case n == nil:
	case n.bounds.isSpot():
		quarters[c.quarter(n.bounds.MinX, n.bounds.MinY)] = n
	case n.isLeaf():
		points = slices.Concat(n.points, points)
	default:
		quarters = n.quartersAt(c)
	}
	for i, part := range c.partition(points) {
		quarters[i] = quarters[i].with(part, capacity)
	}
	return new(node).join(quarters)
}

// mergedWith returns the points of a leaf, or of nil, and the added ones, by ID.
func (n *node) mergedWith(added []Point) []Point {
	sortByID(added)
	var old []Point
	if n != nil {
		old = n.leafPoints()
	}
	merged := make([]Point, 0, len(old)+len(added))
	for _, p := range added {
		at := searchID(old, p.ID)
		merged = append(append(merged, old[:at]...), p)
		old = old[at:]
	}
	return append(merged, old...)
}

// without returns n less points, all of which it must hold.
func (n *node) without(points []Point, capacity int) (*node, error) {
	if len(points) == 0 {
		return n, nil
	}
	if n != nil && n.bounds.isSpot() {
		sortByID(points)
		return n.piledWithout(points)
	} else if n.len()-len(points) <= capacity || n.isLeaf() {
		return n.leafWithout(points)
	}
	quarters := n.quarters
	for i, part := range n.centre.partition(points) {
		var err error
		quarters[i], err = quarters[i].without(part, capacity)
		if err != nil {
			return nil, err
		}
	}
	if only, ok := onlyQuarter(quarters); ok {
		return only, nil
	}
	return new(node).join(quarters), nil
}

// leafWithout is without where what is left makes one leaf.
func (n *node) leafWithout(points []Point) (*node, error) {
	kept, err := n.appendExcept(make([]Point, 0, max(n.len()-len(points), 0)), points)
	if err != nil || len(kept) == 0 {
		return nil, err
	}
	sortByID(kept)
	return newLeaf(kept), nil
}

// appendExcept appends to kept the points of n other than those of gone, all of which it must hold.
func (n *node) appendExcept(kept, gone []Point) ([]Point, error) {
	if n == nil {
		return appendDifference(kept, nil, gone)
	}
	if n.isLeaf() {
		return appendDifference(kept, n.leafPoints(), gone)
	}
	for i, part := range n.centre.partition(gone) {
		var err error
		kept, err = n.quarters[i].appendExcept(kept, part)
		if err != nil {
			return nil, err
		}
	}
	return kept, nil
}

func appendDifference(kept, leaf, gone []Point) ([]Point, error) {
	sortByID(gone)
	for _, p := range gone {
		at := searchID(leaf, p.ID)
		if at == len(leaf) || leaf[at].ID != p.ID || leaf[at].X != p.X || leaf[at].Y != p.Y {
			return nil, pointError(p, ErrNotFound)
		}
		kept = append(kept, leaf[:at]...)
		leaf = leaf[at+1:]
	}
	return append(kept, leaf...), nil
}

// partition reorders points and returns those of each quarter.
func (c centre) partition(points []Point) [4][]Point {
	low, high := c.divide(points, upperY)
	var parts [4][]Point
	parts[0], parts[upperX] = c.divide(low, upperX)
	parts[upperY], parts[upperY|upperX] = c.divide(high, upperX)
	return parts
}

func (c centre) divide(points []Point, side int) (low, high []Point) {
	at := 0
	for i, p := range points {
		points[i], points[at] = points[at], p
		at += bit(c.quarter(p.X, p.Y)&side == 0)
	}
	return points[:at], points[at:]
}

// searchID returns the index of the first of the sorted points whose ID is at least id.
func searchID(points []Point, id int64) int {
	at, _ := slices.BinarySearchFunc(points, id, func(p Point, id int64) int { return cmp.Compare(p.ID, id) })
	return at
}

// sortByID is quick for points that are few or already in order, as a leaf's nearly always are.
func sortByID(points []Point) {
	const few = 64
	for i := 1; i < len(points); i++ {
		if points[i-1].ID <= points[i].ID {
			continue
		}
		if len(points) > few {
			slices.SortFunc(points, func(a, b Point) int { return cmp.Compare(a.ID, b.ID) })
			return
		}
		p, at := points[i], i
		for ; at > 0 && points[at-1].ID > p.ID; at-- {
			points[at] = points[at-1]
		}
		points[at] = p
	}
}
