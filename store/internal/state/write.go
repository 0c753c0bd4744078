package state

import (
	"slices"
	"sync"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Edit returns an entity's row of a table that is not multiple, for writing, and adds it as zero if it is absent.
func (d *Draft) Edit(t *Table, slot pages.Slot) (pages.Row, error) {
	if err := d.mayWrite(t, slot, true); err != nil {
		return pages.Row{}, err
	}
	d.noteMove(t, slot)
	return d.editor.Put(d.Map(t), slot), nil
}

// Set is Put for the one row of a table that is not multiple, as the Go type that has its layout.
func Set[T any](d *Draft, t *Table, slot pages.Slot, value *T) error {
	row, err := d.Edit(t, slot)
	if err == nil {
		*pages.As[T](row) = *value
		d.relocate()
	}
	return err
}

// EditPage returns a page for changing the rows that it has. It asks no guard, so it is for loading.
func (d *Draft) EditPage(t *Table, index int) *pages.Page { return d.editor.Own(d.Map(t), index) }

// EditRows returns a page for changing some of the rows that it has, and no others.
func (d *Draft) EditRows(t *Table, index int, rows *pages.Mask) (*pages.Page, error) {
	if err := d.permitRows(t, index, rows); err != nil {
		return nil, err
	}
	d.noteMoves(t, index, rows)
	return d.editor.Edit(d.Map(t), index, rows), nil
}

// SetRun is Set for loaded entities that follow each other in one page.
func SetRun[T any](d *Draft, t *Table, first pages.Slot, values []T) error {
	index, from := first.Page(), int(uint8(first))
	rows := pages.Stretch(from, from+len(values))
	if added := rows.Minus(d.Map(t).Page(index).Present()); !added.Empty() {
		if err := d.mayReshape(); err != nil {
			return err
		}
	}
	if err := d.permitRows(t, index, &rows); err != nil {
		return err
	}
	d.noteMoves(t, index, &rows)
	copy(pages.Array[T](d.editor.PutAll(d.Map(t), index, &rows))[from:], values)
	d.relocate()
	return nil
}

// Precheck checks the numbers of a page that was just written, while it is in the processor's cache, so that the commit
// need not. It passes over a table that a loop has lent: a body may keep its pointer, and write through it later.
func (d *Draft) Precheck(t *Table, p *pages.Page) {
	if !t.Multiple && !slices.Contains(d.lent, t) {
		t.limits.Precheck(p)
	}
}

// Scratch is a pool for pointers to values of the table's Go type.
func (t *Table) Scratch() *sync.Pool { return &t.scratch }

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
	if len(d.loops) == 0 && !d.guard.guards(t) {
		return nil
	}
	return d.checkWrite(t, slot, has)
}

func (d *Draft) checkWrite(t *Table, slot pages.Slot, has bool) error {
	if len(d.loops) > 0 && d.Has(t, slot) != has {
		if err := d.mayReshape(); err != nil {
			return err
		}
	}
	return d.permit(t, slot)
}

func (d *Draft) mayReshape() error {
	for _, l := range d.loops {
		if l.kind == InRuns {
			return errInRun
		}
	}
	return nil
}

var errInRun = sentinel.Errorf(ErrMisuse, "entities and components cannot be added or removed inside a run; use Each")

func (d *Draft) put(t *Table, slot pages.Slot, rows pages.Rows) {
	if rows.Len == 0 {
		d.remove(t, slot)
		return
	}
	t.stored.Assign(d.editor.Put(d.Map(t), slot), rows)
	d.noteMove(t, slot)
	d.relocate()
}

func (d *Draft) remove(t *Table, slot pages.Slot) {
	d.editor.Delete(d.Map(t), slot)
	d.noteMove(t, slot)
	d.relocate()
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
