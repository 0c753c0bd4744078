package spatial

import (
	"iter"
	"math"
)

// Nearest returns the points of n with their [Distance] from (x, y), by
// distance and then by ID. It works only as far as the loop goes, so break
// after k points for the k nearest.
func (n Node) Nearest(x, y float64, f Filter) iter.Seq2[Point, float64] {
	return func(yield func(Point, float64) bool) { n.node.nearest(x, y, f, yield) }
}

func (n *node) nearest(x, y float64, f Filter, yield func(Point, float64) bool) {
	var room [48]lead // enough for the first few hundred points of an ordinary tree
	from := origin{x, y}
	leads := from.start(room[:0], n)
	for len(leads) > 0 {
		leads = from.settle(leads)
		if p := leads[0].point(); f.accepts(p) && !yield(*p, leads[0].distance) {
			return
		}
		leads = from.advance(leads)
	}
}

// Cursor is [Node.Nearest] for callers that pull one point at a time. The zero
// Cursor has no points. A Cursor is for one goroutine at a time.
type Cursor struct {
	from  origin
	leads frontier
	given bool // the first lead is a point that Next has returned
}

// Start begins a search of n from (x, y), reusing the memory of the last one.
func (c *Cursor) Start(n Node, x, y float64) {
	clear(c.leads)
	c.from = origin{x, y}
	c.given = false
	c.leads = c.from.start(c.leads[:0], n.node)
}

// Next returns the nearest point not yet returned, or false if none is left.
func (c *Cursor) Next() (p Point, distance float64, ok bool) {
	if c.given {
		c.leads = c.from.advance(c.leads)
	}
	c.given = len(c.leads) > 0
	if !c.given {
		return Point{}, 0, false
	}
	c.leads = c.from.settle(c.leads)
	return *c.leads[0].point(), c.leads[0].distance, true
}

// origin is where a search measures from. Its methods take and return the
// frontier by value, which lets a short search keep it on the stack.
type origin struct{ x, y float64 }

// A leaf of up to this many points has one lead, and is scanned again for each
// point taken from it. A larger one has a lead for each point.
const rescanLimit = 128

func (o origin) start(leads frontier, n *node) frontier {
	if n == nil || math.IsNaN(o.x) || math.IsNaN(o.y) {
		return leads
	}
	return o.open(leads, n, 0)
}

// settle opens nodes until the first of the leads, of which there must be some, is a point.
func (o origin) settle(leads frontier) frontier {
	for leads[0].index < 0 {
		first := leads[0]
		leads = leads.pop()
		if first.index == wholeNode {
			leads = o.open(leads, first.node, first.distance)
			continue
		}
		own := first.node.centre.quarter(o.x, o.y)
		for i, q := range &first.node.quarters {
			if q != nil && i != own {
				leads = leads.push(nodeLead(q, wholeNode, length(q.bounds.gap(o.x, o.y))))
			}
		}
	}
	return leads
}

// open goes down from n, whose points are at least floor away, to the leaf on
// the origin's side, and leaves leads to all that it passes.
func (o origin) open(leads frontier, n *node, floor float64) frontier {
	for !n.isLeaf() {
		across := min(sideDistance(o.x, n.centre.x), sideDistance(o.y, n.centre.y))
		leads = leads.push(nodeLead(n, otherQuarters, math.Float64frombits(max(across, math.Float64bits(floor)))))
		n = n.quarters[n.centre.quarter(o.x, o.y)]
		if n == nil {
			return leads
		}
	}
	switch {
	case n.piled:
		for _, part := range &n.quarters {
			if part != nil {
				leads = leads.push(lead{Distance(n.bounds.MinX, n.bounds.MinY, o.x, o.y), part.firstID(), part, wholeNode})
			}
		}
		return leads
	case n.bounds.isSpot():
		return leads.push(o.pointLead(n, 0))
	case len(n.points) > rescanLimit:
		for i := range n.points {
			leads = leads.push(o.pointLead(n, i))
		}
		return leads
	default:
		return leads.push(o.pointLead(n, o.after(n.points, 0, -1)))
	}
}

// sideDistance returns the bits of |a-b|, which sort as distances do, with NaN last.
func sideDistance(a, b float64) uint64 { return math.Float64bits(a-b) &^ (1 << 63) }

// advance replaces the first lead, a point, with the next of its leaf.
func (o origin) advance(leads frontier) frontier {
	n, index := leads[0].node, leads[0].index
	if n.bounds.isSpot() {
		if index+1 < len(n.points) {
			return leads.replaceFirst(o.pointLead(n, index+1))
		}
	} else if len(n.points) <= rescanLimit {
		if next := o.after(n.points, leads[0].distance, index); next >= 0 {
			return leads.replaceFirst(o.pointLead(n, next))
		}
	}
	return leads.pop()
}

func (o origin) pointLead(leaf *node, index int) lead {
	p := &leaf.points[index]
	return lead{Distance(p.X, p.Y, o.x, o.y), p.ID, leaf, index}
}

// after returns the index of the point that follows the one at the given
// distance and index, or -1 if that was the last.
func (o origin) after(points []Point, distance float64, index int) int {
	// Distances are compared as bits, less those of the last one: the points
	// already taken wrap around to huge values, and the choice needs no branch.
	last := math.Float64bits(distance)
	best, bestIndex := uint64(math.MaxInt64), -1
	for i := range points {
		dx, dy := points[i].X-o.x, points[i].Y-o.y
		s := squared(dx, dy)
		d := math.Sqrt(s)
		if s < minSquare || s > maxSquare {
			d = length(dx, dy)
		}
		beyond := math.Float64bits(d) - last
		taken := uint64(bit(beyond == 0) & bit(i <= index))
		beyond -= taken
		if beyond < best {
			best, bestIndex = beyond, i
		}
	}
	return bestIndex
}
