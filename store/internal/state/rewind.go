package state

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Rewind makes a draft that has not been written to hold what another version of its world does, in the same slots and
// with the same counters. Only the version's number and the templates stay.
func (d *Draft) Rewind(past *Snapshot) error {
	records, err := RecordChanges(d.Base, past)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.After != nil {
			continue
		}
		if err := d.SetRecord(r.Handle, nil); err != nil {
			return err
		}
	}
	d.rewindDirectory(past)
	d.editor.Restore(&d.Handles, &past.Handles)
	d.editor.Restore(&d.labels, &past.labels)
	for _, t := range d.Catalog.Tables {
		d.editor.Restore(d.Map(t), past.Map(t))
	}
	for _, r := range records {
		if r.After == nil {
			continue
		}
		if err := d.SetRecord(r.Handle, r.After); err != nil {
			return err
		}
	}
	d.Tick = past.Tick
	d.NextHandle = past.NextHandle
	return nil
}

func (d *Draft) rewindDirectory(past *Snapshot) {
	var leaving, coming []Member
	for c := range EntityChanges(d.Base, past) {
		leaving = d.Base.Members(leaving, c.Page, c.Removed)
		coming = past.Members(coming, c.Page, c.Added)
	}
	for _, m := range leaving {
		d.directory.remove(d.editor, d.directory.entry(m.Handle, m.Slot))
	}
	d.Reserve(past.Handles.Len)
	for _, m := range coming {
		d.directory.enter(d.editor, m.Handle, m.Slot)
	}
}

// Unshared estimates the memory that holding a version costs beside holding a later one. It leaves out text, lists and
// indexes.
func Unshared(s, later *Snapshot) int64 {
	bytes := pages.Unshared(&s.Handles, &later.Handles)
	bytes += pages.Unshared(&s.labels, &later.labels)
	bytes += pages.Unshared(&s.directory.entries, &later.directory.entries)
	for _, t := range s.Catalog.Tables {
		bytes += pages.Unshared(s.Map(t), later.Map(t))
	}
	return bytes
}

// Discard takes an entity out of the world, if it is there, loaded or not, and applies no on_delete.
func (d *Draft) Discard(h schema.Handle) error {
	if err := d.mayReshape(); err != nil {
		return err
	}
	if slot, loaded := d.Slot(h); loaded {
		d.erase(slot)
		return nil
	}
	record, err := d.Record(h)
	if record == nil {
		return err
	}
	return d.SetRecord(h, nil)
}

// CopyParts returns all the components of the entity at a slot, in rows that no later write changes.
func (s *Snapshot) CopyParts(slot pages.Slot) (parts []Part) {
	for _, t := range s.Catalog.Tables {
		if rows := s.Rows(t, slot); rows.Len > 0 {
			parts = append(parts, Part{Table: t, Rows: t.Layout.Make(rows.Len, rows)})
		}
	}
	return parts
}

// PutParts gives the entity at a slot the components that it had elsewhere. No guard is asked.
func (d *Draft) PutParts(slot pages.Slot, parts []Part) {
	for _, p := range parts {
		d.put(p.Table, slot, p.Rows)
	}
}

// ResetTransients gives every entity the transient components that it would have at a reopening, and no others.
func (d *Draft) ResetTransients() {
	d.ClearTransients()
	d.AddTransients()
}

// ClearTransients takes every transient component from every entity.
func (d *Draft) ClearTransients() {
	for _, t := range d.Catalog.Tables {
		if t.Storage == schema.Transient && d.Map(t).Len > 0 {
			d.editor.Restore(d.Map(t), &pages.Map{Layout: t.stored})
		}
	}
}

// RenewTransients is ResetTransients for those of some entities that are loaded.
func (d *Draft) RenewTransients(handles []schema.Handle) {
	if len(d.Catalog.saved) == len(d.Catalog.Tables) {
		return
	}
	for _, h := range sortedSet(handles) {
		slot, loaded := d.Slot(h)
		if !loaded {
			continue
		}
		for _, t := range d.Catalog.Tables {
			if t.Storage == schema.Transient {
				d.remove(t, slot)
			}
		}
		d.addTransients(slot, d.templates.list[d.templates.number[d.Template(slot)]].transients)
	}
}

// Family returns some entities and all that would despawn with them, loaded or not, in order.
func (s *Snapshot) Family(heads ...schema.Handle) ([]schema.Handle, error) {
	family := sortedSet(heads)
	seen := map[schema.Handle]bool{}
	for _, h := range heads {
		seen[h] = true
	}
	for from := 0; from < len(family); {
		owners := sortedSet(family[from:])
		from = len(family)
		for _, ref := range s.Catalog.owning {
			holders, err := s.findReferrers(ref, owners)
			if err != nil {
				return nil, err
			}
			for _, owner := range owners {
				for _, slot := range s.Lookup(nil, ref.Index, []cell.Cell{cell.OfInt(int64(owner))}) {
					holders = append(holders, s.Handle(slot))
				}
			}
			for _, holder := range holders {
				if !seen[holder] {
					seen[holder] = true
					family = append(family, holder)
				}
			}
		}
	}
	return sortedSet(family), nil
}

// UsedSlots returns a slot below which the draft will give out none.
func (d *Draft) UsedSlots() pages.Slot { return d.lowFree }

// SkipSlots takes a draft whose UsedSlots were from to where they are to, as if it had spawned and despawned entities in
// the free slots between.
func (d *Draft) SkipSlots(from, to pages.Slot) {
	to = min(to, MaxSlots)
	d.lowFree = from
	for slot := d.FreeSlot(); slot < to; slot = d.FreeSlot() {
		d.editor.Put(&d.Handles, slot) // The commit finds the slots that are free again by the pages that were written.
		d.editor.Delete(&d.Handles, slot)
	}
	d.lowFree = max(from, to)
}

// HasTemplate reports whether there is a template of exactly this name.
func (s *Snapshot) HasTemplate(name string) bool {
	_, known := s.templates.number[name]
	return known
}

// Level identifies the innermost mark that is open, or the draft itself if none is. It is 0 inside a loop.
func (d *Draft) Level() uint64 {
	if len(d.loops) > 0 {
		return 0
	}
	return d.editor.Floor()
}
