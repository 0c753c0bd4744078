package patch

import (
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A rowDiffer builds the changes to one table from what each entity had and has. Every patch's values come from it.
type rowDiffer struct {
	Table
	was, is []*pages.Field // by column
	private []bool         // by column; nil if none is
}

// A side is what an entity has of a component in one version.
type side struct {
	pages.Rows
	public bool // its private columns read as zero
}

func newRowDiffer(shape *Shape, was, is binding, form Form) *rowDiffer {
	d := &rowDiffer{Table: Table{Shape: shape, After: make([]Vector, len(shape.Columns))}, was: was.fields, is: is.fields}
	if !form.Has(ForwardOnly) {
		d.Before = make([]Vector, len(shape.Columns))
	}
	return d
}

// reset forgets the changes, and keeps their memory.
func (d *rowDiffer) reset() {
	d.Rows = d.Rows[:0]
	for i := range d.Before {
		d.Before[i].reset()
	}
	for i := range d.After {
		d.After[i].reset()
	}
}

// reserve makes room for the rest of a number of entities, if they change in the columns that those so far did.
func (d *rowDiffer) reserve(more int) {
	d.Rows = slices.Grow(d.Rows, more)
	for _, vectors := range [][]Vector{d.Before, d.After} {
		for i := range vectors {
			if v := &vectors[i]; 2*len(v.numbers) > len(d.Rows) {
				v.numbers = slices.Grow(v.numbers, more)
			}
		}
	}
}

// entity adds the changes to one entity, which must have a higher handle than those so far.
func (d *rowDiffer) entity(h schema.Handle, before, after side) {
	for i := range max(before.Len, after.Len) {
		row := Row{Handle: h, Instance: int32(i)}
		switch {
		case i >= before.Len:
			row.Kind = Added
			d.whole(d.After, d.is, after.At(i), after.public)
		case i >= after.Len:
			row.Kind = Removed
			d.whole(d.Before, d.was, before.At(i), before.public)
		case !d.changed(before.At(i), after.At(i), before.public, after.public):
			continue
		}
		d.Rows = append(d.Rows, row)
	}
}

// whole adds the values of the next row that are not zero.
func (d *rowDiffer) whole(vectors []Vector, fields []*pages.Field, row pages.Row, public bool) {
	for i := range vectors {
		c := &d.Columns[i]
		if c.encoding == asGoValue {
			if fields[i] != nil {
				vectors[i].addGoValue(len(d.Rows), row.Value(fields[i]).Interface())
			}
		} else if value := d.read(i, row, fields[i], public); value != (cell.Cell{}) {
			vectors[i].add(len(d.Rows), c, value)
		}
	}
}

// changed adds the values of the next row that differ, and reports whether any does.
func (d *rowDiffer) changed(before, after pages.Row, wasPublic, isPublic bool) (differs bool) {
	for i := range d.Columns {
		c := &d.Columns[i]
		if c.encoding == asGoValue {
			differs = d.changedGoValue(i, before, after) || differs
			continue
		}
		old, current := d.read(i, before, d.was[i], wasPublic), d.read(i, after, d.is[i], isPublic)
		if old.Bits == current.Bits && (c.encoding != asText || old.Text == current.Text) {
			continue
		}
		differs = true
		d.After[i].add(len(d.Rows), c, current)
		if d.Before != nil {
			d.Before[i].add(len(d.Rows), c, old)
		}
	}
	return differs
}

func (d *rowDiffer) changedGoValue(i int, before, after pages.Row) bool {
	was, is := d.was[i], d.is[i]
	if was == nil || is == nil || pages.Identical(before, was, after, is) {
		return false
	}
	d.After[i].addGoValue(len(d.Rows), after.Value(is).Interface())
	if d.Before != nil {
		d.Before[i].addGoValue(len(d.Rows), before.Value(was).Interface())
	}
	return true
}

func (d *rowDiffer) read(i int, row pages.Row, f *pages.Field, public bool) cell.Cell {
	if public && d.private[i] {
		return cell.Cell{}
	}
	return d.Columns[i].read(row, f)
}

// read returns a value as a commit leaves it: a draft may still hold -0.
func (c *Column) read(row pages.Row, f *pages.Field) cell.Cell {
	value := row.Cell(f)
	if value.Bits == 1<<63 && c.encoding != asVarint {
		value.Bits = 0
	}
	return value
}
