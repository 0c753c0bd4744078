package state

import (
	"math"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Lookup appends, in order, the slots of the entities that have values in all of an index's columns. It finds no ref
// that is none.
func (s *Snapshot) Lookup(slots []pages.Slot, ix *Index, values []cell.Cell) []pages.Slot {
	s.eachPosting(ix, values, func(p posting) bool {
		slots = append(slots, p.slot)
		return true
	})
	return slots
}

func (s *Snapshot) eachPosting(ix *Index, values []cell.Cell, fn func(posting) bool) {
	if ix.hasNone(values) {
		return
	}
	k := ix.key(values)
	mayLag := !ix.table.Multiple // A loop may have changed the row through a pointer.
	s.treeOf(ix).Ascend(posting{key: k}, func(p posting) bool {
		if p.key != k {
			return false
		}
		return mayLag && !s.holds(p.slot, ix.Columns, values) || fn(p)
	})
}

// holds reports whether any of an entity's rows has the values in the columns, all of one table.
func (s *Snapshot) holds(slot pages.Slot, columns []*Column, values []cell.Cell) bool {
	rows := s.Rows(columns[0].Table, slot)
	for i := range rows.Len {
		if rowHolds(rows.At(i), columns, values) {
			return true
		}
	}
	return false
}

func rowHolds(row pages.Row, columns []*Column, values []cell.Cell) bool {
	for i, c := range columns {
		if c.Comparable(row.Cell(c.Field)) != c.Comparable(values[i]) {
			return false
		}
	}
	return true
}

// A Span is a stretch of an index: the rows with given values in its first columns, and within bounds in the next.
type Span struct {
	Index      *Index
	Equal      []cell.Cell
	Low, High  Bound
	Descending bool
}

// A Bound is one end of a span. The zero one is open.
type Bound struct {
	Value            cell.Cell
	Given, Exclusive bool
}

const afterAllSlots = pages.Slot(math.MaxUint32)

// edge returns a place between postings: before all that start with the span's values and a bound's, or after them.
func (span *Span) edge(b Bound, high bool) posting {
	var buf [4]cell.Cell
	values, after := append(buf[:0], span.Equal...), high
	if b.Given {
		values = append(values, b.Value)
		after = high != b.Exclusive
	}
	if len(values) == 0 {
		return posting{}
	}
	p := posting{key: span.Index.key(values)}
	if after {
		p.slot = afterAllSlots
		if len(values) < len(span.Index.Columns) {
			p.tail += afterAllColumns
		}
	}
	return p
}

// An IndexCursor gives the slots of a span in the order of their keys, and those with equal keys in their own order,
// also when it descends. It reads the index as it was at [Snapshot.Seek], a few postings at a time.
type IndexCursor struct {
	tree       *tree
	low, high  posting // the edges of what is left
	bounded    bool    // whether high counts
	descending bool
	group      posting // when descending: the next posting that has the key in hand
	inGroup    bool

	batch []pages.Slot
	next  int // in the batch
	want  int // the size of the next batch
}

// Seek puts a cursor, which may have been used before, at the start of a span.
func (s *Snapshot) Seek(c *IndexCursor, span Span) {
	*c = IndexCursor{
		tree:       s.treeOf(span.Index),
		low:        span.edge(span.Low, false),
		high:       span.edge(span.High, true),
		bounded:    span.High.Given || len(span.Equal) > 0,
		descending: span.Descending,
		batch:      c.batch[:0],
		want:       2,
	}
	if s.draft != nil && !c.tree.walked.Load() {
		c.tree.walked.Store(true)
	}
}

// Next returns the next slot. That of a multiple component comes once for each of its keys.
func (c *IndexCursor) Next() (pages.Slot, bool) {
	if c.next == len(c.batch) && !c.refill() {
		return 0, false
	}
	c.next++
	return c.batch[c.next-1], true
}

func (c *IndexCursor) refill() bool {
	const maxBatch = 256
	c.batch = c.batch[:0]
	c.next = 0
	switch {
	case c.tree == nil:
	case c.descending:
		c.descend()
	default:
		c.ascend()
	}
	if len(c.batch) < c.want {
		c.tree = nil
	}
	c.want = min(4*c.want, maxBatch)
	return len(c.batch) > 0
}

func (c *IndexCursor) ascend() {
	c.tree.Ascend(c.low, func(p posting) bool {
		if c.bounded && comparePostings(p, c.high) >= 0 {
			return false
		}
		c.batch = append(c.batch, p.slot)
		c.low = posting{key: p.key, slot: p.slot + 1}
		return len(c.batch) < c.want
	})
}

func (c *IndexCursor) descend() {
	for len(c.batch) < c.want && (c.inGroup || c.enterGroup()) {
		c.tree.Ascend(c.group, func(p posting) bool {
			if p.key != c.group.key {
				return false
			}
			c.batch = append(c.batch, p.slot)
			c.group.slot = p.slot + 1
			return len(c.batch) < c.want
		})
		c.inGroup = len(c.batch) == c.want
	}
}

// enterGroup takes the highest key that is left.
func (c *IndexCursor) enterGroup() bool {
	last, found := posting{}, false
	take := func(p posting) bool {
		found = !c.bounded || comparePostings(p, c.high) < 0
		last = p
		return !found
	}
	if c.bounded {
		c.tree.Descend(c.high, take)
	} else {
		c.tree.Reverse(take)
	}
	if !found || comparePostings(last, c.low) < 0 {
		return false
	}
	c.group = posting{key: last.key}
	c.high = c.group
	c.bounded = true
	return true
}
