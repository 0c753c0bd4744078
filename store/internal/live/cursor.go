package live

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// A cursor walks rows of a table: those that a path leads to, that of one handle, or else all the entities.
type cursor struct {
	table   *table
	view    *state.Snapshot
	spawned schema.Handle // the next handle when the statement began

	plan   *plan
	path   access.Cursor
	next   pages.Slot // without a path: the slot to go on from
	more   bool       // and whether to
	values []sqlvalue.Value
	checks []check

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
func (c *cursor) Filter(number int, values virtual.Values) error {
	p := &c.table.plans[number]
	c.plan = p
	c.done = true
	c.checks = c.checks[:0]
	for i, test := range p.tests {
		k, possible := c.table.checkOf(test, values.At(len(p.keys)+i).Get())
		if !possible {
			return nil
		}
		c.checks = append(c.checks, k)
	}
	if err := c.start(values); err != nil {
		return err
	}
	c.rows, c.instance = pages.Rows{}, 0
	c.advance()
	return nil
}

func (c *cursor) start(values virtual.Values) error {
	switch p := c.plan; {
	case p.path != nil:
		c.values = c.values[:0]
		for _, arg := range p.args {
			c.values = append(c.values, values.At(arg).Get())
		}
		return c.path.Start(&c.table.session.world, p.path, c.values)
	case p.method == byHandle:
		h, whole := wholeOf(values.At(0))
		slot, alive := c.view.Slot(schema.Handle(h))
		c.next, c.more = slot, whole && alive
	default:
		c.next, c.more = 0, true
	}
	return nil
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
		c.done = !c.nextSlot()
		if c.done {
			return
		}
		c.handle = c.view.Handle(c.slot)
		c.rows, c.instance = pages.Rows{}, 0
		if c.handle == 0 || c.view.SpawnedSince(c.spawned, c.handle) {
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
	switch {
	case c.plan.path != nil:
		c.slot, ok = c.path.Next()
	case c.plan.method == byHandle:
		c.slot, ok = c.next, c.more
		c.more = false
	default:
		c.slot, ok = c.view.Handles.Next(c.next)
		c.next = c.slot + 1
	}
	return ok
}

func (c *cursor) passes(row pages.Row) bool {
	for i := range c.checks {
		if !c.checks[i].holds(int64(c.handle), row) {
			return false
		}
	}
	return true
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
func (c *cursor) Close() {
	c.view = nil
	c.rows = pages.Rows{}
	c.path.Close()
	clear(c.values)
}
