package store

import (
	"errors"
	"iter"

	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Unload takes entities out of memory. They still exist, with their saved components, but only in the file: joins, the
// quad tree, entity sets and the live tables no longer see them, and the tables of unloaded in SQL do. The entities that
// would despawn with them are unloaded along with them. The rules go on holding for all.
//
// It is a write like any other, and a fault for an entity that is not alive.
func (tx *Tx) Unload(handles ...Handle) {
	if d := tx.writing("unloading"); d != nil {
		tx.Fail(d.Unload(handles))
	}
}

// Load brings unloaded entities back, with those that were unloaded along with them. They get their templates'
// transient components, as at a reopening. It does nothing for a loaded entity, and is a fault for one that is not alive.
func (tx *Tx) Load(handles ...Handle) {
	if d := tx.writing("loading"); d != nil {
		tx.Fail(d.Load(handles, true))
	}
}

// Loaded reports whether an entity exists and is not unloaded.
func (tx *Tx) Loaded(h Handle) bool {
	s := tx.reading()
	return s != nil && s.Alive(h)
}

// Residence returns where the entity is.
func (in insideEntity) Residence() residence.Kind {
	e := in.Of
	switch r := e.Stored().record; {
	case r != nil && r.Alone:
		return residence.UnloadedAlone
	case r != nil:
		return residence.UnloadedAlong
	case e.tx != nil && e.tx.Loaded(e.handle):
		return residence.Loaded
	}
	return residence.Absent
}

// SetResidence loads or unloads one entity and no other. Like [Tx.SpawnAt], it is for bringing in entities from files.
func (in insideTx) SetResidence(h Handle, r residence.Kind) {
	tx := in.Of
	switch d := tx.writing("SetResidence"); {
	case d == nil:
	case r == residence.Loaded:
		tx.Fail(d.Load([]Handle{h}, false))
	case r == residence.UnloadedAlone || r == residence.UnloadedAlong:
		tx.Fail(d.UnloadOne(h, r == residence.UnloadedAlone))
	default:
		tx.Fail(misuse("entity %d cannot be given the residence %d; to make it absent, despawn it", h, r))
	}
}

// Stored returns an entity that also reads what the file has of it, if it is unloaded: its template and its saved
// components, as they are now. For a loaded one it changes nothing.
func (e Entity) Stored() Entity {
	if s, _, loaded := e.locate(); s != nil && !loaded && e.record == nil {
		record, err := s.Record(e.handle)
		e.tx.Fail(err)
		e.record = record
	}
	return e
}

var errBreak = errors.New("the loop's body has ended it")

// UnloadedEntities loops over the unloaded entities by handle, each as [Entity.Stored] gives it. It holds only a few in
// memory at a time.
func (tx *Tx) UnloadedEntities() iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		s := tx.reading()
		if s == nil {
			return
		}
		err := s.EachRecord(func(r *state.Record) error {
			if !yield(Entity{tx: tx, handle: r.Handle, record: r}) || tx.reading() == nil {
				return errBreak
			}
			return tx.ctx.Err()
		})
		if !errors.Is(err, errBreak) {
			tx.Fail(err)
		}
	}
}
