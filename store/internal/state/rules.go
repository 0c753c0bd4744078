package state

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A checker looks for broken rules in what a draft has changed. For each page it first finds the suspects, a column at a
// time, and only those are checked row by row.
type checker struct {
	*Draft
	report  func(error) bool // false means stop
	final   bool             // the draft is being committed, so -0 becomes 0
	stopped bool
	faults  int

	priors  map[schema.Handle]*Record // what the entities that were loaded or unloaded had been, if unloaded
	outward []outwardRef              // to be looked for among the unloaded entities, all at once
}

// An outwardRef leads to no loaded entity.
type outwardRef struct {
	column         *Column
	holder, target schema.Handle
}

func (c *checker) fail(err error) {
	c.faults++
	c.stopped = c.stopped || !c.report(err)
}

func (c *checker) changes(before *Snapshot, gone []schema.Handle) {
	touched := c.unloaded.touched[len(before.unloaded.touched):]
	c.notePriors(touched)
	c.unreferenced(gone)
	for _, t := range c.Catalog.Tables {
		if !c.stopped && before.Map(t).Rev != c.Map(t).Rev {
			c.table(before, t)
		}
	}
	c.records(before, touched)
	c.outwardRefs()
}

func (c *checker) table(before *Snapshot, t *Table) {
	for index := range pages.Diff(before.Map(t), c.Map(t)) {
		c.page(before, t, index)
		if c.stopped {
			return
		}
	}
	if t.Singleton && c.Map(t).Len > before.Map(t).Len {
		c.singleton(t)
	}
}

// unreferenced checks that no ref is left to the entities that were despawned.
func (c *checker) unreferenced(gone []schema.Handle) {
	if len(gone) == 0 || !c.hasRefs() {
		return
	}
	gone = c.stillGone(gone)
	for i := 0; i < len(gone) && !c.stopped; i++ {
		for ref, slot := range c.Referrers(gone[i]) {
			c.fail(ref.stillRefers(c.Handle(slot), gone[i]))
		}
	}
	c.unreferencedByRecords(gone)
}

func (c *Column) stillRefers(holder, target schema.Handle) error {
	why := "which has despawned"
	if c.Declared.OnDelete == schema.Restrict {
		why = "which therefore cannot despawn (on_delete is restrict)"
	}
	return c.fault(ErrRef, holder, "refers to entity %d, %s", target, why)
}

func (c *Column) fault(rule error, h schema.Handle, format string, args ...any) error {
	return c.Table.Fault(rule, h, c.Declared.Name, "%s "+format, append([]any{c.Label()}, args...)...)
}

func (c *checker) singleton(t *Table) {
	var holders []schema.Handle
	for slot, ok := c.Map(t).Next(0); ok && len(holders) < 2; slot, ok = c.Map(t).Next(slot + 1) {
		holders = append(holders, c.Handle(slot))
	}
	holders = append(c.unloadedWith(Query{Table: t}), holders...)
	if len(holders) > 1 {
		c.fail(t.Fault(ErrSingleton, holders[1], "", "%s is a singleton, and entity %d has it too", t.Name, holders[0]))
	}
}

func (c *checker) page(before *Snapshot, t *Table, index int) {
	if len(t.required)+len(t.requiredBy) > 0 {
		c.requirements(before, t, index)
	}
	old, p := before.Map(t).Page(index), c.Map(t).Page(index)
	if p == nil {
		return
	}
	suspects := t.suspects(old, p)
	if suspects.Empty() {
		return
	}
	replaced := ReplacedAmong(before, &c.Snapshot, index, suspects)
	for i := range t.differing(old, p, suspects).Or(replaced).All() {
		h := c.Handle(pages.SlotAt(index, i))
		var sound pages.Rows
		if prior := c.priors[h]; prior != nil {
			sound = prior.Rows(t)
		} else if !replaced.Has(i) {
			sound = t.stored.RowsAt(old, i)
		}
		if c.entity(t, h, sound, t.stored.RowsAt(p, i)) && c.final {
			// The editor must know, or a later copy of the page that reuses an earlier one would bring the -0 back.
			t.stored.Assign(c.editor.Put(c.Map(t), pages.SlotAt(index, i)), t.withPositiveZeros(t.stored.RowsAt(p, i)))
		}
	}
}

// suspects returns rows of a page among which are all that have come to break a rule since an older version of it.
func (t *Table) suspects(old, p *pages.Page) pages.Mask {
	if t.Multiple {
		return p.Mask
	}
	suspects := t.limits.Outside(old, p)
	stayed := p.Mask.And(old.Present())
	for _, column := range t.inspected {
		suspects = suspects.Or(p.Mask.Minus(stayed)).Or(t.Layout.DifferIn(column.Field, old, p, stayed))
	}
	return suspects
}

func (c *checker) requirements(before *Snapshot, t *Table, index int) {
	old := before.Map(t).Page(index).Present()
	replaced := Replaced(before, &c.Snapshot, index)
	for _, required := range t.required {
		c.requires(t, required, index, c.Map(t).Page(index).Present().Minus(old.Minus(replaced)))
	}
	for _, dependent := range t.requiredBy {
		kept := before.Map(dependent).Page(index).Present().Minus(replaced)
		c.requires(dependent, t, index, old.And(kept))
	}
}

func (c *checker) requires(t, required *Table, index int, among pages.Mask) {
	lacking := among.And(c.Map(t).Page(index).Present()).Minus(c.Map(required).Page(index).Present())
	for i := range lacking.All() {
		c.fail(t.lacks(c.Handle(pages.SlotAt(index, i)), required))
	}
}

func (t *Table) lacks(h schema.Handle, required *Table) error {
	return t.Fault(ErrRequired, h, "", "%s requires %s, which the entity lacks", t.Name, required.Name)
}

// entity checks what an entity has of a component, but for the rows that it shares with those that were sound. It
// reports whether it saw a -0.
func (c *checker) entity(t *Table, h schema.Handle, sound, rows pages.Rows) (minusZero bool) {
	if c.soundLists[rows] {
		return false
	}
	_, fresh := t.Layout.Trim(sound, rows)
	faults := c.faults
	for i := 0; i < fresh.Len && !c.stopped; i++ {
		c.row(t, h, fresh.At(i), 1)
		minusZero = minusZero || t.hasMinusZero(fresh.At(i))
	}
	if fresh == rows && c.faults == faults && !minusZero {
		c.noteSound(t, rows)
	}
	return minusZero
}

// noteSound spares the entities that share a long list, such as a template's, from having it checked for each.
func (d *Draft) noteSound(t *Table, rows pages.Rows) {
	const long = 8
	if rows.Len < long || len(t.Indexes) > 0 { // With a ref or a unique field, soundness depends on the rest of the world.
		return
	}
	if d.soundLists == nil {
		d.soundLists = map[pages.Rows]bool{}
	}
	d.soundLists[rows] = true
}

// admits reports whether rows could be added to an entity without breaking a rule of their own table.
func (d *Draft) admits(t *Table, slot pages.Slot, rows pages.Rows) bool {
	if t.Singleton && d.Map(t).Len > 0 {
		return false
	}
	if d.soundLists[rows] {
		return true
	}
	c := checker{Draft: d, report: func(error) bool { return false }}
	for i := 0; i < rows.Len && !c.stopped; i++ {
		c.row(t, d.Handle(slot), rows.At(i), 0)
	}
	c.outwardRefs()
	if !c.stopped {
		d.noteSound(t, rows)
	}
	return !c.stopped
}

func (t *Table) hasMinusZero(row pages.Row) bool {
	return slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Comparable(row.Cell(c.Field)) != row.Cell(c.Field) })
}

// withPositiveZeros returns a copy of rows in which -0 is 0, as the file would have it.
func (t *Table) withPositiveZeros(rows pages.Rows) pages.Rows {
	rows = t.Layout.Make(rows.Len, rows)
	for i := range rows.Len {
		for _, c := range t.Columns {
			rows.At(i).SetCell(c.Field, c.Comparable(rows.At(i).Cell(c.Field)))
		}
	}
	return rows
}

// row checks one row. It has the entity's other rows beside it in the world; stored is 1 if it is there itself, else 0.
func (c *checker) row(t *Table, h schema.Handle, row pages.Row, stored int) {
	if !c.values(t, h, row) {
		return
	}
	for _, ix := range t.Indexes {
		if ix.Unique {
			c.unique(ix, h, row, stored)
		}
	}
}

// values checks a row's columns, and reports whether they at least fit their types.
func (c *checker) values(t *Table, h schema.Handle, row pages.Row) bool {
	for _, column := range t.Columns {
		if err := column.Codec.Check(row.Cell(column.Field)); err != nil {
			c.fail(column.fault(ErrValue, h, "is %v", err))
			return false
		}
	}
	for _, column := range t.Columns {
		if column.Codec.Class == cell.Ref {
			c.ref(column, h, schema.Handle(row.Cell(column.Field).Int()))
		}
		if column.Codec.NamesTemplates() {
			if err := c.checkNames(column, h, row.Cell(column.Field)); err != nil {
				c.fail(err)
			}
		}
		for _, b := range column.bounds {
			if b.brokenIn(column, row) {
				c.fail(column.outOfBounds(b, h, row))
			}
		}
	}
	return true
}

func (c *checker) ref(column *Column, holder, target schema.Handle) {
	switch {
	case target == 0 || c.Alive(target) || c.awaitsOnDelete(column, target):
	case c.HasUnloaded():
		c.outward = append(c.outward, outwardRef{column, holder, target})
	default:
		c.fail(column.dangles(holder, target))
	}
}

func (c *Column) dangles(holder, target schema.Handle) error {
	return c.fault(ErrRef, holder, "refers to entity %d, which is not alive", target)
}

func (c *Column) outOfBounds(b bound, h schema.Handle, row pages.Row) error {
	side, source := "below its min", ""
	if b.sign > 0 {
		side = "above its max"
	}
	if b.sibling != nil {
		source = " (" + b.sibling.Name + ")"
	}
	codec, limit := b.in(c, row)
	return c.fault(ErrBounds, h, "is %s, %s of %s%s", c.Codec.Format(row.Cell(c.Field)), side, codec.Format(limit), source)
}

func (c *checker) unique(ix *Index, h schema.Handle, row pages.Row, stored int) {
	var buf [4]cell.Cell
	values := ix.cells(buf[:0], row)
	var other schema.Handle
	c.eachPosting(ix, values, func(p posting) bool {
		if holder := c.Handle(p.slot); holder != h || int(p.count) > stored {
			other = holder
		}
		return other == 0
	})
	if other == 0 && c.HasUnloaded() {
		other = c.unloadedTwin(ix, h, row)
	}
	if other != 0 {
		c.fail(ix.clash(h, other, row))
	}
}

func (ix *Index) clash(h, other schema.Handle, row pages.Row) error {
	var names, texts []string
	for _, column := range ix.Columns {
		names = append(names, column.Name)
		texts = append(texts, column.Codec.Literal(row.Cell(column.Field)))
	}
	list := func(items []string) string {
		if len(items) == 1 {
			return items[0]
		}
		return "(" + strings.Join(items, ", ") + ")"
	}
	return ix.table.Fault(ErrUnique, h, ix.Columns[0].Declared.Name, "%s.%s is %.200s, which must be unique, and entity %d has that too",
		ix.table.Name, list(names), list(texts), other)
}
