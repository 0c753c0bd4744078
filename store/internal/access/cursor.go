package access

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Cursor gives the slots that a path leads to. It can be used again and again.
type Cursor struct {
	// CheapScans says that its user scans a table a page at a time, so that a map is worth building only later.
	CheapScans bool

	world *World
	path  *Path
	mode  mode
	key   []cell.Cell
	index state.IndexCursor
	list  []pages.Slot // in hand; it may be a grouping's
	own   []pages.Slot
	from  pages.Slot // where a scan goes on
	ahead pages.Slot // the first of the next ties
}

// A mode says where a cursor gets slots once its list is used up.
type mode uint8

const (
	ended    mode = iota
	scanning      // from the table
	matching      // from the table, those that have the key
	walking       // from the index
	tying         // from the index, sorting those that tie in the order's first term
)

// Start begins on a path, with a value for each of its constraints.
func (c *Cursor) Start(w *World, p *Path, values []sqlvalue.Value) error {
	c.Close()
	c.world, c.path = w, p
	if slices.ContainsFunc(values, func(v sqlvalue.Value) bool { return v.Kind == sqlvalue.Null }) {
		return nil
	}
	for _, i := range p.equal {
		key, match := KeyOf(p.constraints[i].Column, values[i])
		switch match {
		case NoRow:
			return nil
		case AnyRow:
			c.scan()
			return nil
		}
		c.key = append(c.key, key)
	}
	switch p.method {
	case byScan:
		c.scan()
	case byKey:
		c.lookUp()
	case byGroup:
		c.inGroup()
	case byArea:
		return c.inArea(values)
	default:
		c.inSpan(values)
	}
	return nil
}

// Close lets go of the version.
func (c *Cursor) Close() {
	if c.mode == walking || c.mode == tying {
		c.index = state.IndexCursor{}
	}
	c.mode = ended
	c.list = nil
	c.key = c.key[:0]
}

// Scans reports whether the cursor has nothing better than to look at every row.
func (c *Cursor) Scans() bool { return c.mode == scanning || c.mode == matching }

func (c *Cursor) scan() {
	c.mode, c.from = scanning, 0
	if c.path.method != inOrder {
		return
	}
	c.own = c.own[:0]
	for slot, ok := c.nextRow(); ok; slot, ok = c.nextRow() {
		c.own = append(c.own, slot)
	}
	c.sort()
	c.mode = ended
}

func (c *Cursor) lookUp() {
	if c.path.index.Unique {
		c.own = c.world.View.Lookup(c.own[:0], c.path.index, c.key)
		c.list = c.own
		return
	}
	c.world.View.Seek(&c.index, state.Span{Index: c.path.index, Equal: c.key})
	c.mode = walking
}

func (c *Cursor) inGroup() {
	if groups := c.world.grouping(c.path.constraints[c.path.equal[0]].Column, c.CheapScans); groups != nil {
		c.list = groups[c.key[0]]
	} else {
		c.mode, c.from = matching, 0
	}
}

// inArea lists the slots in a box that is no smaller than the constraints allow.
func (c *Cursor) inArea(values []sqlvalue.Value) error {
	tree, err := c.world.View.Tree()
	if err != nil {
		return err
	}
	low, high := [2]float64{math.Inf(-1), math.Inf(-1)}, [2]float64{math.Inf(1), math.Inf(1)}
	for i, k := range c.path.constraints {
		axis, bound := slices.Index(c.path.table.Columns[:2], k.Column), boundOf(k, values[i])
		if axis >= 0 && bound.Given && k.Op.isLower() {
			low[axis] = max(low[axis], bound.Value.Float())
		} else if axis >= 0 && bound.Given && k.Op.isUpper() {
			high[axis] = min(high[axis], bound.Value.Float())
		}
	}
	c.own = c.own[:0]
	for p := range tree.Root().InBox(spatial.Box{MinX: low[0], MinY: low[1], MaxX: high[0], MaxY: high[1]}, nil) {
		c.own = append(c.own, pages.Slot(p.Tag))
	}
	slices.Sort(c.own)
	c.list = c.own
	return nil
}

func (c *Cursor) inSpan(values []sqlvalue.Value) {
	if c.world.Lending() { // The index may be behind the rows.
		c.scan()
		return
	}
	p := c.path
	span := state.Span{Index: p.index, Equal: c.key, Descending: p.method == inOrder && p.order[0].Desc}
	for i, k := range p.constraints {
		if k.Column != p.index.Columns[len(p.equal)] {
			continue
		}
		if k.Op.isLower() && !span.Low.Given {
			span.Low = boundOf(k, values[i])
		} else if k.Op.isUpper() && !span.High.Given {
			span.High = boundOf(k, values[i])
		}
	}
	c.world.View.Seek(&c.index, span)
	c.mode = walking
	if p.method == bySpan {
		c.listSpan()
	} else if !p.exact() {
		c.peek()
	}
}

// listSpan puts the span in the order of its slots, or gives it up for a scan once that would be quicker.
func (c *Cursor) listSpan() {
	most := 64 + c.world.View.Map(c.path.table).Len/32
	c.own = c.own[:0]
	for slot, ok := c.index.Next(); ok && len(c.own) <= most; slot, ok = c.index.Next() {
		c.own = append(c.own, slot)
	}
	c.Close()
	if len(c.own) > most {
		c.scan()
		return
	}
	slices.Sort(c.own)
	c.list = slices.Compact(c.own)
}

// Next returns the next slot.
func (c *Cursor) Next() (pages.Slot, bool) {
	if len(c.list) == 0 && c.mode == tying {
		c.takeTies()
	}
	switch {
	case len(c.list) > 0:
		slot := c.list[0]
		c.list = c.list[1:]
		return slot, true
	case c.mode == walking:
		return c.index.Next()
	case c.Scans():
		return c.nextRow()
	}
	return 0, false
}

func (c *Cursor) nextRow() (pages.Slot, bool) {
	m := c.world.View.Map(c.path.table)
	for {
		slot, ok := m.Next(c.from)
		if !ok {
			return 0, false
		}
		c.from = slot + 1
		if c.mode != matching || c.hasKey(slot) {
			return slot, true
		}
	}
}

func (c *Cursor) hasKey(slot pages.Slot) bool {
	column := c.path.constraints[c.path.equal[0]].Column
	rows := c.world.View.Rows(c.path.table, slot)
	for i := range rows.Len {
		if column.Comparable(rows.At(i).Cell(column.Field)) == c.key[0] {
			return true
		}
	}
	return false
}

// peek fetches the slot ahead.
func (c *Cursor) peek() {
	slot, ok := c.index.Next()
	c.ahead, c.mode = slot, tying
	if !ok {
		c.mode = ended
	}
}

func (c *Cursor) takeTies() {
	c.own = append(c.own[:0], c.ahead)
	for c.peek(); c.mode == tying && c.compare(c.own[0], c.ahead, c.path.order[:1]) == 0; c.peek() {
		c.own = append(c.own, c.ahead)
	}
	c.sort()
}

// sort takes the cursor's own slots in hand, in the path's order.
func (c *Cursor) sort() {
	slices.SortFunc(c.own, func(a, b pages.Slot) int {
		if order := c.compare(a, b, c.path.order); order != 0 {
			return order
		}
		return int(a) - int(b)
	})
	c.list = c.own
}

func (c *Cursor) compare(a, b pages.Slot, order []Term) int {
	for _, term := range order {
		if sign := sqlvalue.Compare(c.value(a, term.Column), c.value(b, term.Column)); sign != 0 && term.Desc {
			return -sign
		} else if sign != 0 {
			return sign
		}
	}
	return 0
}

func (c *Cursor) value(slot pages.Slot, column *state.Column) sqlvalue.Value {
	if column == nil {
		return sqlvalue.OfInt(int64(c.world.View.Handle(slot)))
	}
	return sqlvalue.OfCell(column.Codec, c.world.View.Rows(c.path.table, slot).At(0).Cell(column.Field))
}
