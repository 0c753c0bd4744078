package spatial

import (
	"iter"
	"math/bits"
)

// Pairs returns every pair of n's points whose [Distance] is at most distance
// and which f both accepts. Each pair comes once, with the lower ID first.
func (n Node) Pairs(distance float64, f Filter) iter.Seq2[Point, Point] {
	return func(yield func(Point, Point) bool) { n.node.pairs(distance, f, yield) }
}

func (n *node) pairs(distance float64, f Filter, yield func(Point, Point) bool) {
	if distance >= 0 {
		search := pairSearch{newReach(distance), f, yield}
		search.within(n)
	}
}

// The methods of pairSearch return false once yield has.
type pairSearch struct {
	reach
	filter Filter
	yield  func(Point, Point) bool
}

func (s *pairSearch) within(n *node) bool {
	if n == nil {
		return true
	}
	if n.isLeaf() {
		return s.withinLeaf(n.leafPoints())
	}
	for i, q := range &n.quarters {
		if !s.within(q) {
			return false
		}
		for _, other := range n.quarters[i+1:] {
			if !s.between(q, other) {
				return false
			}
		}
	}
	return true
}

func (s *pairSearch) withinLeaf(points []Point) bool {
	for i := range points {
		if !s.match(&points[i], points[i+1:]) {
			return false
		}
	}
	return true
}

// between finds the pairs that have one point in a and one in b.
func (s *pairSearch) between(a, b *node) bool {
	if a == nil || b == nil || !s.covers(gapBetween(&a.bounds, &b.bounds)) {
		return true
	}
	if a.isLeaf() && b.isLeaf() {
		return s.betweenLeaves(a, b)
	}
	if a.isLeaf() || !b.isLeaf() && b.count > a.count {
		a, b = b, a
	}
	for _, q := range &a.quarters {
		if !s.between(q, b) {
			return false
		}
	}
	return true
}

func (s *pairSearch) betweenLeaves(a, b *node) bool {
	points, others := a.leafPoints(), b.leafPoints()
	for i := range points {
		if p := &points[i]; !s.misses(b.bounds.gap(p.X, p.Y)) && !s.match(p, others) {
			return false
		}
	}
	return true
}

// match pairs p with each of others that is within reach.
func (s *pairSearch) match(p *Point, others []Point) bool {
	if !s.filter.accepts(p) {
		return true
	}
	for ; len(others) > 0; others = others[min(batch, len(others)):] {
		for m := s.mask(p.X, p.Y, others); m != 0; m &= m - 1 {
			low, high := p, &others[bits.TrailingZeros64(m)]
			if !s.filter.accepts(high) {
				continue
			}
			if low.ID > high.ID {
				low, high = high, low
			}
			if !s.yield(*low, *high) {
				return false
			}
		}
	}
	return true
}

func gapBetween(a, b *Box) (dx, dy float64) {
	return positivePart(a.MinX-b.MaxX) + positivePart(b.MinX-a.MaxX), positivePart(a.MinY-b.MaxY) + positivePart(b.MinY-a.MaxY)
}
