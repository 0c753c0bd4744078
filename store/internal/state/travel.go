package state

import (
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
)

// A Traveller is an entity on its way to another world, with its saved components.
type Traveller struct {
	*Record
	Loaded bool
}

// Depart despawns some entities and those that would despawn with them, and returns them all, by handle. Their refs to
// entities that stay have had their on_delete. A dependant that this despawns is not among them, but a named entity must
// be. If it fails, the draft is half written.
func (d *Draft) Depart(named []schema.Handle) ([]Traveller, error) {
	named = sortedSet(named)
	party, err := d.party(named)
	if err != nil {
		return nil, err
	}
	party, err = withoutOrphans(party, named)
	if err != nil {
		return nil, err
	}
	for i := range party {
		party[i].Record, err = cutRefs(party[i].Record, party)
		if err != nil {
			return nil, err
		}
	}
	return party, d.DespawnMany(named)
}

// party returns some entities and their families as they are now.
func (d *Draft) party(named []schema.Handle) (party []Traveller, err error) {
	handles, err := d.Family(named...)
	if err != nil {
		return nil, err
	}
	records, err := d.recordsAt(handles, d.Catalog.saved)
	if err != nil {
		return nil, err
	}
	for i, h := range handles {
		slot, loaded := d.Slot(h)
		switch {
		case loaded:
			party = append(party, Traveller{d.RecordOf(slot, true), true})
		case records[i] != nil:
			party = append(party, Traveller{Record: records[i]})
		default:
			return nil, sentinel.Errorf(ErrNoEntity, "entity %d is not alive, so it cannot be sent", h)
		}
	}
	return party, nil
}

// leftBehind returns the targets of a record's refs in a column that are not in the party, in order.
func leftBehind(r *Record, ref *Column, party []Traveller) (targets []schema.Handle) {
	rows := r.Rows(ref.Table)
	for i := range rows.Len {
		target := ref.target(rows.At(i))
		_, travels := slices.BinarySearchFunc(party, target, Traveller.compare)
		if target != 0 && !travels {
			targets = append(targets, target)
		}
	}
	return sortedSet(targets)
}

// eachRef passes the ref columns of a record's components to fn, until that fails.
func (r *Record) eachRef(fn func(*Column) error) error {
	for _, part := range r.Parts {
		for _, c := range part.Table.Columns {
			if c.Declared.Type != schema.TypeRef {
				continue
			}
			if err := fn(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutOrphans drops the dependants that would despawn without an entity that stays, and then theirs.
func withoutOrphans(party []Traveller, named []schema.Handle) ([]Traveller, error) {
	for {
		var kept []Traveller
		for _, t := range party {
			fault := t.eachRef(func(ref *Column) error { return needs(t.Record, ref, party, schema.Despawn) })
			if fault != nil && contains(named, t.Handle) {
				return nil, fault
			}
			if fault == nil {
				kept = append(kept, t)
			}
		}
		if len(kept) == len(party) {
			return party, nil
		}
		party = kept
	}
}

// needs returns a fault if a column has the given on_delete, and a ref to an entity that stays.
func needs(r *Record, ref *Column, party []Traveller, action schema.OnDelete) error {
	if ref.Declared.OnDelete != action {
		return nil
	}
	targets := leftBehind(r, ref, party)
	if len(targets) == 0 {
		return nil
	}
	return ref.Table.Fault(ErrRef, r.Handle, ref.Declared.Name, "%s leads to entity %d, which stays behind, and its on_delete is %s; "+
		"send that entity too, or change the ref first", ref.Label(), targets[0], action)
}

// cutRefs clears or removes a record's refs to entities that stay.
func cutRefs(whole *Record, party []Traveller) (*Record, error) {
	r := whole
	err := whole.eachRef(func(ref *Column) error {
		if err := needs(r, ref, party, schema.Restrict); err != nil {
			return err
		}
		if targets := leftBehind(r, ref, party); len(targets) > 0 {
			r = r.with(ref.Table, ref.released(r.Rows(ref.Table), targets))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, part := range r.Parts {
		for _, required := range part.Table.required {
			if r.Rows(required).Len == 0 {
				return nil, part.Table.Fault(ErrRequired, r.Handle, "", "%s requires %s, which the entity would lose at the border",
					part.Table.Name, required.Name)
			}
		}
	}
	return r, nil
}
