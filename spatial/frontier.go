package spatial

import "math"

// lead is a part of the tree that a nearest search has yet to visit.
type lead struct {
	distance float64 // of a point; for a node, at most that of any of its points
	id       int64
	node     *node
	index    int // of a point in the leaf, or one of the values below
}

const (
	wholeNode     = -1
	otherQuarters = -2 // all but the one on the origin's side
)

// nodeLead has the lowest ID, so that a node is opened before any point that it might tie with.
func nodeLead(n *node, part int, distance float64) lead {
	return lead{distance, math.MinInt64, n, part}
}

func (l *lead) point() *Point { return &l.node.points[l.index] }

func (l *lead) before(o *lead) bool {
	return l.distance < o.distance || l.distance == o.distance && l.id < o.id
}

// frontier is a binary heap of leads. One from container/heap would allocate for each.
type frontier []lead

func (f frontier) push(l lead) frontier {
	at := len(f)
	f = append(f, lead{})
	for at > 0 && l.before(&f[(at-1)/2]) {
		f[at] = f[(at-1)/2]
		at = (at - 1) / 2
	}
	f[at] = l
	return f
}

func (f frontier) pop() frontier {
	end := len(f) - 1
	last := f[end]
	f[end] = lead{} // or an idle Cursor would keep an old tree in memory
	if end == 0 {
		return f[:0]
	}
	return f[:end].replaceFirst(last)
}

func (f frontier) replaceFirst(l lead) frontier {
	at := 0
	for child := 1; child < len(f); child = 2*at + 1 {
		if child+1 < len(f) && f[child+1].before(&f[child]) {
			child++
		}
		if !f[child].before(&l) {
			break
		}
		f[at] = f[child]
		at = child
	}
	f[at] = l
	return f
}
