package state

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A checker looks for broken rules in what a draft has changed.
type checker struct {
	*Draft
	report  func(error) bool // false means stop
	final   bool             // the draft is being committed, so -0 becomes 0
	stopped bool
	slots   []pages.Slot
}

func (c *checker) fail(err error) { c.stopped = c.stopped || !c.report(err) }

func (c *checker) changes(before *Snapshot, gone []schema.Handle) {
	for _, h := range gone {
		if len(c.Catalog.refs) > 0 && !c.stopped {
			c.unreferenced(h)
		}
	}
	for _, t := range c.Catalog.Tables {
		for index := range pages.Diff(before.Map(t), c.Map(t)) {
			if c.page(before, t, index); c.stopped {
				return
			}
		}
		if t.Singleton && c.Map(t).Len > 1 && c.Map(t).Len > before.Map(t).Len {
			c.singleton(t)
		}
	}
}

func (c *checker) unreferenced(h schema.Handle) {
	if c.Alive(h) {
		return
	}
	for ref, slot := range c.Referrers(h) {
		why := "which has despawned"
		if ref.Declared.OnDelete == schema.Restrict {
			why = "which therefore cannot despawn (on_delete is restrict)"
		}
		c.fail(ref.fault(ErrRef, c.Handle(slot), "refers to entity %d, %s", h, why))
	}
}

func (c *Column) fault(rule error, h schema.Handle, format string, args ...any) error {
	return c.Table.Fault(rule, h, c.Declared.Name, "%s "+format, append([]any{c.Label()}, args...)...)
}

func (c *checker) singleton(t *Table) {
	first, _ := c.Map(t).Next(0)
	second, _ := c.Map(t).Next(first + 1)
	c.fail(t.Fault(ErrSingleton, c.Handle(second), "", "%s is a singleton, and entity %d has it too", t.Name, c.Handle(first)))
}

func (c *checker) page(before *Snapshot, t *Table, index int) {
	p := c.Map(t).Page(index)
	if len(t.required)+len(t.requiredBy) > 0 {
		old, replaced := before.Map(t).Page(index).Present(), Replaced(before, &c.Snapshot, index)
		for _, required := range t.required {
			c.requires(t, required, index, p.Present().Minus(old.Minus(replaced)))
		}
		for _, dependent := range t.requiredBy {
			kept := before.Map(dependent).Page(index).Present().Minus(replaced)
			c.requires(dependent, t, index, old.And(kept))
		}
	}
	if p == nil || !t.ruled && t.stored.PlainFloats(p) {
		return
	}
	change := Compare(before, &c.Snapshot, t, index)
	for i := range change.Added.Or(change.Changed).All() {
		slot := pages.SlotAt(index, i)
		if c.final {
			c.positiveZeros(t, p, i)
		}
		rows := c.Rows(t, slot)
		for j := 0; j < rows.Len && !c.stopped; j++ {
			c.row(t, slot, rows.At(j), 1)
		}
	}
}

func (c *checker) requires(t, required *Table, index int, among pages.Mask) {
	lacking := among.And(c.Map(t).Page(index).Present()).Minus(c.Map(required).Page(index).Present())
	for i := range lacking.All() {
		c.fail(t.Fault(ErrRequired, c.Handle(pages.SlotAt(index, i)), "", "%s requires %s, which the entity lacks", t.Name, required.Name))
	}
}

// positiveZeros turns -0 into 0, as the file would. A list is copied first, since others may share it.
func (c *checker) positiveZeros(t *Table, p *pages.Page, i uint8) {
	stored := t.stored.Row(p, i)
	rows, copied := t.stored.Rows(stored), !t.Multiple
	for j := range rows.Len {
		for _, column := range t.Columns {
			if v := rows.At(j).Cell(column.Field); column.Comparable(v) != v {
				if !copied {
					rows, copied = t.Layout.Make(rows.Len, rows), true
					t.stored.Assign(stored, rows)
				}
				rows.At(j).SetCell(column.Field, cell.Cell{})
			}
		}
	}
}

// row checks one row. It has the entity's other rows beside it in the world; stored is 1 if it is there itself, else 0.
func (c *checker) row(t *Table, slot pages.Slot, row pages.Row, stored int) {
	for _, column := range t.Columns {
		if err := column.Codec.Check(row.Cell(column.Field)); err != nil {
			c.fail(column.fault(ErrValue, c.Handle(slot), "is %v", err))
			return
		}
	}
	for _, column := range t.Columns {
		v := row.Cell(column.Field)
		if h := schema.Handle(v.Int()); column.Codec.Class == cell.Ref && h != 0 && !c.Alive(h) && !c.awaitsOnDelete(column, h) {
			c.fail(column.fault(ErrRef, c.Handle(slot), "refers to entity %d, which is not alive", v.Int()))
		}
		for _, b := range column.bounds {
			c.bound(column, b, slot, row, v)
		}
	}
	for _, ix := range t.Indexes {
		if ix.Unique {
			c.unique(ix, slot, row, stored)
		}
	}
}

// awaitsOnDelete reports whether a running loop will apply on_delete to a column's refs to an entity when it ends.
func (c *checker) awaitsOnDelete(ref *Column, h schema.Handle) bool {
	return ref.Declared.OnDelete != schema.Restrict && slices.ContainsFunc(c.loops, func(l *Loop) bool {
		return slices.Contains(l.terms, Term{Table: ref.Table, Write: true}) && slices.Contains(c.gone[l.gone:], h)
	})
}

func (c *checker) bound(column *Column, b bound, slot pages.Slot, row pages.Row, v cell.Cell) {
	codec, limit := column.Codec, b.limit
	if b.sibling != nil {
		codec, limit = b.sibling.Codec, row.Cell(b.sibling.Field)
	}
	if cell.Compare(column.Codec.Class, v, codec.Class, limit) != b.sign {
		return
	}
	side, source := "below its min", ""
	if b.sign > 0 {
		side = "above its max"
	}
	if b.sibling != nil {
		source = " (" + b.sibling.Name + ")"
	}
	c.fail(column.fault(ErrBounds, c.Handle(slot), "is %s, %s of %s%s", column.Codec.Format(v), side, codec.Format(limit), source))
}

func (c *checker) unique(ix *Index, slot pages.Slot, row pages.Row, stored int) {
	var buf [4]cell.Cell
	values := ix.cells(buf[:0], row)
	c.slots = c.Lookup(c.slots[:0], ix, values)
	other := slices.IndexFunc(c.slots, func(s pages.Slot) bool {
		return s != slot || c.count(s, ix.Columns, values) > stored
	})
	if other < 0 {
		return
	}
	var names, texts []string
	for i, column := range ix.Columns {
		names, texts = append(names, column.Name), append(texts, column.Codec.Literal(values[i]))
	}
	list := func(items []string) string {
		if len(items) == 1 {
			return items[0]
		}
		return "(" + strings.Join(items, ", ") + ")"
	}
	c.fail(ix.table.Fault(ErrUnique, c.Handle(slot), ix.Columns[0].Declared.Name, "%s.%s is %.200s, which must be unique, and entity %d has that too",
		ix.table.Name, list(names), list(texts), c.Handle(c.slots[other])))
}
