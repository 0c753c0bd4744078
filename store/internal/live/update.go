package live

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// This file takes the rows that a statement writes, from SQLite or from a compiled one, and checks their types, which
// SQLite does not. A row has a value for each of the table's columns.

// Insert implements [virtual.Writer]. It leaves the handle for last_insert_rowid().
func (t *table) Insert(rowid virtual.Value, values virtual.Values) (int64, error) {
	return t.insert(t.inserted(rowid, values))
}

// inserted returns the row of an INSERT, which may give its handle under either name.
func (t *table) inserted(rowid virtual.Value, values virtual.Values) []sqlvalue.Value {
	t.row = values.AppendTo(t.row[:0])
	if !t.multiple && t.row[handleColumn].Kind == sqlvalue.Null {
		t.row[handleColumn] = rowid.Get()
	}
	return t.row
}

func (t *table) insert(row []sqlvalue.Value) (int64, error) {
	var w write
	err := t.take(&w, row)
	return int64(w.to.handle), err
}

// Update implements [virtual.Writer].
func (t *table) Update(old int64, rowid virtual.Value, values virtual.Values) error {
	if same, whole := wholeOf(rowid); !whole || same != old {
		return sentinel.Errorf(state.ErrMisuse, "the rowid of %s cannot be set; set handle", t.name)
	}
	t.row = values.AppendTo(t.row[:0])
	return t.take(&write{from: t.placeOf(old)}, t.row)
}

// Delete implements [virtual.Writer].
func (t *table) Delete(old int64) { t.session.writes.add(t, write{from: t.placeOf(old)}) }

func (t *table) placeOf(rowid int64) place {
	if t.multiple {
		return place{t.session.View.Handle(pages.Slot(rowid >> 32)), rowid & (1<<32 - 1)}
	}
	return place{handle: schema.Handle(rowid)}
}

func (t *table) take(w *write, row []sqlvalue.Value) error {
	if t.component == nil {
		return t.takeRelabel(w, row)
	} else if err := t.takePlace(w, row); err != nil {
		return err
	}
	all := &t.session.writes
	w.cells = len(all.cells)
	for i, c := range t.component.Columns {
		given := row[t.keys+i]
		if w.from.handle == 0 && given.Kind == sqlvalue.Null {
			all.cells = append(all.cells, t.component.Defaults.At(0).Cell(c.Field))
			continue
		}
		v, err := cellOf(c.Codec, given)
		if err != nil {
			return t.component.Fault(state.ErrValue, w.to.handle, c.Declared.Name, "%s: %v", c.Label(), err)
		}
		all.cells = append(all.cells, v)
	}
	all.add(t, *w)
	return nil
}

func (t *table) takePlace(w *write, row []sqlvalue.Value) error {
	h, whole := row[handleColumn].Whole()
	w.to.handle = schema.Handle(h)
	if !whole || h < 1 {
		return sentinel.Errorf(state.ErrNoEntity, "a row of %s needs the handle of an entity, not %s; INSERT INTO entity spawns one",
			t.name, cell.Describe(row[handleColumn].Any()))
	} else if !t.multiple {
		return nil
	}
	instance := row[t.keys-1]
	if instance.Kind == sqlvalue.Null && w.from.handle == 0 {
		w.to.instance = appended
		return nil
	}
	w.to.instance, whole = instance.Whole()
	if !whole || w.to.instance < 0 {
		return t.component.Fault(state.ErrValue, w.to.handle, "", "%s.instance counts from 0, and cannot be %s", t.name, cell.Describe(instance.Any()))
	}
	return nil
}

func (t *table) takeRelabel(w *write, row []sqlvalue.Value) error {
	h, _ := row[handleColumn].Whole()
	slot, whole := row[slotColumn].Whole()
	if !whole || h != int64(w.from.handle) || slot != int64(pages.Slot(slot)) || t.session.View.Handle(pages.Slot(slot)) != w.from.handle {
		return sentinel.Errorf(state.ErrMisuse, "the handle and the slot of an entity never change")
	}
	w.to = w.from
	return t.takeTemplate(w, row[templateColumn])
}

func (t *table) takeTemplate(w *write, template sqlvalue.Value) error {
	if template.Kind == sqlvalue.Null {
		template = sqlvalue.OfText("")
	}
	name, err := cellOf(t.text, template)
	if err != nil {
		return sentinel.Errorf(state.ErrValue, "entity.template: %w", err)
	}
	all := &t.session.writes
	w.cells = len(all.cells)
	all.cells = append(all.cells, name)
	all.add(t, *w)
	return nil
}

const (
	spawnTable   = "ecs_spawn"
	spawnColumns = "CREATE TABLE x (handle INTEGER, slot INTEGER, template TEXT, x REAL HIDDEN, y REAL HIDDEN, z REAL HIDDEN)"
)

// A spawner is the table entity as an INSERT sees it.
type spawner struct{ *table }

// Insert implements [virtual.Writer].
func (t spawner) Insert(rowid virtual.Value, values virtual.Values) (int64, error) {
	return t.insert(t.inserted(rowid, values))
}

// insert gives a spawn these cells: its template, and for each axis whether it was given and as what.
func (t spawner) insert(row []sqlvalue.Value) (int64, error) {
	all, next := &t.session.writes, t.session.View.NextHandle
	w := write{to: place{handle: max(next, all.highest+1)}}
	if given := row[handleColumn]; given.Kind != sqlvalue.Null {
		h, whole := given.Whole()
		w.to.handle = schema.Handle(h)
		if !whole || w.to.handle < next {
			return 0, sentinel.Errorf(state.ErrExists, "%s cannot be the handle of a new entity: those below %d have been given out; leave it out",
				cell.Describe(given.Any()), next)
		}
	}
	if row[slotColumn].Kind != sqlvalue.Null {
		return 0, sentinel.Errorf(state.ErrMisuse, "the world chooses an entity's slot; leave it out")
	} else if err := t.takeTemplate(&w, row[templateColumn]); err != nil {
		return 0, err
	}
	for i, c := range t.session.engine.catalog.Position.Columns {
		axis := row[t.keys+i]
		if axis.Kind == sqlvalue.Null {
			all.cells = append(all.cells, cell.Cell{}, cell.Cell{})
			continue
		}
		v, err := cellOf(c.Codec, axis)
		if err != nil {
			return 0, c.Table.Fault(state.ErrValue, w.to.handle, c.Declared.Name, "%s: %v", c.Label(), err)
		}
		all.cells = append(all.cells, cell.OfInt(1), v)
	}
	all.highest = max(all.highest, w.to.handle)
	return int64(w.to.handle), nil
}
