package store

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A queue is what an inner transaction has asked for. The world keeps its memory for the next.
type queue struct {
	writes []write
	calls  []func(*Tx)
	arenas []arena // by table

	view  *state.Snapshot // nil if it may write any entity
	cell  spatial.Box
	where Condition
}

// An arena holds values until they are written.
type arena struct {
	rows pages.Rows
	used int
}

// Queue has fn run on the outer transaction once a parallel loop is over, in a fixed order. It is how a parallel body
// spawns, or writes an entity that is not its own. Outside a parallel body, fn runs at once.
func (tx *Tx) Queue(fn func(*Tx)) {
	switch {
	case tx.reading() == nil:
	case tx.queue != nil:
		tx.queue.calls = append(tx.queue.calls, fn)
	case tx.inner:
		tx.writing("Queue")
	default:
		fn(tx)
	}
}

func (q *queue) confine(view *state.Snapshot, n Node) {
	q.view = view
	q.cell = n.Cell()
	q.where = n.where
	if n.tx == nil {
		q.cell.MinX = math.NaN() // The zero Node has no entities.
	}
}

func (q *queue) owns(slot pages.Slot) bool {
	if q.view == nil {
		return true
	}
	row, placed := q.view.Map(q.view.Catalog.Position).Row(slot)
	if !placed {
		return false
	}
	p := pages.As[Position](row)
	return p.X >= q.cell.MinX && p.X < q.cell.MaxX && p.Y >= q.cell.MinY && p.Y < q.cell.MaxY && q.view.Matches(q.where.test, slot)
}

func (q *queue) put(t *state.Table, slot pages.Slot, rows pages.Rows) {
	q.writes = append(q.writes, write{table: t, slot: slot, rows: rows})
}

func (q *queue) edit(t *state.Table, slot pages.Slot) pages.Row {
	a := &q.arenas[t.ID]
	if a.used == a.rows.Len {
		*a = arena{rows: t.Layout.Make(2*a.used+64, pages.Rows{})}
	}
	rows := a.rows.One(a.used)
	a.used++
	q.put(t, slot, rows)
	return rows.At(0)
}

func (q *queue) reset() {
	*q = queue{writes: slices.Delete(q.writes, 0, len(q.writes)), calls: slices.Delete(q.calls, 0, len(q.calls)), arenas: q.arenas}
	for i := range q.arenas {
		q.arenas[i].used = 0
	}
}

// spareQueues returns n empty queues, or none for a transaction that cannot write.
func (tx *Tx) spareQueues(n int) []*queue {
	if tx.draft == nil {
		return nil
	}
	queues := tx.world.queues
	tx.world.queues = nil
	for len(queues) < n {
		queues = append(queues, &queue{arenas: make([]arena, len(tx.draft.Catalog.Tables))})
	}
	return queues
}

func (tx *Tx) apply(queues []*queue) {
	for _, q := range queues {
		for _, w := range q.writes {
			tx.Fail(w.apply(tx.draft))
		}
	}
	for _, q := range queues {
		for _, call := range q.calls {
			call(tx)
		}
		q.reset()
	}
	if queues != nil {
		tx.world.queues = queues
	}
}
