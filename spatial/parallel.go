package spatial

import (
	"sync"
	"sync/atomic"
)

// pointsPerHelper is enough work to pay for starting a goroutine.
const pointsPerHelper = 10_000

// A piece is the cells of one node, which one goroutine builds.
type piece struct {
	starts []uint32
	node   *node
}

// share does the rest of split with the builder's helpers, once the points are ranked. Pieces have ranges of dst, and
// of the builder's cells and order, to themselves.
func (b *builder) share(dst, src []Point, starts []uint32) *node {
	var pieces []*piece
	join := b.cut(starts, len(src)/(8*(b.helpers+1)), &pieces)
	largest := 0
	for _, p := range pieces {
		largest = max(largest, pointsIn(p.starts))
	}
	var taken atomic.Int64
	work := func() {
		own := newBuilder(b.capacity, largest)
		for i := int(taken.Add(1)); i <= len(pieces); i = int(taken.Add(1)) {
			p := pieces[i-1]
			from, to := p.starts[0], p.starts[len(p.starts)-1]
			own.cells, own.order = b.cells[from:to], b.order[from:to]
			gather(dst[from:to], src, own.order)
			p.node = own.assemble(dst, p.starts)
		}
	}
	var helpers sync.WaitGroup
	for range b.helpers {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return join()
}

// cut appends pieces of at most so many points, where the grid allows, and returns what joins their nodes.
func (b *builder) cut(starts []uint32, most int, pieces *[]*piece) (join func() *node) {
	if b.isGroup(starts) || pointsIn(starts) <= most {
		p := &piece{starts: starts}
		*pieces = append(*pieces, p)
		return func() *node { return p.node }
	}
	var joins [4]func() *node
	for i := range joins {
		joins[i] = b.cut(quarterOf(starts, i), most, pieces)
	}
	return func() *node { return b.parentOf([4]*node{joins[0](), joins[1](), joins[2](), joins[3]()}) }
}

func pointsIn(starts []uint32) int { return int(starts[len(starts)-1] - starts[0]) }
