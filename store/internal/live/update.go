package live

import (
	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// This file takes the rows that a statement writes from SQLite, and checks their types, which SQLite does not.

// Insert implements [vtab.Updater]. It leaves the handle for last_insert_rowid().
func (t *table) Insert(values []vtab.Value, rowid *int64) (err error) {
	defer t.session.contain(&err)
	if values[handleColumn] == nil && *rowid != 0 && !t.multiple {
		values[handleColumn] = *rowid
	}
	w := write{}
	if err = t.take(&w, values); err == nil {
		*rowid = int64(w.to.handle)
	}
	return err
}

// Update implements [vtab.Updater].
func (t *table) Update(old int64, values []vtab.Value, rowid *int64) (err error) {
	defer t.session.contain(&err)
	if *rowid != old {
		return state.Errorf(state.ErrMisuse, "the rowid of %s cannot be set; set handle", t.name)
	}
	return t.take(&write{from: t.placeOf(old)}, values)
}

// Delete implements [vtab.Updater].
func (t *table) Delete(old int64) error {
	t.session.writes.add(t, write{from: t.placeOf(old)})
	return nil
}

func (t *table) placeOf(rowid int64) place {
	if t.multiple {
		return place{t.session.View.Handle(pages.Slot(rowid >> 32)), rowid & (1<<32 - 1)}
	}
	return place{handle: schema.Handle(rowid)}
}

func (t *table) take(w *write, values []vtab.Value) error {
	if t.component == nil {
		return t.takeRelabel(w, values)
	}
	h, whole := cell.Whole(values[handleColumn])
	if w.to.handle = schema.Handle(h); !whole || h < 1 {
		return state.Errorf(state.ErrNoEntity, "a row of %s needs the handle of an entity, not %s; INSERT INTO entity spawns one", t.name, cell.Describe(values[handleColumn]))
	}
	inserts := w.from.handle == 0
	if instance := values[t.keys-1]; t.multiple && instance == nil && inserts {
		w.to.instance = appended
	} else if t.multiple {
		if w.to.instance, whole = cell.Whole(instance); !whole || w.to.instance < 0 {
			return t.component.Fault(state.ErrValue, w.to.handle, "", "%s.instance counts from 0, and cannot be %s", t.name, cell.Describe(instance))
		}
	}
	all := &t.session.writes
	w.cells = len(all.cells)
	for i, c := range t.component.Columns {
		v, err := t.component.Defaults.At(0).Cell(c.Field), error(nil)
		if given := values[t.keys+i]; given != nil || !inserts {
			if f, ok := given.(float64); ok && c.Codec.Class == cell.Text {
				given = sqlite.RealText(f)
			}
			if v, err = c.Codec.FromSQL(given); err != nil {
				return t.component.Fault(state.ErrValue, w.to.handle, c.Declared.Name, "%s: %v", c.Label(), err)
			}
		}
		all.cells = append(all.cells, v)
	}
	all.add(t, *w)
	return nil
}

func (t *table) takeRelabel(w *write, values []vtab.Value) error {
	h, _ := cell.Whole(values[handleColumn])
	slot, whole := cell.Whole(values[slotColumn])
	if w.to = w.from; !whole || h != int64(w.from.handle) || slot != int64(pages.Slot(slot)) || t.session.View.Handle(pages.Slot(slot)) != w.from.handle {
		return state.Errorf(state.ErrMisuse, "the handle and the slot of an entity never change")
	}
	return t.takeTemplate(w, values[templateColumn])
}

func (t *table) takeTemplate(w *write, template vtab.Value) error {
	name, err := cell.Cell{}, error(nil)
	if template != nil {
		if name, err = cell.For(string(schema.TypeString), nil).FromSQL(template); err != nil {
			return state.Errorf(state.ErrValue, "entity.template: %w", err)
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

// Insert implements [vtab.Updater]. A spawn's cells are its template, and for each axis whether it was given and as what.
func (t spawner) Insert(values []vtab.Value, rowid *int64) (err error) {
	defer t.session.contain(&err)
	all := &t.session.writes
	w := write{to: place{handle: max(t.session.View.NextHandle, all.highest+1)}}
	if values[handleColumn] == nil && *rowid != 0 {
		values[handleColumn] = *rowid
	}
	if given := values[handleColumn]; given != nil {
		h, whole := cell.Whole(given)
		if w.to.handle = schema.Handle(h); !whole || w.to.handle < t.session.View.NextHandle {
			return state.Errorf(state.ErrExists, "%s cannot be the handle of a new entity: those below %d have been given out; leave it out",
				cell.Describe(given), t.session.View.NextHandle)
		}
	}
	if values[slotColumn] != nil {
		return state.Errorf(state.ErrMisuse, "the world chooses an entity's slot; leave it out")
	} else if err := t.takeTemplate(&w, values[templateColumn]); err != nil {
		return err
	}
	for i, c := range t.session.engine.catalog.Position.Columns {
		var given, v cell.Cell
		if axis := values[t.keys+i]; axis != nil {
			if v, err = c.Codec.FromSQL(axis); err != nil {
				return c.Table.Fault(state.ErrValue, w.to.handle, c.Declared.Name, "%s: %v", c.Label(), err)
			}
			given = cell.OfInt(1)
		}
		all.cells = append(all.cells, given, v)
	}
	all.highest, *rowid = max(all.highest, w.to.handle), int64(w.to.handle)
	return nil
}
