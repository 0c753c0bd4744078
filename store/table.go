package store

import (
	"iter"
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Component is a component of one world, for conditions and entity sets: a [Table], a [List], or what
// [World.Component] returns.
type Component interface {
	// Name returns the name that the component is declared under.
	Name() string
	bound() binding
}

type binding struct {
	world *World
	table *state.Table
}

func (b binding) bound() binding { return b }

// Name returns the name that the component is declared under.
func (b binding) Name() string {
	if b.table == nil {
		return ""
	}
	return b.table.Name
}

// Has reports whether an entity has the component.
func (b binding) Has(tx *Tx, h Handle) bool {
	s, slot, alive := tx.locate(b.table, h)
	return alive && s.Has(b.table, slot)
}

// Remove takes the component from an entity, if it has it.
func (b binding) Remove(tx *Tx, h Handle) { tx.put(b.table, h, pages.Rows{}) }

// Len returns the number of entities that have the component.
func (b binding) Len(tx *Tx) int {
	if s := tx.readingTable(b.table); s != nil {
		return s.Map(b.table).Len
	}
	return 0
}

func tableOf(c Component) *state.Table {
	if c == nil {
		return nil
	}
	return c.bound().table
}

// Component finds a component by name, ignoring case and underscores, where there is no Go type to bind.
func (w *World) Component(name string) (Component, error) {
	t, err := w.image.World.Catalog.Table(name)
	if err != nil {
		return nil, err
	}
	return binding{w, t}, nil
}

// A Table reads and writes a component as the struct T. Get one from [Bind].
type Table[T any] struct{ binding }

// Get returns a copy of an entity's component, and whether it has one.
func (t Table[T]) Get(tx *Tx, h Handle) (value T, ok bool) {
	p, i, found := tx.view.Peek(t.table, h)
	if !found {
		s, slot, alive := tx.locate(t.table, h)
		if !alive {
			return value, false
		}
		p, i = s.Map(t.table).Page(slot.Page()), uint8(slot)
	}
	if !p.Has(i) {
		return value, false
	}
	return pages.Array[T](p)[i], true
}

// One returns the entity that has a singleton component, and a copy of it. Of any other component it returns the first.
func (t Table[T]) One(tx *Tx) (h Handle, value T, ok bool) {
	s := tx.readingTable(t.table)
	if s == nil {
		return 0, value, false
	}
	slot, ok := s.Map(t.table).Next(0)
	if !ok {
		return 0, value, false
	}
	return s.Handle(slot), valueOf[T](s.Rows(t.table, slot)), true
}

// Set adds the component to an entity, or replaces it. It is a fault if the entity is not alive, or is unloaded.
func (t Table[T]) Set(tx *Tx, h Handle, value T) {
	if d := tx.draft; d != nil && tx.view != nil && t.table != nil && t.table.Catalog == d.Catalog {
		if slot, loaded := d.Slot(h); loaded {
			if err := state.Set(d, t.table, slot, &value); err != nil {
				tx.Fail(err)
			}
			return
		}
	}
	if slot, ok := tx.target(t.table, h, true); ok {
		*pages.As[T](tx.queue.edit(t.table, slot)) = value
	}
}

// Edit has fn change an entity's component, and reports whether there was one to change. The pointer is good until fn
// returns, and what was written through it is set then.
func (t Table[T]) Edit(tx *Tx, h Handle, fn func(*T)) bool {
	value, ok := t.Get(tx, h)
	if !ok {
		tx.target(t.table, h, false) // It fails for an unloaded entity.
		return false
	}
	scratch, ok := t.table.Scratch().Get().(*T)
	if !ok {
		scratch = new(T)
	}
	*scratch = value
	fn(scratch)
	if t.Has(tx, h) {
		t.Set(tx, h, *scratch)
	}
	t.table.Scratch().Put(scratch)
	return true
}

// All loops over the entities that have the component, with a copy of it.
func (t Table[T]) All(tx *Tx) iter.Seq2[Handle, T] {
	return func(yield func(Handle, T) bool) {
		tx.visit([]state.Term{t.term()}, Condition{}, func(l *state.Loop, i int) bool {
			return yield(l.Handles[i], pages.At[T](&l.Lanes[0], i))
		})
	}
}

// A List reads and writes a multiple component, whose instances are the struct T. Get one from [BindList].
// An entity has the component if it has at least one instance.
type List[T any] struct{ binding }

// Get returns a copy of an entity's instances.
func (l List[T]) Get(tx *Tx, h Handle) []T { return listOf[T](tx.rows(l.table, h)) }

func listOf[T any](rows pages.Rows) []T { return append([]T(nil), pages.Slice[T](rows)...) }

// Set replaces an entity's instances with a copy of the given ones. None removes the component.
func (l List[T]) Set(tx *Tx, h Handle, instances []T) {
	tx.put(l.table, h, pages.RowsOf(slices.Clone(instances)))
}

// Append adds instances after those that an entity has.
func (l List[T]) Append(tx *Tx, h Handle, instances ...T) {
	added := slices.Clone(instances)
	tx.amend(l.table, h, func(old pages.Rows) (pages.Rows, error) {
		return pages.RowsOf(slices.Concat(pages.Slice[T](old), added)), nil
	})
}

// All loops over the entities that have the component, with a copy of their instances.
func (l List[T]) All(tx *Tx) iter.Seq2[Handle, []T] {
	return func(yield func(Handle, []T) bool) {
		tx.visit([]state.Term{l.term()}, Condition{}, func(loop *state.Loop, i int) bool {
			return yield(loop.Handles[i], slices.Clone(pages.At[[]T](&loop.Lanes[0], i)))
		})
	}
}
