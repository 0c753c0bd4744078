package spatial

import (
	"math/bits"
	"sort"
)

// No capacity can split the points of one spot, so a change to a leaf of many would copy them all. Such a leaf becomes
// a pile when it is first changed: its quarters then divide its points by two bits of their IDs, and a change copies
// only the path to a short leaf. To queries a pile is still one leaf.

// pileAbove is the number of points on one spot that a change may copy.
const pileAbove = 128

func (n *node) firstID() int64 {
	for i := 0; n.piled; i++ {
		if q := n.quarters[i]; q != nil {
			return q.firstID()
		}
	}
	return n.points[0].ID
}

func (n *node) lastID() int64 {
	for i := len(n.quarters) - 1; n.piled; i-- {
		if q := n.quarters[i]; q != nil {
			return q.lastID()
		}
	}
	return n.points[len(n.points)-1].ID
}

// A digit is the place of two bits in an ID.
type digit int

// partingDigit returns the highest in which two IDs differ.
func partingDigit(a, b int64) digit { return digit(max(bits.Len64(uint64(a^b))-1, 0) &^ 1) }

func (d digit) of(id int64) int { return int((uint64(id) ^ 1<<63) >> d & 3) }

// split divides sorted points that agree in the higher digits.
func (d digit) split(points []Point) (parts [4][]Point) {
	for i := range parts {
		end := sort.Search(len(points), func(at int) bool { return d.of(points[at].ID) > i })
		parts[i], points = points[:end:end], points[end:]
	}
	return parts
}

// partsAt divides the points of one spot at a digit, which is the highest that parts any of them or a higher one.
func (n *node) partsAt(d digit) (parts [4]*node) {
	switch {
	case n == nil:
	case !n.piled:
		for i, points := range d.split(n.points) {
			if len(points) > 0 {
				parts[i] = &node{points: points, bounds: n.bounds, count: len(points)}
			}
		}
	case d == partingDigit(n.firstID(), n.lastID()):
		parts = n.quarters
	default:
		parts[d.of(n.firstID())] = n
	}
	return parts
}

func pileOf(parts [4]*node, spot Box) *node {
	if only, ok := onlyQuarter(parts); ok {
		return only
	}
	return &node{quarters: parts, bounds: spot, count: parts[0].len() + parts[1].len() + parts[2].len() + parts[3].len(), piled: true}
}

// piledWith returns n, which may be nil, with sorted points added that are on its spot.
func (n *node) piledWith(points []Point, spot Box) *node {
	if len(points) == 0 {
		return n
	}
	first, last := points[0].ID, points[len(points)-1].ID
	if n != nil {
		first, last = min(first, n.firstID()), max(last, n.lastID())
	}
	if count := n.len() + len(points); count <= pileAbove || first == last {
		return &node{points: n.mergedWith(points), bounds: spot, count: count}
	}
	d := partingDigit(first, last)
	parts := n.partsAt(d)
	for i, added := range d.split(points) {
		parts[i] = parts[i].piledWith(added, spot)
	}
	return pileOf(parts, spot)
}

// piledWithout returns the points of one spot less some sorted ones, all of which it must hold.
func (n *node) piledWithout(points []Point) (*node, error) {
	if len(points) == 0 {
		return n, nil
	}
	if n.len() <= pileAbove || n.firstID() == n.lastID() || points[0].ID < n.firstID() || points[len(points)-1].ID > n.lastID() {
		return n.leafWithout(points)
	}
	d := partingDigit(n.firstID(), n.lastID())
	parts := n.partsAt(d)
	for i, gone := range d.split(points) {
		var err error
		parts[i], err = parts[i].piledWithout(gone)
		if err != nil {
			return nil, err
		}
	}
	return pileOf(parts, n.bounds), nil
}

// leafPoints returns those of a leaf, by ID. For a pile they are a copy.
func (n *node) leafPoints() []Point {
	if !n.piled {
		return n.points
	}
	points := make([]Point, 0, n.count)
	n.all(nil, func(p Point) bool {
		points = append(points, p)
		return true
	})
	return points
}
