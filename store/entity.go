package store

import (
	"fmt"
	"maps"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Entity reaches the components of one entity by name, without Go types. It is for tools and code that is not hot.
// A name that is not declared is a fault.
type Entity struct {
	entityDoor
	tx     *Tx
	handle Handle
	record *state.Record // what it reads, if it came from Stored and is unloaded
}

// Entity wraps a handle, which need not be alive.
func (tx *Tx) Entity(h Handle) Entity { return Entity{tx: tx, handle: h} }

// Handle returns the entity's handle.
func (e Entity) Handle() Handle { return e.handle }

// Alive reports whether the entity exists, loaded or not.
func (e Entity) Alive() bool { return e.tx != nil && e.tx.Alive(e.handle) }

func (e Entity) locate() (s *state.Snapshot, slot pages.Slot, alive bool) {
	if e.tx != nil && e.tx.reading() != nil {
		s = e.tx.view
		slot, alive = s.Slot(e.handle)
	}
	return s, slot, alive
}

func (e Entity) table(name string) *state.Table {
	if e.tx == nil || e.tx.reading() == nil {
		return nil
	}
	t, err := e.tx.view.Catalog.Table(name)
	e.tx.Fail(err)
	return t
}

// Template returns the name of the template that the entity was made from, or "".
func (e Entity) Template() string {
	if e.record != nil {
		return e.record.Template
	}
	if s, slot, alive := e.locate(); alive {
		return s.Template(slot)
	}
	return ""
}

// Components returns the names of the components that the entity has, in order.
func (e Entity) Components() (names []string) {
	if e.record != nil {
		for _, part := range e.record.Parts {
			names = append(names, part.Table.Name)
		}
		return names
	}
	if s, slot, alive := e.locate(); alive {
		for _, t := range s.Catalog.Tables {
			if s.Has(t, slot) {
				names = append(names, t.Name)
			}
		}
	}
	return names
}

func (e Entity) rows(t *state.Table) pages.Rows {
	if e.record != nil {
		return e.record.Rows(t)
	}
	return e.tx.rows(t, e.handle)
}

// Get returns the fields of a component, or of the first instance of a multiple one.
func (e Entity) Get(component string) (schema.Values, bool) {
	if t := e.table(component); t != nil {
		if rows := e.rows(t); rows.Len > 0 {
			return t.Values(rows.At(0)), true
		}
	}
	return nil, false
}

// List returns the instances of a multiple component. For any other it returns one row, or none.
func (e Entity) List(component string) (list []schema.Values) {
	if t := e.table(component); t != nil {
		rows := e.rows(t)
		for i := range rows.Len {
			list = append(list, t.Values(rows.At(i)))
		}
	}
	return list
}

// Set changes the given fields of a component, which it first adds with its defaults if the entity lacks it. A value may
// be of any Go type that fits its field. A multiple component needs SetList.
func (e Entity) Set(component string, values schema.Values) {
	t := e.table(component)
	if t == nil {
		return
	}
	if t.Multiple {
		e.tx.Fail(misuse("%s is multiple; use SetList", t.Name))
		return
	}
	if e.tx.queue != nil {
		values = maps.Clone(values) // It is read when the parallel loop is over.
	}
	e.tx.amend(t, e.handle, func(old pages.Rows) (pages.Rows, error) {
		if old.Len == 0 {
			old = t.Defaults
		}
		rows := t.Layout.Make(1, old)
		return rows, e.blame(t.SetValues(rows.At(0), values))
	})
}

// SetList replaces all that the entity has of a component; fields that are left out take their defaults. An empty list
// removes the component, and only a multiple one takes more than one row.
func (e Entity) SetList(component string, list []schema.Values) {
	t := e.table(component)
	if t == nil {
		return
	}
	if !t.Multiple && len(list) > 1 {
		e.tx.Fail(misuse("%s is not multiple, so it cannot have %d instances", t.Name, len(list)))
		return
	}
	rows, err := t.MakeRows(list)
	if err != nil {
		e.tx.Fail(e.blame(err))
		return
	}
	e.tx.put(t, e.handle, rows)
}

func (e Entity) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("entity %d: %w", e.handle, err)
}

// Remove takes a component away, if the entity has it.
func (e Entity) Remove(component string) { e.SetList(component, nil) }
