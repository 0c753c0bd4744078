package state

import (
	"iter"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Despawn removes an entity, loaded or not, if it is alive, and applies on_delete to the refs to it.
func (d *Draft) Despawn(h schema.Handle) error {
	slot, loaded := d.Slot(h)
	if !loaded {
		return d.DespawnMany([]schema.Handle{h})
	}
	if err := d.mayReshape(); err != nil {
		return err
	}
	from := len(d.gone)
	d.erase(slot)
	return d.cascade(from)
}

// DespawnMany is Despawn for many, and works a page at a time where they are neighbours.
func (d *Draft) DespawnMany(handles []schema.Handle) error {
	from := len(d.gone)
	refusal := d.mayReshape()
	var chunk Chunk
	var absent []schema.Handle
	slots := d.SlotFinder()
	for _, h := range handles {
		slot, loaded := slots.Find(h)
		switch {
		case !loaded && d.HasUnloaded():
			absent = append(absent, h)
		case !loaded || slot.Page() == chunk.Page && chunk.Rows.Has(uint8(slot)):
		case refusal != nil:
			return refusal
		default:
			if slot.Page() != chunk.Page {
				d.evictAll(chunk)
				chunk = Chunk{Page: slot.Page()}
			}
			chunk.Rows.Add(uint8(slot))
			d.gone = append(d.gone, h)
		}
	}
	d.evictAll(chunk)
	if err := d.eraseUnloaded(absent, refusal); err != nil {
		return err
	}
	return d.cascade(from)
}

func (d *Draft) eraseUnloaded(handles []schema.Handle, refusal error) error {
	if len(handles) == 0 {
		return nil
	}
	records, err := d.Records(sortedSet(handles), d.Catalog.saved)
	if err != nil || len(records) == 0 {
		return err
	}
	if refusal != nil {
		return refusal
	}
	for _, r := range records {
		d.eraseRecord(r)
	}
	return nil
}

func (d *Draft) erase(slot pages.Slot) {
	d.gone = append(d.gone, d.Handle(slot))
	d.Evict(slot)
}

func (d *Draft) eraseRecord(r *Record) {
	d.gone = append(d.gone, r.Handle)
	d.replaceRecord(r.Handle, r, nil)
}

// Evict takes the entity at a slot out of memory, and applies no on_delete.
func (d *Draft) Evict(slot pages.Slot) {
	d.directory.remove(d.editor, d.directory.entry(d.Handle(slot), slot))
	for i := range d.maps {
		if m := &d.maps[i]; m.Len > 0 {
			d.editor.Delete(m, slot)
		}
	}
	if d.labels.Len > 0 {
		d.editor.Delete(&d.labels, slot)
	}
	d.editor.Delete(&d.Handles, slot)
	d.noteMove(d.Catalog.Position, slot)
	d.relocate()
}

func (d *Draft) evictAll(c Chunk) {
	if c.Rows.Empty() {
		return
	}
	handles := pages.Array[schema.Handle](d.Handles.Page(c.Page))
	for i := range c.Rows.All() {
		d.directory.remove(d.editor, d.directory.entry(handles[i], pages.SlotAt(c.Page, i)))
	}
	for i := range d.maps {
		d.editor.DeleteAll(&d.maps[i], c.Page, c.Rows)
	}
	d.editor.DeleteAll(&d.labels, c.Page, c.Rows)
	d.editor.DeleteAll(&d.Handles, c.Page, c.Rows)
	d.noteMoves(d.Catalog.Position, c.Page, &c.Rows)
	d.relocate()
}

// stillGone returns those of some despawned entities that have not been brought back.
func (d *Draft) stillGone(gone []schema.Handle) []schema.Handle {
	isBack := func(h schema.Handle) bool {
		r, _ := d.unloaded.overlay.get(h)
		return r != nil || d.Alive(h)
	}
	if !slices.ContainsFunc(gone, isBack) {
		return gone
	}
	return slices.DeleteFunc(slices.Clone(gone), isBack)
}

// hasRefs reports whether any entity may hold a ref.
func (s *Snapshot) hasRefs() bool {
	for _, ref := range s.Catalog.refs {
		if s.Map(ref.Table).Len > 0 || s.HasUnloaded() {
			return true
		}
	}
	return false
}

// cascade applies on_delete for the entities that are gone, from a position in the list on. The list is its queue, so
// a long chain needs no deep stack.
func (d *Draft) cascade(from int) error {
	for from < len(d.gone) && d.hasRefs() {
		wave := d.stillGone(d.gone[from:])
		from = len(d.gone)
		for _, ref := range d.Catalog.refs {
			if ref.Declared.OnDelete == schema.Restrict {
				continue
			}
			if err := d.release(ref, wave); err != nil {
				return err
			}
		}
	}
	return nil
}

// release applies a column's on_delete to its refs to some entities. It visits each holder once, however many of its
// instances lead to them.
func (d *Draft) release(ref *Column, targets []schema.Handle) error {
	var holders []pages.Slot
	for i := 0; i < len(targets) && d.treeOf(ref.Index).Len() > 0; i++ {
		holders = d.Lookup(holders, ref.Index, []cell.Cell{cell.OfInt(int64(targets[i]))})
	}
	if len(holders) == 0 && !d.HasUnloaded() {
		return nil
	}
	if len(targets) > 1 {
		targets = sortedSet(targets)
	}
	slices.Sort(holders)
	for _, slot := range slices.Compact(holders) {
		if ref.Declared.OnDelete == schema.Despawn {
			d.erase(slot)
		} else {
			d.put(ref.Table, slot, ref.released(d.Rows(ref.Table, slot), targets))
		}
	}
	records, err := d.unloadedReferrers(ref, targets)
	for _, r := range records {
		if ref.Declared.OnDelete == schema.Despawn {
			d.eraseRecord(r)
		} else {
			d.replaceRecord(r.Handle, r, r.with(ref.Table, ref.released(r.Rows(ref.Table), targets)))
		}
	}
	return err
}

// released returns a copy of rows in which the column's refs to some entities are cleared, or their rows removed.
func (c *Column) released(rows pages.Rows, targets []schema.Handle) pages.Rows {
	holds := func(i int) bool { return contains(targets, c.target(rows.At(i))) }
	if c.Declared.OnDelete == schema.Remove {
		return c.Table.Without(rows, holds)
	}
	cleared := c.Table.Layout.Make(rows.Len, rows)
	for i := range rows.Len {
		if holds(i) {
			cleared.At(i).SetCell(c.Field, cell.Cell{})
		}
	}
	return cleared
}

// Referrers returns each ref column that points at an entity, with the slot of each loaded entity in which it does.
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
	return s.holds(slot, []*Column{ref}, []cell.Cell{cell.OfInt(int64(h))})
}
