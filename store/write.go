package store

import (
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// edit returns the row into which a whole value for an entity goes. If ok, the caller fills it and calls edited.
func (tx *Tx) edit(t *state.Table, h Handle) (row pages.Row, slot pages.Slot, ok bool) {
	if slot, ok = tx.target(t, h, true); !ok {
		return row, 0, false
	} else if tx.draft == nil {
		return tx.queue.edit(t, slot), slot, true
	}
	row, err := tx.draft.Edit(t, slot)
	tx.Fail(err)
	return row, slot, err == nil
}

func (tx *Tx) edited(t *state.Table, slot pages.Slot) {
	if tx.draft != nil {
		tx.draft.Edited(t, slot)
	}
}

// put sets all that an entity has of a component, and keeps rows. Without any, it removes the component.
func (tx *Tx) put(t *state.Table, h Handle, rows pages.Rows) {
	switch slot, ok := tx.target(t, h, rows.Len > 0); {
	case !ok:
	case tx.draft == nil:
		tx.queue.put(t, slot, rows)
	default:
		tx.Fail(tx.draft.Put(t, slot, rows))
	}
}

// target returns the slot of an entity whose component may be written. Only for setting is a dead one a fault.
func (tx *Tx) target(t *state.Table, h Handle, setting bool) (pages.Slot, bool) {
	switch s, slot, alive := tx.locate(t, h); {
	case s == nil:
	case tx.draft == nil && tx.queue == nil:
		tx.writing("writing " + t.Name)
	case !alive && setting:
		tx.Fail(state.NoEntity(h, t))
	case !alive:
	case tx.queue != nil && !tx.queue.owns(slot):
		tx.Fail(misuse("the %s of entity %d was written by a worker that the entity does not belong to; Queue the write", t.Name, h))
	default:
		return slot, true
	}
	return 0, false
}

// rows returns what an entity has of a component.
func (tx *Tx) rows(t *state.Table, h Handle) pages.Rows {
	if s, slot, alive := tx.locate(t, h); alive {
		return s.Rows(t, slot)
	}
	return pages.Rows{}
}
