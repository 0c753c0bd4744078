package live

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// This file takes the rows that a statement writes from SQLite, and checks their types, which SQLite does not.

// Insert implements [virtual.Writer]. It leaves the handle for last_insert_rowid().
func (t *table) Insert(rowid virtual.Value, values virtual.Values) (int64, error) {
	var w write
	err := t.take(&w, t.handleOf(rowid, values), values)
	return int64(w.to.handle), err
}

// handleOf returns the handle that an INSERT gives, under either name.
func (t *table) handleOf(rowid virtual.Value, values virtual.Values) virtual.Value {
	if handle := values.At(handleColumn); t.multiple || !handle.Null() {
		return handle
	}
	return rowid
}

// Update implements [virtual.Writer].
func (t *table) Update(old int64, rowid virtual.Value, values virtual.Values) error {
	if same, whole := wholeOf(rowid); !whole || same != old {
		return sentinel.Errorf(state.ErrMisuse, "the rowid of %s cannot be set; set handle", t.name)
	}
	return t.take(&write{from: t.placeOf(old)}, values.At(handleColumn), values)
}

// Delete implements [virtual.Writer].
func (t *table) Delete(old int64) { t.session.writes.add(t, write{from: t.placeOf(old)}) }

func (t *table) placeOf(rowid int64) place {
	if t.multiple {
		return place{t.session.View.Handle(pages.Slot(rowid >> 32)), rowid & (1<<32 - 1)}
	}
	return place{handle: schema.Handle(rowid)}
}

func (t *table) take(w *write, handle virtual.Value, values virtual.Values) error {
	if t.component == nil {
		return t.takeRelabel(w, values)
	}
	h, whole := wholeOf(handle)
	if w.to.handle = schema.Handle(h); !whole || h < 1 {
		return sentinel.Errorf(state.ErrNoEntity, "a row of %s needs the handle of an entity, not %s; INSERT INTO entity spawns one", t.name, cell.Describe(handle.Any()))
	}
	inserts := w.from.handle == 0
	if instance := values.At(t.keys - 1); t.multiple && instance.Null() && inserts {
		w.to.instance = appended
	} else if t.multiple {
		if w.to.instance, whole = wholeOf(instance); !whole || w.to.instance < 0 {
			return t.component.Fault(state.ErrValue, w.to.handle, "", "%s.instance counts from 0, and cannot be %s", t.name, cell.Describe(instance.Any()))
		}
	}
	all := &t.session.writes
	w.cells = len(all.cells)
	for i, c := range t.component.Columns {
		v, err := t.component.Defaults.At(0).Cell(c.Field), error(nil)
		if given := values.At(t.keys + i); !inserts || !given.Null() {
			if v, err = cellOf(c.Codec, given); err != nil {
				return t.component.Fault(state.ErrValue, w.to.handle, c.Declared.Name, "%s: %v", c.Label(), err)
			}
		}
		all.cells = append(all.cells, v)
	}
	all.add(t, *w)
	return nil
}

func (t *table) takeRelabel(w *write, values virtual.Values) error {
	h, _ := wholeOf(values.At(handleColumn))
	slot, whole := wholeOf(values.At(slotColumn))
	if w.to = w.from; !whole || h != int64(w.from.handle) || slot != int64(pages.Slot(slot)) || t.session.View.Handle(pages.Slot(slot)) != w.from.handle {
		return sentinel.Errorf(state.ErrMisuse, "the handle and the slot of an entity never change")
	}
	return t.takeTemplate(w, values.At(templateColumn))
}

func (t *table) takeTemplate(w *write, template virtual.Value) error {
	name, err := cell.Cell{}, error(nil)
	if !template.Null() {
		if name, err = cellOf(t.text, template); err != nil {
			return sentinel.Errorf(state.ErrValue, "entity.template: %w", err)
		}
	}
	all := &t.session.writes
	w.cells, all.cells = len(all.cells), append(all.cells, name)
	all.add(t, *w)
	return nil
}

const (
	spawnTable   = "ecs_spawn"
	spawnColumns = "CREATE TABLE x (handle INTEGER, slot INTEGER, template TEXT, x REAL HIDDEN, y REAL HIDDEN, z REAL HIDDEN)"
)

// A spawner is the table entity as an INSERT sees it.
type spawner struct{ *table }

// Insert implements [virtual.Writer]. A spawn's cells are its template, and for each axis whether it was given and as what.
func (t spawner) Insert(rowid virtual.Value, values virtual.Values) (_ int64, err error) {
	all := &t.session.writes
	w := write{to: place{handle: max(t.session.View.NextHandle, all.highest+1)}}
	if given := t.handleOf(rowid, values).Any(); given != nil {
		h, whole := cell.Whole(given)
		if w.to.handle = schema.Handle(h); !whole || w.to.handle < t.session.View.NextHandle {
			return 0, sentinel.Errorf(state.ErrExists, "%s cannot be the handle of a new entity: those below %d have been given out; leave it out",
				cell.Describe(given), t.session.View.NextHandle)
		}
	}
	if !values.At(slotColumn).Null() {
		return 0, sentinel.Errorf(state.ErrMisuse, "the world chooses an entity's slot; leave it out")
	} else if err := t.takeTemplate(&w, values.At(templateColumn)); err != nil {
		return 0, err
	}
	for i, c := range t.session.engine.catalog.Position.Columns {
		var given, v cell.Cell
		if axis := values.At(t.keys + i); !axis.Null() {
			if v, err = cellOf(c.Codec, axis); err != nil {
				return 0, c.Table.Fault(state.ErrValue, w.to.handle, c.Declared.Name, "%s: %v", c.Label(), err)
			}
			given = cell.OfInt(1)
		}
		all.cells = append(all.cells, given, v)
	}
	all.highest = max(all.highest, w.to.handle)
	return int64(w.to.handle), nil
}
