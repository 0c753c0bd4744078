package store

import (
	"iter"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Spawn makes an entity with no components, not even a position.
func (tx *Tx) Spawn() Handle { return tx.SpawnFrom("") }

// SpawnFrom makes an entity with the components of a template, and a position. After a fault it returns 0.
func (tx *Tx) SpawnFrom(template string) Handle {
	d := tx.writing("spawning")
	if d == nil {
		return 0
	}
	h := d.NextHandle
	slot, err := d.Spawn(h, template)
	if err == nil && template != "" {
		err = d.FinishSpawn(slot)
	}
	if err != nil {
		tx.Fail(err)
		return 0
	}
	return h
}

// SpawnAt makes an entity with a chosen handle, from a template or, if that is "", bare. It is for bringing in entities
// from files: the handle must not be alive, but may have been. Later spawns get higher ones.
func (tx *Tx) SpawnAt(h Handle, template string) {
	if d := tx.writing("spawning"); d != nil {
		_, err := d.Spawn(h, template)
		tx.Fail(err)
	}
}

// Despawn removes an entity, and at once applies on_delete to the refs to it. For one that is not alive it does nothing.
func (tx *Tx) Despawn(h Handle) {
	if tx.queue != nil {
		tx.Queue(func(outer *Tx) { outer.Despawn(h) })
	} else if d := tx.writing("despawning"); d != nil {
		tx.Fail(d.Despawn(h))
	}
}

// Alive reports whether an entity exists, loaded or not.
func (tx *Tx) Alive(h Handle) bool {
	s := tx.reading()
	if s == nil {
		return false
	}
	if s.Alive(h) {
		return true
	}
	unloaded, err := s.IsUnloaded(h)
	tx.Fail(err)
	return unloaded
}

// Len returns the number of loaded entities.
func (tx *Tx) Len() int {
	if s := tx.reading(); s != nil {
		return s.Handles.Len
	}
	return 0
}

// Matches reports whether an entity is loaded and meets a condition.
func (tx *Tx) Matches(h Handle, c Condition) bool {
	s := tx.asking(c)
	if s == nil {
		return false
	}
	slot, alive := s.Slot(h)
	return alive && s.Matches(c.test, slot)
}

// Entities loops over the entities that meet a condition.
func (tx *Tx) Entities(c Condition) iter.Seq[Handle] {
	return func(yield func(Handle) bool) {
		tx.visit(nil, c, func(l *state.Loop, i int) bool { return yield(l.Handles[i]) })
	}
}

// visit is the loop of an iterator: its body may stop it, or be suspended until after the transaction.
func (tx *Tx) visit(terms []state.Term, c Condition, body func(l *state.Loop, i int) bool) {
	l := tx.loop(terms, c, state.ByEntity)
	if l == nil {
		return
	}
	defer func() {
		if !tx.ended {
			tx.endLoop(l)
		}
	}()
	for l.Next() {
		for i := l.Rows.Next(0); i < pages.Size; i = l.Rows.Next(i + 1) {
			if !body(l, i) || tx.reading() == nil {
				return
			}
			if l.Disturbed() {
				l.Return(i)
				break
			}
		}
	}
}

// A Referrer is a ref that points at an entity.
type Referrer struct {
	Handle           Handle // the entity that holds the ref
	Component, Field string
}

// Referrers returns the refs of loaded entities that point at an entity, through an index. An entity that holds several
// in the instances of one field comes once.
func (tx *Tx) Referrers(h Handle) iter.Seq[Referrer] {
	return func(yield func(Referrer) bool) {
		s := tx.reading()
		if s == nil {
			return
		}
		s.Referrers(h)(func(ref *state.Column, slot pages.Slot) bool {
			return !s.Refers(ref, slot, h) || yield(Referrer{s.Handle(slot), ref.Table.Name, ref.Declared.Name}) && tx.reading() != nil
		})
	}
}
