package spatial

import (
	"iter"
	"math"
	"math/bits"
)

// Filter chooses the points that a query may return; nil accepts all. A query
// may ask about a point more than once, and about points it does not return.
type Filter func(Point) bool

func (f Filter) accepts(p *Point) bool { return f == nil || f(*p) }

// All returns the points of n in tree order: quarter by quarter as
// [Node.Children] lists them, and by ID within a leaf.
func (n Node) All(f Filter) iter.Seq[Point] {
	return func(yield func(Point) bool) { n.node.all(f, yield) }
}

// InBox returns the points inside b or on its edges, in the order of [Node.All].
func (n Node) InBox(b Box, f Filter) iter.Seq[Point] {
	return func(yield func(Point) bool) { n.node.inBox(&b, f, yield) }
}

// InRadius returns the points whose [Distance] from (x, y) is at most r, in the order of [Node.All].
func (n Node) InRadius(x, y, r float64, f Filter) iter.Seq[Point] {
	return func(yield func(Point) bool) { n.node.inRadius(x, y, r, f, yield) }
}

// The walks below return false once yield has.

func (n *node) all(f Filter, yield func(Point) bool) bool {
	if n == nil {
		return true
	}
	for i := range n.points {
		if p := &n.points[i]; f.accepts(p) && !yield(*p) {
			return false
		}
	}
	for _, q := range &n.quarters {
		if q != nil && !q.all(f, yield) {
			return false
		}
	}
	return true
}

// Leaves are tested a batch at a time into a mask, without branches, because
// no processor can predict which points will match.
const batch = 64

func yieldMasked(points []Point, mask uint64, f Filter, yield func(Point) bool) bool {
	for ; mask != 0; mask &= mask - 1 {
		if p := &points[bits.TrailingZeros64(mask)]; f.accepts(p) && !yield(*p) {
			return false
		}
	}
	return true
}

// descend returns the deepest node that holds all of n's points within b, or nil if there are none.
func (n *node) descend(b *Box) *node {
	for n != nil && !n.isLeaf() {
		q := n.centre.quarter(b.MinX, b.MinY)
		if q != n.centre.quarter(b.MaxX, b.MaxY) {
			break
		}
		n = n.quarters[q]
	}
	if n != nil && n.bounds.MinX <= b.MaxX && n.bounds.MaxX >= b.MinX && n.bounds.MinY <= b.MaxY && n.bounds.MaxY >= b.MinY {
		return n
	}
	return nil
}

// touched returns a mask of the quarters that b reaches.
func (c centre) touched(b *Box) uint {
	columns := bit(b.MinX < c.x)*0b0101 | bit(b.MaxX >= c.x)*0b1010
	rows := bit(b.MinY < c.y)*0b0011 | bit(b.MaxY >= c.y)*0b1100
	return uint(columns & rows)
}

func (n *node) inBox(b *Box, f Filter, yield func(Point) bool) bool {
	n = n.descend(b)
	if n == nil {
		return true
	}
	if b.Contains(n.bounds.MinX, n.bounds.MinY) && b.Contains(n.bounds.MaxX, n.bounds.MaxY) {
		return n.all(f, yield)
	}
	if n.isLeaf() {
		for rest := n.points; len(rest) > 0; rest = rest[min(batch, len(rest)):] {
			if !yieldMasked(rest, b.mask(rest), f, yield) {
				return false
			}
		}
		return true
	}
	for m := n.centre.touched(b); m != 0; m &= m - 1 {
		if !n.quarters[bits.TrailingZeros(m)].inBox(b, f, yield) {
			return false
		}
	}
	return true
}

// mask marks those of the first batch of points that b contains.
func (b *Box) mask(points []Point) (mask uint64) {
	minX, minY, maxX, maxY := b.MinX, b.MinY, b.MaxX, b.MaxY
	for i := min(batch, len(points)) - 1; i >= 0; i-- {
		x, y := points[i].X, points[i].Y
		mask = mask<<1 | uint64(bit(minX <= x)&bit(x <= maxX)&bit(minY <= y)&bit(y <= maxY))
	}
	return mask
}

// disc is the region within reach of (x, y).
type disc struct {
	x, y float64
	reach
	around Box
}

func (n *node) inRadius(x, y, r float64, f Filter, yield func(Point) bool) {
	if !(r >= 0) || math.IsNaN(x) || math.IsNaN(y) {
		return
	}
	d := disc{x: x, y: y, reach: newReach(r), around: plane()}
	// A point a little beyond r may have a distance that rounds to r.
	if wide := float64(r * (1 + 0x1p-40)); finite(wide) {
		d.around = Box{x - wide, y - wide, x + wide, y + wide}
	}
	n.inDisc(&d, f, yield)
}

func (n *node) inDisc(d *disc, f Filter, yield func(Point) bool) bool {
	n = n.descend(&d.around)
	if n == nil || d.misses(n.bounds.gap(d.x, d.y)) {
		return true
	} else if n.piled {
		return !d.covers(n.bounds.MinX-d.x, n.bounds.MinY-d.y) || n.all(f, yield)
	}
	if n.isLeaf() {
		for rest := n.points; len(rest) > 0; rest = rest[min(batch, len(rest)):] {
			if !yieldMasked(rest, d.mask(d.x, d.y, rest), f, yield) {
				return false
			}
		}
		return true
	}
	for m := n.centre.touched(&d.around); m != 0; m &= m - 1 {
		if !n.quarters[bits.TrailingZeros(m)].inDisc(d, f, yield) {
			return false
		}
	}
	return true
}

// mask marks those of the first batch of points that are within reach of (x, y).
func (r *reach) mask(x, y float64, points []Point) (mask uint64) {
	for i := min(batch, len(points)) - 1; i >= 0; i-- {
		mask = mask<<1 | uint64(bit(squared(points[i].X-x, points[i].Y-y) <= r.outside))
	}
	for m := mask; m != 0; m &= m - 1 {
		i := bits.TrailingZeros64(m)
		if dx, dy := points[i].X-x, points[i].Y-y; squared(dx, dy) >= r.inside && !r.covers(dx, dy) {
			mask &^= 1 << i
		}
	}
	return mask
}
