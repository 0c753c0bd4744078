package live

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// A cursor walks rows of a table: those at a list of slots, or else all.
type cursor struct {
	table   *table
	view    *state.Snapshot
	spawned schema.Handle // entities from this one on came after the statement began

	listed bool
	slots  []pages.Slot
	next   int // the place in the list, or else the slot, to go on from
	checks []check
	key    []cell.Cell
	wanted *state.Column // that must hold the key, in a scan

	done     bool
	slot     pages.Slot
	handle   schema.Handle
	template string
	rows     pages.Rows
	instance int
	copied   pages.Rows
}

// Open implements [virtual.Cursor].
func (c *cursor) Open() { c.view, c.spawned = c.table.session.View, c.table.session.View.NextHandle }

// Filter implements [virtual.Cursor].
func (c *cursor) Filter(number int, values virtual.Values) (err error) {
	p := &c.table.plans[number]
	c.listed, c.slots, c.next, c.checks, c.wanted, c.done = true, c.slots[:0], 0, c.checks[:0], nil, true
	for i, test := range p.tests {
		k, possible := c.table.checkOf(test, values.At(len(p.columns)+i).Any())
		if !possible {
			return nil
		}
		c.checks = append(c.checks, k)
	}
	switch p.access {
	case byScan:
		c.listed = false
	case byHandle:
		if h, whole := wholeOf(values.At(0)); whole {
			if slot, alive := c.view.Slot(schema.Handle(h)); alive {
				c.slots = append(c.slots, slot)
			}
		}
	case byArea:
		err = c.inArea()
	default:
		c.listed = c.lookUp(p, values)
	}
	c.done, c.rows, c.instance = false, pages.Rows{}, 0
	c.advance()
	return err
}

// Next implements [virtual.Cursor].
func (c *cursor) Next() error {
	c.instance++
	c.advance()
	return nil
}

// advance stops at the first row, from the current one on, that passes.
func (c *cursor) advance() {
	for {
		for ; c.instance < c.rows.Len; c.instance++ {
			if c.passes(c.rows.At(c.instance)) {
				c.hold()
				return
			}
		}
		if c.done = !c.nextSlot(); c.done {
			return
		}
		if c.handle, c.instance, c.rows = c.view.Handle(c.slot), 0, (pages.Rows{}); c.handle == 0 || c.handle >= c.spawned {
			continue
		} else if t := c.table.component; t != nil {
			c.rows = c.view.Rows(t, c.slot)
		} else if c.passes(pages.Row{}) {
			c.template = c.view.Template(c.slot)
			return
		}
	}
}

func (c *cursor) nextSlot() (ok bool) {
	if !c.listed {
		c.slot, ok = c.table.rows().Next(pages.Slot(c.next))
		c.next = int(c.slot) + 1
	} else if ok = c.next < len(c.slots); ok {
		c.slot, c.next = c.slots[c.next], c.next+1
	}
	return ok
}

func (c *cursor) passes(row pages.Row) bool {
	for i := range c.checks {
		if !c.checks[i].holds(int64(c.handle), row) {
			return false
		}
	}
	return c.wanted == nil || c.wanted.Comparable(row.Cell(c.wanted.Field)) == c.key[0]
}

// hold copies the row if the draft may change before SQLite has read it. A list never changes.
func (c *cursor) hold() {
	if s, t := c.table.session, c.table.component; s.streams > 0 && s.Draft != nil && !t.Multiple {
		if c.copied.Len == 0 {
			c.copied = t.Layout.Make(1, pages.Rows{})
		}
		t.Layout.Copy(c.copied.At(0), c.rows.At(0))
		c.rows = c.copied
	}
}

// Done implements [virtual.Cursor].
func (c *cursor) Done() bool { return c.done }

// Column implements [virtual.Cursor].
func (c *cursor) Column(i int, out virtual.Result) error {
	switch column := c.table.column(i); {
	case c.done:
	case column != nil:
		give(out, column.Codec, c.rows.At(c.instance).Cell(column.Field))
	case i == handleColumn:
		out.Int(int64(c.handle))
	case c.table.multiple:
		out.Int(int64(c.instance))
	case i == slotColumn:
		out.Int(int64(c.slot))
	case c.template != "":
		out.Text(c.template)
	}
	return nil
}

// Rowid implements [virtual.Cursor].
func (c *cursor) Rowid() int64 {
	if c.table.multiple {
		return int64(c.slot)<<32 | int64(c.instance)
	}
	return int64(c.handle)
}

// Close implements [virtual.Cursor].
func (c *cursor) Close() { c.view, c.rows = nil, pages.Rows{} }
