package store

import (
	"errors"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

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

// An amendment makes all that an entity has of a component from what it had, which it must not change.
type amendment func(old pages.Rows) (pages.Rows, error)

// amend is put for a write that builds on what is there. A parallel body does not read its own writes, so there the
// amendment waits until those before it have been applied.
func (tx *Tx) amend(t *state.Table, h Handle, change amendment) {
	switch slot, ok := tx.target(t, h, true); {
	case !ok:
	case tx.draft == nil:
		tx.queue.writes = append(tx.queue.writes, write{table: t, slot: slot, change: change})
	default:
		tx.Fail(write{table: t, slot: slot, change: change}.apply(tx.draft))
	}
}

// A write sets all that an entity has of a component: to rows, or to what change makes if that is not nil.
type write struct {
	table  *state.Table
	slot   pages.Slot
	rows   pages.Rows
	change amendment
}

func (w write) apply(d *state.Draft) (err error) {
	if w.change != nil {
		w.rows, err = w.change(d.Rows(w.table, w.slot))
		if err != nil {
			return err
		}
	}
	return d.Put(w.table, w.slot, w.rows)
}

// target returns the slot of an entity whose component may be written. Only for setting is a dead one a fault.
func (tx *Tx) target(t *state.Table, h Handle, setting bool) (pages.Slot, bool) {
	switch s, slot, alive := tx.locate(t, h); {
	case s == nil:
	case tx.draft == nil && tx.queue == nil:
		tx.writing("writing " + t.Name)
	case !alive && !setting && !s.HasUnloaded():
	case !alive:
		if err := s.NotWritable(h, t); setting || !errors.Is(err, ErrNoEntity) {
			tx.Fail(err)
		}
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
