package spatial

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
)

// node is a set of points, and nil is the empty one. A split node has at least
// two quarters that are not nil. It does not know its cell, so trees can share
// it at different depths.
type node struct {
	points   []Point // of a leaf, by ID; nil if the node is split
	centre   centre
	quarters [4]*node
	bounds   Box // the smallest around its points
	count    int
	piled    bool // it is a leaf whose points are in its quarters; see pile.go
}

func (n *node) isLeaf() bool { return n.points != nil || n.piled }

func (n *node) len() int {
	if n == nil {
		return 0
	}
	return n.count
}

func newLeaf(points []Point) *node {
	return &node{points: points, bounds: boundsOf(points), count: len(points)}
}

// join makes a new node the parent of quarters, of which at least two are not nil, and returns it.
func (n *node) join(quarters [4]*node) *node {
	n.quarters = quarters
	for _, q := range quarters {
		if q == nil {
			continue
		}
		if n.count == 0 {
			n.bounds = q.bounds
		}
		n.bounds = n.bounds.union(q.bounds)
		n.count += q.count
	}
	n.centre = centreOf(n.bounds)
	return n
}

// onlyQuarter reports whether at most one quarter holds points, and returns it.
func onlyQuarter(quarters [4]*node) (only *node, ok bool) {
	for _, q := range quarters {
		if q == nil {
			continue
		}
		if only != nil {
			return nil, false
		}
		only = q
	}
	return only, true
}

// quartersAt divides a split node at c, which is its own centre or that of a larger square.
func (n *node) quartersAt(c centre) (quarters [4]*node) {
	if c == n.centre {
		return n.quarters
	}
	quarters[c.quarter(n.bounds.MinX, n.bounds.MinY)] = n
	return quarters
}

// Node is a cell of a tree with the points in it. Its queries see only those
// points. The zero Node is empty.
type Node struct {
	node *node
	cell Box
}

func plane() Box { return Box{math.Inf(-1), math.Inf(-1), math.Inf(1), math.Inf(1)} }

// Len returns the number of points in n, at any depth.
func (n Node) Len() int { return n.node.len() }

// Cell returns the region that n covers, which includes its lower edges and
// excludes its upper ones. The root's is the whole plane.
func (n Node) Cell() Box { return n.cell }

// Children returns the four nodes whose cells tile n's, or false if n is a
// leaf. Their order is low x and low y, high x and low y, low x and high y,
// high x and high y. They need not be of one size, and some may be empty.
func (n Node) Children() (quarters [4]Node, split bool) {
	if n.node == nil || n.node.isLeaf() {
		return quarters, false
	}
	c := n.node.centre
	if n.cell == plane() {
		c = centre{}
	}
	xs, ys := [3]float64{n.cell.MinX, c.x, n.cell.MaxX}, [3]float64{n.cell.MinY, c.y, n.cell.MaxY}
	for i, q := range n.node.quartersAt(c) {
		column, row := i%2, i/2
		quarters[i] = Node{q, Box{xs[column], ys[row], xs[column+1], ys[row+1]}}
	}
	return quarters, true
}

// Path returns a name for n's cell that is the same in every tree and fit for
// a file: "root", or 16 lower-case hexadecimal digits of a hash of the edges.
func (n Node) Path() string {
	if n.cell == plane() {
		return "root"
	}
	edges := make([]byte, 0, 32)
	for _, edge := range [...]float64{n.cell.MinX, n.cell.MinY, n.cell.MaxX, n.cell.MaxY} {
		edges = binary.BigEndian.AppendUint64(edges, math.Float64bits(edge))
	}
	sum := sha256.Sum256(edges)
	return hex.EncodeToString(sum[:8])
}
