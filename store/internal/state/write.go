package state

import (
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Edit returns an entity's row of a table that is not multiple, for writing, and adds it as zero if it is absent.
// The caller then calls Edited.
func (d *Draft) Edit(t *Table, slot pages.Slot) (pages.Row, error) {
	if err := d.mayWrite(t, slot, true); err != nil {
		return pages.Row{}, err
	}
	return d.editor.Put(d.Map(t), slot), nil
}

// Edited lets the indexes and the tree know of a write.
func (d *Draft) Edited(t *Table, slot pages.Slot) {
	for _, ix := range t.Indexes {
		d.file(ix, slot)
	}
	if d.located.Layout != nil && t == d.Catalog.Position {
		row, _ := d.Map(t).Row(slot)
		t.Layout.Copy(d.editor.Put(&d.located, slot), row)
	}
}

// EditPage returns a page of a table that has no index, for changing the rows that it has.
func (d *Draft) EditPage(t *Table, index int) *pages.Page { return d.editor.Own(d.Map(t), index) }

// Put sets all that an entity has of a component; no rows removes it. A list must not change afterwards.
func (d *Draft) Put(t *Table, slot pages.Slot, rows pages.Rows) error {
	if rows.Len == 0 && !d.Has(t, slot) {
		return nil
	}
	err := d.mayWrite(t, slot, rows.Len > 0)
	if err == nil {
		d.put(t, slot, rows)
	}
	return err
}

// mayWrite refuses a write, after which the entity has the component or not, where it is not allowed.
func (d *Draft) mayWrite(t *Table, slot pages.Slot, has bool) error {
	if len(d.loops) > 0 && d.Has(t, slot) != has {
		if err := d.mayReshape(); err != nil {
			return err
		}
	}
	return d.permit(t, slot)
}

func (d *Draft) mayReshape() error {
	if slices.ContainsFunc(d.loops, func(l *Loop) bool { return l.runs }) {
		return sentinel.Errorf(ErrMisuse, "entities and components cannot be added or removed inside a run; use Each")
	}
	return nil
}

func (d *Draft) put(t *Table, slot pages.Slot, rows pages.Rows) {
	if rows.Len == 0 {
		d.remove(t, slot)
		return
	}
	t.stored.Assign(d.editor.Put(d.Map(t), slot), rows)
	d.Edited(t, slot)
}

func (d *Draft) remove(t *Table, slot pages.Slot) {
	d.editor.Delete(d.Map(t), slot)
	if d.located.Layout != nil && t == d.Catalog.Position {
		d.editor.Delete(&d.located, slot)
	}
}

// Without returns a copy of a list without the instances that drop picks.
func (t *Table) Without(rows pages.Rows, drop func(i int) bool) pages.Rows {
	kept, n := t.Layout.Make(rows.Len, pages.Rows{}), 0
	for i := range rows.Len {
		if !drop(i) {
			t.Layout.Copy(kept.At(n), rows.At(i))
			n++
		}
	}
	kept.Len = n
	return kept
}
