package state

import (
	"math"
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Clamp brings the clamped fields inside their bounds, in the rows that the draft has written.
func (d *Draft) Clamp() {
	if len(d.Catalog.clamped) > 0 {
		d.touchLent()
		d.clampSince(d.Base)
	}
}

func (d *Draft) clampSince(before *Snapshot) {
	for _, t := range d.Catalog.clamped {
		for index := range pages.Diff(before.Map(t), d.Map(t)) {
			d.clampPage(before, t, index)
		}
	}
}

func (d *Draft) clampPage(before *Snapshot, t *Table, index int) {
	old, p := before.Map(t).Page(index), d.Map(t).Page(index)
	suspects := p.Present()
	if p != nil && !t.Multiple {
		suspects = t.limits.Outside(old, p)
	}
	for i := range t.differing(old, p, suspects).All() {
		slot := pages.SlotAt(index, i)
		if t.Multiple {
			if rows, changed := t.clamped(d.Rows(t, slot)); changed {
				d.put(t, slot, rows)
			}
		} else {
			d.noteMove(t, slot)
			t.clampRow(d.editor.Put(d.Map(t), slot))
		}
	}
	d.relocate()
}

// clamped returns rows with their clamped fields inside their bounds: a copy, if any was not.
func (t *Table) clamped(rows pages.Rows) (_ pages.Rows, changed bool) {
	for i := range rows.Len {
		if t.needsClamping(rows.At(i)) {
			if !changed {
				rows = t.Layout.Make(rows.Len, rows)
				changed = true
			}
			t.clampRow(rows.At(i))
		}
	}
	return rows, changed
}

func (t *Table) needsClamping(row pages.Row) bool {
	for _, c := range t.Columns {
		for _, b := range c.bounds {
			if c.Declared.Clamp && b.brokenIn(c, row) {
				return true
			}
		}
	}
	return false
}

// clampRow first applies the constant bounds, so that no field is pulled after a sibling that is itself about to move.
// It then goes round until nothing moves, since a sibling may have a sibling for its own bound. What cannot be
// satisfied is left for the rules.
func (t *Table) clampRow(row pages.Row) {
	t.clampRound(row, false)
	for range t.Columns {
		if !t.clampRound(row, true) {
			return
		}
	}
}

func (t *Table) clampRound(row pages.Row, siblings bool) (moved bool) {
	for _, c := range t.Columns {
		for _, b := range c.bounds {
			if c.Declared.Clamp && (b.sibling != nil) == siblings && b.brokenIn(c, row) {
				moved = c.moveInside(row, b) || moved
			}
		}
	}
	return moved
}

// moveInside gives a row the value of the column's type that is nearest to a bound and within it, if there is one.
func (c *Column) moveInside(row pages.Row, b bound) bool {
	codec, limit := b.in(c, row)
	isNaN := func(class cell.Class, v cell.Cell) bool { return class == cell.Real && math.IsNaN(v.Float()) }
	low, high := c.extremes()
	switch {
	case isNaN(c.Codec.Class, row.Cell(c.Field)) || isNaN(codec.Class, limit):
		return false
	case cell.Compare(codec.Class, limit, c.Codec.Class, low) < 0 || cell.Compare(codec.Class, limit, c.Codec.Class, high) > 0:
		return false
	case codec.Class == c.Codec.Class:
		row.SetCell(c.Field, limit)
	case codec.Class == cell.Real:
		row.SetCell(c.Field, cell.OfInt(int64(limit.Float())))
	default:
		row.SetCell(c.Field, cell.OfFloat(float64(limit.Int())))
	}
	if b.brokenIn(c, row) { // It was rounded the wrong way.
		row.SetCell(c.Field, c.step(row.Cell(c.Field), -b.sign))
	}
	return true
}

// step returns the next value that the column can hold, upwards for 1 and downwards for -1.
func (c *Column) step(v cell.Cell, direction int) cell.Cell {
	switch c.Codec.Memory.Kind() {
	case reflect.Float32:
		return cell.OfFloat(float64(math.Nextafter32(float32(v.Float()), float32(math.Inf(direction)))))
	case reflect.Float64:
		return cell.OfFloat(math.Nextafter(v.Float(), math.Inf(direction)))
	}
	return cell.OfInt(v.Int() + int64(direction))
}
