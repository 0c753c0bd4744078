package subsystems

import (
	"cmp"
	"sync"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

// defaultLimit makes groups large enough that their borders are a small part of them, and small enough for a cache.
const defaultLimit = 2048

// A Worker does work on groups of entities that are near each other, on several goroutines. It starts as one instance,
// at the root of the quad tree. Where a node holds more of its entities than its limit, the instance becomes four, on
// the node's quarters, and they join again when the crowd has left.
//
// Each instance has a scratch value of type S, which starts as zero and is kept while its node is. It is for buffers:
// it is neither saved nor rolled back, so results must not depend on what an earlier tick left in it.
type Worker[S any] struct {
	where store.Condition
	limit int
	work  func(*Group, *S) error

	nodes     []store.Node
	scratch   []*S               // by node
	instances map[spatial.Box]*S // by cell
	buffers   sync.Pool          // of *Group
}

// NewWorker returns a worker for the entities that have a position and meet a condition. A limit of 0 means 2,048, and
// one below the capacity of the world's tree means that capacity. Give its Run to [Func], or call it from a subsystem.
func NewWorker[S any](where store.Condition, limit int, work func(g *Group, scratch *S) error) *Worker[S] {
	w := &Worker[S]{where: where, limit: cmp.Or(limit, defaultLimit), work: work, instances: map[spatial.Box]*S{}}
	w.buffers.New = func() any { return new(Group) }
	return w
}

// A Group is the share of one instance of a [Worker]. It and its slices are good until the work returns.
//
// Its transaction reads every entity as it was before Run, even those that the group has written. It may set and remove
// components of its members only, may despawn any entity, and has no SQL and no Try. To spawn, use Queue. All of that,
// with the events and requests, takes effect when every group is done, in a fixed order.
type Group struct {
	Tick
	Node    store.Node
	Members []store.Point // never empty, and in a fixed order; not to be changed

	where store.Condition
	near  Neighbourhood
}

// Run calls the work once for each group. Of several errors it always returns the same one, and a panic on any
// goroutine is raised again on the caller's. A worker is for one loop, since Run must not overlap itself.
func (w *Worker[S]) Run(t *Tick) error {
	if w.work == nil {
		return misuse("the worker has no function")
	}
	if err := w.plan(t.Tx); err != nil {
		return err
	}
	w.assignScratch()
	defer clear(w.nodes) // They hold on to the tree.
	t.runs++
	return t.Parallel(w.nodes, func(i int, tx *store.Tx) error {
		g := w.buffers.Get().(*Group)
		defer w.release(g)
		g.Node = w.nodes[i]
		g.where = w.where
		g.Tick = Tick{Tx: tx, DT: t.DT, Number: t.Number, stream: t.stream}
		g.stream.run = t.runs
		g.stream.group = i
		for p := range g.Node.All() {
			g.Members = append(g.Members, p)
		}
		if len(g.Members) == 0 {
			return nil
		}
		return w.work(g, w.scratch[i])
	})
}

func (w *Worker[S]) release(g *Group) {
	*g = Group{Members: g.Members[:0], near: g.near}
	w.buffers.Put(g)
}

// plan lists the nodes of the groups. One goroutine must do this alone, so it counts as little as it can.
func (w *Worker[S]) plan(tx *store.Tx) error {
	position, err := store.Bind[store.Position](tx.World())
	if err != nil {
		return err
	}
	limit := max(w.limit, tx.World().TreeCapacity())
	foreign := position.Len(tx)
	store.Runs1(tx, position, func(own []store.Handle, _ store.Slice[store.Position]) { foreign -= len(own) }, w.where)

	// A node is given twice, since the number of all its entities is known, and only the worker's own need counting.
	var divide func(all, own store.Node)
	divide = func(all, own store.Node) {
		quarters, split := all.Children()
		if n := all.Len(); !split || n <= limit || n-foreign <= limit && !exceeds(own, limit) {
			w.nodes = append(w.nodes, own)
			return
		}
		ownQuarters, _ := own.Children()
		for i := range quarters {
			divide(quarters[i], ownQuarters[i])
		}
	}
	w.nodes = w.nodes[:0]
	divide(tx.Space(store.Condition{}), tx.Space(w.where))
	return tx.Err()
}

func exceeds(n store.Node, limit int) bool {
	for range n.All() {
		limit--
		if limit < 0 {
			return true
		}
	}
	return false
}

// assignScratch keeps the instances whose node is still a group, and makes the rest.
func (w *Worker[S]) assignScratch() {
	clear(w.scratch)
	w.scratch = w.scratch[:0]
	for _, n := range w.nodes {
		scratch := w.instances[n.Cell()]
		if scratch == nil {
			scratch = new(S)
		}
		w.scratch = append(w.scratch, scratch)
	}
	clear(w.instances)
	for i, n := range w.nodes {
		w.instances[n.Cell()] = w.scratch[i]
	}
}
