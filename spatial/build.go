package spatial

import (
	"math"
	"math/bits"
)

const (
	maxGridLevels = 8 // so that a cell's number fits a uint16
	nodesPerBlock = 256
)

// builder makes a whole tree by a radix sort. It lays a grid over the points'
// square and counts the points of each cell, which tells it the leaves of
// several levels at once; then it moves each point straight to its leaf. A
// cell that is still too full gets a grid of its own.
type builder struct {
	capacity int
	helpers  int      // goroutines that may share its work
	cells    []uint16 // the cell of each point being sorted
	groups   []uint16 // for each cell, the first cell of its leaf
	next     []uint32 // for the first cell of a leaf, where its next point goes
	order    []uint32 // for each place in the result, the point that goes there
	starts   []uint32 // a stack of tables, one for each grid in use
	crowd    []Point  // a copy of the cell being sorted again
	nodes    []node   // not yet used
}

// build returns the node of points, which are finite and have the given bounds.
func build(capacity int, points []Point, bounds Box, helpers int) *node {
	sorted := make([]Point, len(points))
	if len(points) <= capacity || bounds.isSpot() {
		copy(sorted, points)
		unsignZeros(sorted)
		sortByID(sorted)
		return newLeaf(sorted)
	}
	b := newBuilder(capacity, len(points))
	b.helpers = helpers
	b.cells = make([]uint16, len(points))
	b.order = make([]uint32, len(points))
	return b.split(sorted, points, bounds)
}

// newBuilder returns a builder with grids for so many points. It still needs its cells and its order.
func newBuilder(capacity, points int) *builder {
	cells := 1 << (2 * gridLevels(points, capacity))
	return &builder{
		capacity: capacity,
		groups:   make([]uint16, cells),
		next:     make([]uint32, cells),
		starts:   make([]uint32, 0, cells+cells/4),
	}
}

// gridLevels picks a grid whose cells would be well under capacity if the points were spread evenly.
func gridLevels(points, capacity int) int {
	return min((bits.Len(uint(points/capacity))+3)/2, maxGridLevels)
}

// split sorts src into dst and returns its node.
func (b *builder) split(dst, src []Point, bounds Box) *node {
	cells := b.cells[:len(src)]
	levels := locate(cells, src, bounds, gridLevels(len(src), b.capacity))

	base := len(b.starts)
	b.starts = append(b.starts, make([]uint32, 1<<(2*levels)+1)...)
	starts := b.starts[base:]
	countCells(starts, cells)
	b.group(starts, 0)
	order := b.rank(len(src))
	if b.helpers > 0 {
		return b.share(dst, src, starts)
	}
	gather(dst, src, order)
	n := b.assemble(dst, starts)
	b.starts = b.starts[:base]
	return n
}

// locate finds each point's cell in a grid over the square of bounds, and
// returns how many levels the grid has. Cells are numbered in Z order, so those
// of any node are consecutive.
func locate(cells []uint16, points []Point, bounds Box, levels int) int {
	exponent := halfSide(bounds) + 1 - levels
	side, perSide := math.Ldexp(1, exponent), math.Ldexp(1, -exponent)
	farthest := max(-bounds.MinX, -bounds.MinY, bounds.MaxX, bounds.MaxY)
	if !finite(side) || farthest*perSide > 1<<62 {
		// Columns cannot be numbered at this scale, but comparisons still give one level.
		c := centreOf(bounds)
		for i := range points {
			cells[i] = uint16(c.quarter(points[i].X, points[i].Y))
		}
		return 1
	}
	mask := uint16(1<<(2*levels) - 1)
	var flip uint16
	if crossesAxis(bounds) {
		flip = (upperX | upperY) << (2 * (levels - 1)) // negative columns and rows come first
	}
	for i := range points {
		column, row := floorDiv(points[i].X, side, perSide), floorDiv(points[i].Y, side, perSide)
		cells[i] = interleave(uint8(column), uint8(row))&mask ^ flip
	}
	return levels
}

// floorDiv returns the floor of v/side, even if the quotient underflows.
func floorDiv(v, side, perSide float64) int64 {
	i := int64(v * perSide)
	return i - int64(bit(float64(i)*side > v))
}

func interleave(column, row uint8) uint16 { return spreadBits[column] | spreadBits[row]<<1 }

// spreadBits holds each byte with its bit i moved to bit 2i.
var spreadBits = func() (table [256]uint16) {
	for i := range table {
		table[i] = table[i/2]<<2 | uint16(i%2)
	}
	return table
}()

// countCells sets starts[c], which was 0, to the number of points in cells before c.
func countCells(starts []uint32, cells []uint16) {
	for _, c := range cells {
		starts[c]++
	}
	var sum uint32
	for c, count := range starts {
		starts[c] = sum
		sum += count
	}
}

// isGroup reports whether the cells of starts need no dividing on this grid.
func (b *builder) isGroup(starts []uint32) bool {
	return len(starts) == 2 || pointsIn(starts) <= b.capacity
}

// group gives the cells of each leaf one place to fill, so that the leaf keeps the order of the input.
func (b *builder) group(starts []uint32, first int) {
	cells := len(starts) - 1
	if !b.isGroup(starts) {
		for at := 0; at < cells; at += cells / 4 {
			b.group(starts[at:at+cells/4+1], first+at)
		}
	} else if starts[0] != starts[cells] {
		b.next[first] = starts[0]
		groups := b.groups[first : first+cells]
		for i := range groups {
			groups[i] = uint16(first)
		}
	}
}

// rank sorts the indexes of so many points by their groups. Indexes fit in the
// cache, and scattered reads of the points cost less than scattered writes.
func (b *builder) rank(points int) []uint32 {
	groups, next, order := b.groups, b.next, b.order[:points]
	for i, c := range b.cells[:points] {
		at := &next[groups[c]]
		order[*at] = uint32(i)
		*at++
	}
	return order
}

func gather(dst, src []Point, order []uint32) {
	dst = dst[:len(order)]
	for i, from := range order {
		dst[i] = src[from]
	}
}

// assemble returns the node of the cells of starts, whose points are in place.
func (b *builder) assemble(points []Point, starts []uint32) *node {
	cells := len(starts) - 1
	if b.isGroup(starts) {
		return b.finish(points[starts[0]:starts[cells]])
	}
	var quarters [4]*node
	for i := range quarters {
		quarters[i] = b.assemble(points, quarterOf(starts, i))
	}
	return b.parentOf(quarters)
}

// quarterOf returns the starts of one quarter of the cells of starts.
func quarterOf(starts []uint32, i int) []uint32 {
	cells := len(starts) - 1
	return starts[i*cells/4 : (i+1)*cells/4+1]
}

func (b *builder) parentOf(quarters [4]*node) *node {
	if only, ok := onlyQuarter(quarters); ok {
		return only
	}
	return b.newNode().join(quarters)
}

// finish returns the node of one group of cells.
func (b *builder) finish(points []Point) *node {
	if len(points) == 0 {
		return nil
	}
	bounds := boundsOf(points)
	if len(points) > b.capacity && !bounds.isSpot() {
		b.crowd = append(b.crowd[:0], points...)
		return b.split(points, b.crowd, bounds)
	}
	if bounds.touchesAxis() {
		unsignZeros(points)
	}
	sortByID(points)
	leaf := b.newNode()
	leaf.points = points
	leaf.bounds = bounds
	leaf.count = len(points)
	return leaf
}

func (b *builder) newNode() *node {
	if len(b.nodes) == 0 {
		b.nodes = make([]node, min(nodesPerBlock, 4*(len(b.cells)/b.capacity)+1))
	}
	n := &b.nodes[0]
	b.nodes = b.nodes[1:]
	return n
}
