package store

import (
	"iter"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Point is an entity in the quad tree.
type Point struct {
	Handle Handle
	X, Y   float64
}

// A Node is a cell of the quad tree, with those of its entities that meet a condition. Its positions are those of the
// moment when [Tx.Space] was called, while the condition is tested as each entity comes up. Package spatial tells how
// the tree is shaped.
type Node struct {
	tx       *Tx
	view     *state.Snapshot
	node     spatial.Node
	where    Condition
	entities uint64 // the revision of the live entities, when the tree was theirs
}

// Space returns the root of the quad tree over the positions, with the writes so far. The tree catches up only when it
// is asked for: a few moves cost a few updates, and many cost a rebuild.
func (tx *Tx) Space(c Condition) Node {
	s := tx.asking(c)
	if s == nil {
		return Node{}
	}
	tree, err := s.Tree()
	if err != nil {
		tx.Fail(err)
		return Node{}
	}
	return Node{tx, s, tree.Root(), c, s.Handles.Rev}
}

// Where returns the node with only those of its entities that also meet a condition.
func (n Node) Where(c Condition) Node {
	if n.tx == nil {
		return n
	}
	if err := c.test.Valid(n.view.Catalog); err != nil {
		n.tx.Fail(err)
		return Node{}
	}
	n.where = And(n.where, c)
	return n
}

// has reports whether a point of the tree is one of the node's entities, which it may have stopped being since.
func (n *Node) has(p spatial.Point) bool {
	if n.tx.ended {
		n.tx.unusable()
		return false
	}
	slot := pages.Slot(p.Tag)
	return n.view.Handle(slot) == Handle(p.ID) && n.view.Matches(n.where.test, slot)
}

func pointOf(p spatial.Point) Point { return Point{Handle(p.ID), p.X, p.Y} }

// Len counts the node's entities.
func (n Node) Len() (count int) {
	if n.tx == nil || n.where.test == nil && !n.tx.ended && n.view.Handles.Rev == n.entities {
		return n.node.Len()
	}
	for range n.node.All(n.has) {
		count++
	}
	return count
}

// Cell returns the region that the node covers, which includes its lower edges and excludes its upper ones.
func (n Node) Cell() spatial.Box { return n.node.Cell() }

// Path returns a name for the node's cell that is the same in every world and fit for a file.
func (n Node) Path() string { return n.node.Path() }

// Children returns the four nodes that tile this one, under the same condition, or false if it is a leaf.
func (n Node) Children() (quarters [4]Node, split bool) {
	nodes, split := n.node.Children()
	for i := 0; split && i < len(nodes); i++ {
		n.node = nodes[i]
		quarters[i] = n
	}
	return quarters, split
}

// All loops over the node's entities.
func (n Node) All() iter.Seq[Point] {
	return func(yield func(Point) bool) {
		n.node.All(nil)(func(p spatial.Point) bool { return !n.has(p) || yield(pointOf(p)) })
	}
}

// InBox loops over the node's entities that are in a box or on its edges, in the order of All.
func (n Node) InBox(box spatial.Box) iter.Seq[Point] {
	return func(yield func(Point) bool) {
		n.node.InBox(box, nil)(func(p spatial.Point) bool { return !n.has(p) || yield(pointOf(p)) })
	}
}

// InRadius loops over the node's entities that are at most radius from (x, y), in the order of All.
func (n Node) InRadius(x, y, radius float64) iter.Seq[Point] {
	return func(yield func(Point) bool) {
		n.node.InRadius(x, y, radius, nil)(func(p spatial.Point) bool { return !n.has(p) || yield(pointOf(p)) })
	}
}

// Nearest loops over the node's entities with their distance from (x, y), by distance and then by handle. It works only
// as far as the loop goes, so break after k for the k nearest.
func (n Node) Nearest(x, y float64) iter.Seq2[Point, float64] {
	return func(yield func(Point, float64) bool) {
		n.node.Nearest(x, y, n.has)(func(p spatial.Point, distance float64) bool {
			return !n.has(p) || yield(pointOf(p), distance)
		})
	}
}

// Pairs loops over the pairs of the node's entities that are at most distance apart: each once, the lower handle first.
func (n Node) Pairs(distance float64) iter.Seq2[Point, Point] {
	return func(yield func(Point, Point) bool) {
		n.node.Pairs(distance, n.has)(func(a, b spatial.Point) bool {
			return !n.has(a) || !n.has(b) || yield(pointOf(a), pointOf(b))
		})
	}
}
