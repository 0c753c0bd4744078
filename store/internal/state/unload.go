package state

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// SetRecord makes an entity that is not loaded an unloaded one, or with nil makes it no longer that. It reaches no other.
func (d *Draft) SetRecord(h schema.Handle, r *Record) error {
	old, err := d.Record(h)
	if err != nil {
		return err
	}
	if r != nil {
		if _, err := d.templateNumber(r.Template); err != nil {
			return err
		}
	}
	if old != nil || r != nil {
		d.replaceRecord(h, old, r)
	}
	return nil
}

// replaceRecord is the one way in which a draft's unloaded entities change.
func (d *Draft) replaceRecord(h schema.Handle, old, r *Record) {
	u := &d.unloaded
	if d.ownOverlay == nil || d.ownOverlay != u.overlay {
		u.overlay = u.overlay.clone()
		d.ownOverlay = u.overlay
	}
	u.overlay.set(overlayEntry{h, r, d.Base.Version + 1})
	u.touched = append(u.touched, priorRecord{h, old})
	u.used = true
}

// Unload unloads entities by themselves, and along with them the loaded ones that would despawn with them.
func (d *Draft) Unload(handles []schema.Handle) error {
	var queue []schema.Handle
	for _, h := range handles {
		if d.Alive(h) {
			queue = append(queue, h)
		}
		if err := d.UnloadOne(h, true); err != nil {
			return err
		}
	}
	var holders []pages.Slot
	for i := 0; i < len(queue); i++ {
		for _, ref := range d.Catalog.owning {
			holders = d.Lookup(holders[:0], ref.Index, []cell.Cell{cell.OfInt(int64(queue[i]))})
			for _, slot := range holders {
				queue = append(queue, d.Handle(slot))
				d.unload(slot, false)
			}
		}
	}
	return nil
}

// UnloadOne unloads an entity and no other. Of one that is unloaded already, it only changes how.
func (d *Draft) UnloadOne(h schema.Handle, alone bool) error {
	if err := d.mayReshape(); err != nil {
		return err
	}
	if slot, loaded := d.Slot(h); loaded {
		d.unload(slot, alone)
		return nil
	}
	old, err := d.Record(h)
	if err != nil {
		return err
	}
	if old == nil {
		return sentinel.Errorf(ErrNoEntity, "entity %d is not alive, so it cannot be unloaded", h)
	}
	if old.Alone != alone {
		d.replaceRecord(h, old, &Record{h, old.Template, alone, old.Parts})
	}
	return nil
}

func (d *Draft) unload(slot pages.Slot, alone bool) {
	r := d.RecordOf(slot, alone)
	d.Evict(slot)
	d.replaceRecord(r.Handle, nil, r)
}

// Load loads entities, and with cascade those that were unloaded along with them. They take the lowest free slots, in
// the order of their handles.
func (d *Draft) Load(handles []schema.Handle, cascade bool) error {
	if err := d.mayReshape(); err != nil {
		return err
	}
	handles = slices.DeleteFunc(sortedSet(handles), d.Alive)
	records, err := d.recordsAt(handles, d.Catalog.saved)
	if err != nil {
		return err
	}
	if i := slices.Index(records, nil); i >= 0 {
		return sentinel.Errorf(ErrNoEntity, "entity %d is not alive, so it cannot be loaded", handles[i])
	}
	if cascade {
		records, err = d.withDependants(records, handles)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.Handle, b.Handle) })
	for _, r := range records {
		if err := d.load(r); err != nil {
			return err
		}
	}
	return nil
}

// withDependants adds to the records of some owners those that were unloaded along with them, a generation at a time.
func (d *Draft) withDependants(records []*Record, owners []schema.Handle) ([]*Record, error) {
	seen := map[schema.Handle]bool{}
	for _, h := range owners {
		seen[h] = true
	}
	for len(owners) > 0 {
		var found []schema.Handle
		for _, ref := range d.Catalog.owning {
			holders, err := d.findReferrers(ref, owners)
			if err != nil {
				return nil, err
			}
			found = append(found, holders...)
		}
		generation, err := d.Records(slices.DeleteFunc(sortedSet(found), func(h schema.Handle) bool { return seen[h] }), d.Catalog.saved)
		if err != nil {
			return nil, err
		}
		owners = nil
		for _, r := range generation {
			seen[r.Handle] = true
			if !r.Alone {
				records = append(records, r)
				owners = append(owners, r.Handle)
			}
		}
	}
	return records, nil
}

func (d *Draft) load(r *Record) error {
	n, err := d.templateNumber(r.Template)
	if err != nil {
		return err
	}
	slot := d.slotFor(r.Handle)
	if err := d.admit(r.Handle, slot, n); err != nil {
		return err
	}
	d.replaceRecord(r.Handle, r, nil)
	for _, part := range r.Parts {
		d.put(part.Table, slot, part.Rows)
	}
	d.addTransients(slot, d.templates.list[n].transients)
	return nil
}
