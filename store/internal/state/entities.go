package state

import (
	"iter"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// MaxSlots bounds the entities that can be alive at once, and so what a file can make Open allocate.
const MaxSlots = 1 << slotBits

// Spawn makes an entity with the given handle and the components of a template, which may be "".
func (d *Draft) Spawn(h schema.Handle, template string) (pages.Slot, error) {
	if err := d.mayReshape(); err != nil {
		return 0, err
	}
	n, err := d.templateNumber(template)
	if err != nil {
		return 0, err
	}
	// An entity that comes back in the draft that despawned it gets its slot again, so the diff shows the net effect.
	slot, returning := pages.Slot(0), false
	if h < d.Base.NextHandle {
		slot, returning = d.Base.Slot(h)
	}
	if !returning {
		slot = d.FreeSlot()
	}
	if err := d.admit(h, slot, n); err != nil {
		return 0, err
	}
	for _, p := range d.templates.list[n].parts {
		d.put(p.table, slot, p.rows)
	}
	return slot, nil
}

// FreeSlot takes the lowest slot that neither the base nor the draft has used.
func (d *Draft) FreeSlot() pages.Slot {
	slot := d.Base.Handles.NextGap(d.lowFree)
	for d.Handles.Has(slot) {
		slot = d.Base.Handles.NextGap(d.Handles.NextGap(slot))
	}
	d.lowFree = slot + 1
	return slot
}

// Place puts an entity without components at a slot, which must be free.
func (d *Draft) Place(h schema.Handle, slot pages.Slot, template string) error {
	n, err := d.templateNumber(template)
	if err != nil {
		return err
	}
	return d.admit(h, slot, n)
}

// Reserve makes room for a number of entities in all.
func (d *Draft) Reserve(count int) { d.directory.reserve(d.editor, count) }

func (d *Draft) admit(h schema.Handle, slot pages.Slot, template int32) error {
	switch {
	case h < 1 || h > schema.MaxHandle:
		return sentinel.Errorf(ErrValue, "%d cannot be a handle: they run from 1 to %d", h, schema.MaxHandle)
	case slot >= MaxSlots:
		return sentinel.Errorf(ErrValue, "a world holds at most %d entities at once", MaxSlots)
	case d.Alive(h):
		return sentinel.Errorf(ErrExists, "entity %d is already alive", h)
	}
	d.Reserve(d.Handles.Len + 1)
	d.directory.add(d.editor, d.directory.entry(h, slot))
	*pages.As[schema.Handle](d.editor.Put(&d.Handles, slot)) = h
	d.label(slot, template)
	d.NextHandle = max(d.NextHandle, h+1)
	return nil
}

// Despawn removes an entity, if it is alive, and applies on_delete to the refs to it.
func (d *Draft) Despawn(h schema.Handle) error {
	slot, ok := d.Slot(h)
	if !ok {
		return nil
	} else if err := d.mayReshape(); err != nil {
		return err
	}
	from := len(d.gone)
	d.erase(slot)
	d.cascade(from)
	return nil
}

func (d *Draft) erase(slot pages.Slot) {
	h := d.Handle(slot)
	for _, t := range d.Catalog.Tables {
		d.remove(t, slot)
	}
	d.label(slot, 0)
	d.editor.Delete(&d.Handles, slot)
	d.directory.remove(d.editor, d.directory.entry(h, slot))
	d.gone = append(d.gone, h)
}

// cascade applies on_delete for the entities that are gone, from a position in the list on. The list is its queue, so
// a long chain needs no deep stack.
func (d *Draft) cascade(from int) {
	var holders []pages.Slot
	for i := from; i < len(d.gone) && len(d.Catalog.refs) > 0; i++ {
		target := cell.OfInt(int64(d.gone[i]))
		if d.Alive(d.gone[i]) {
			continue // It was brought back.
		}
		for _, ref := range d.Catalog.refs {
			if ref.Declared.OnDelete == schema.Restrict {
				continue
			}
			holders = d.Lookup(holders[:0], ref.Index, []cell.Cell{target})
			for _, slot := range holders {
				d.release(ref, slot, target)
			}
		}
	}
}

func (d *Draft) release(ref *Column, slot pages.Slot, target cell.Cell) {
	t, rows := ref.Table, d.Rows(ref.Table, slot)
	holds := func(i int) bool { return rows.At(i).Cell(ref.Field) == target }
	switch ref.Declared.OnDelete {
	case schema.Despawn:
		d.erase(slot)
	case schema.Remove:
		d.put(t, slot, t.Without(rows, holds))
	default:
		cleared := t.Layout.Make(rows.Len, rows)
		for i := range rows.Len {
			if holds(i) {
				cleared.At(i).SetCell(ref.Field, cell.Cell{})
			}
		}
		d.put(t, slot, cleared)
	}
}

// Referrers returns each ref column that points at an entity, with the slot of each entity in which it does.
func (s *Snapshot) Referrers(h schema.Handle) iter.Seq2[*Column, pages.Slot] {
	return func(yield func(*Column, pages.Slot) bool) {
		for _, ref := range s.Catalog.refs {
			for _, slot := range s.Lookup(nil, ref.Index, []cell.Cell{cell.OfInt(int64(h))}) {
				if !yield(ref, slot) {
					return
				}
			}
		}
	}
}

// Refers reports whether the entity at a slot has a ref to h in a column.
func (s *Snapshot) Refers(ref *Column, slot pages.Slot, h schema.Handle) bool {
	return s.count(slot, []*Column{ref}, []cell.Cell{cell.OfInt(int64(h))}) > 0
}
