package live

import (
	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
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

// Filter implements [vtab.Cursor].
func (c *cursor) Filter(number int, _ string, values []vtab.Value) (err error) {
	defer c.table.session.contain(&err)
	p := &c.table.plans[number]
	c.listed, c.slots, c.next, c.checks, c.wanted, c.done = true, c.slots[:0], 0, c.checks[:0], nil, true
	for i, test := range p.tests {
		k, possible := c.table.checkOf(test, values[len(p.columns)+i])
		if !possible {
			return nil
		}
		c.checks = append(c.checks, k)
	}
	switch p.access {
	case byScan:
		c.listed = false
	case byHandle:
		if h, whole := cell.Whole(values[0]); whole {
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

// Next implements [vtab.Cursor].
func (c *cursor) Next() (err error) {
	defer c.table.session.contain(&err)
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

// Eof implements [vtab.Cursor].
func (c *cursor) Eof() bool { return c.done }

// Column implements [vtab.Cursor].
func (c *cursor) Column(i int) (vtab.Value, error) {
	switch column := c.table.column(i); {
	case c.done:
	case column != nil:
		return column.Codec.ToSQL(c.rows.At(c.instance).Cell(column.Field)), nil
	case i == handleColumn:
		return int64(c.handle), nil
	case c.table.multiple:
		return int64(c.instance), nil
	case i == slotColumn:
		return int64(c.slot), nil
	case c.template != "":
		return c.template, nil
	}
	return nil, nil
}

// Rowid implements [vtab.Cursor].
func (c *cursor) Rowid() (int64, error) {
	if c.table.multiple {
		return int64(c.slot)<<32 | int64(c.instance), nil
	}
	return int64(c.handle), nil
}

// Close implements [vtab.Cursor].
func (c *cursor) Close() error {
	c.view, c.rows, c.table.cursors = nil, pages.Rows{}, append(c.table.cursors, c)
	return nil
}
