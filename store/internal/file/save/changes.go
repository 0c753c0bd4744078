package save

import (
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

func (w *Writer) saveChanges(before, after *state.Snapshot, records []state.RecordChange) error {
	defer w.shrink()
	if err := w.eraseRecords(records); err != nil {
		return err
	}
	if err := w.saveEntities(before, after); err != nil {
		return err
	}
	for _, c := range w.components {
		if err := w.saveComponent(c, before, after); err != nil {
			return err
		}
	}
	if err := w.writeRecords(records); err != nil {
		return err
	}
	if before.Schema != after.Schema {
		if err := format.WriteDeclarations(w.conn, after.Schema); err != nil {
			return err
		}
	}
	if err := format.WriteLedger(w.conn, before, after); err != nil {
		return err
	}
	return w.room.keep(w.conn, after)
}

func (w *Writer) saveEntities(before, after *state.Snapshot) error {
	w.erased = w.erased[:0]
	w.stored = w.stored[:0]
	for c := range state.EntityChanges(before, after) {
		w.erased = before.Members(w.erased, c.Page, c.Removed)
		w.stored = after.Members(w.stored, c.Page, c.Added)
	}
	for slot := range state.Relabelled(before, after) {
		w.stored = append(w.stored, state.Member{Handle: after.Handle(slot), Slot: slot})
	}
	w.room.addEntities(len(w.stored))
	if err := w.entities.erase(w.erased); err != nil {
		return err
	}
	return w.entities.write(after, w.stored)
}

func (w *Writer) saveComponent(t *componentWriter, before, after *state.Snapshot) error {
	w.erased = w.erased[:0]
	w.stored = w.stored[:0]
	w.changed = w.changed[:0]
	hot := w.journals[t.table.ID]
	for c := range state.Changes(before, after, t.table) {
		if hot != nil {
			hot.note(c)
		} else {
			w.changed = after.Members(w.changed, c.Page, c.Changed)
		}
		w.erased = before.Members(w.erased, c.Page, c.Removed)
		w.stored = after.Members(w.stored, c.Page, c.Added)
		if before.Map(t.table).Page(c.Page).Present() == (pages.Mask{}) {
			w.room.addPage(t.table)
		}
	}
	if err := t.erase(w.erased); err != nil {
		return err
	}
	if err := t.write(after, w.stored); err != nil {
		return err
	}
	switch {
	case hot != nil:
		return w.journal(hot, after)
	case t.table.Multiple:
		return t.editLists(before, after, w.changed)
	}
	return t.edit(before, after, w.changed)
}

// shrink keeps a burst from holding its memory for ever.
func (w *Writer) shrink() {
	const keep = 1 << 16
	for _, members := range []*[]state.Member{&w.erased, &w.stored, &w.changed} {
		if cap(*members) > keep {
			*members = nil
		}
	}
}
