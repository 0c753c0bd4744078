package model

import (
	"maps"
	"math"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// An entity is never changed, only replaced.
type entity struct {
	template string
	rows     [kinds][]row
	placed   row // where the tree has it: its position, but for what a running loop wrote through pointers
}

// A world is the model.
type world struct {
	entities map[handle]*entity
	next     handle
}

func (w world) clone() world { return world{maps.Clone(w.entities), w.next} }

func (w world) alive(h handle) bool { return w.entities[h] != nil }

func (w world) rows(h handle, k kind) []row {
	if e := w.entities[h]; e != nil {
		return e.rows[k]
	}
	return nil
}

func (w world) has(h handle, k kind) bool { return len(w.rows(h, k)) > 0 }

func (w world) where(test func(h handle, e *entity) bool) (found []handle) {
	for h, e := range w.entities {
		if test(h, e) {
			found = append(found, h)
		}
	}
	slices.Sort(found)
	return found
}

func (w world) edit(h handle, change func(*entity)) {
	e := *w.entities[h]
	change(&e)
	w.entities[h] = &e
}

func (w world) put(h handle, k kind, rows ...row) {
	w.edit(h, func(e *entity) {
		if e.rows[k] = rows; k == position && len(rows) > 0 {
			e.placed = rows[0]
		}
	})
}

func (w *world) spawn(h handle, template string) {
	if w.entities[h], w.next = &(entity{}), max(w.next, h+1); template != "" {
		w.entities[h] = &ship
	}
}

func (w world) despawn(h handle) {
	if w.alive(h) {
		delete(w.entities, h)
		w.release(h)
	}
}

// release applies on_delete to the refs to an entity that has gone.
func (w world) release(gone handle) {
	for _, ref := range w.referrers(gone) {
		if !w.alive(ref.holder) {
			continue
		}
		rows := slices.Clone(w.rows(ref.holder, ref.kind))
		holds := func(r row) bool { return r[ref.field] == float64(gone) }
		switch ref.kind.fields()[ref.field].role {
		case despawns:
			w.despawn(ref.holder)
		case removes:
			w.put(ref.holder, ref.kind, slices.DeleteFunc(rows, holds)...)
		case clears:
			for i := range rows {
				if holds(rows[i]) {
					rows[i][ref.field] = 0
				}
			}
			w.put(ref.holder, ref.kind, rows...)
		}
	}
}

type referrer struct {
	holder handle
	kind   kind
	field  int
}

func (w world) referrers(target handle) (refs []referrer) {
	for h, e := range w.entities {
		for k, rows := range &e.rows {
			for i := 0; len(rows) > 0 && i < len(declared[k].fields); i++ {
				if declared[k].fields[i].role.isRef() && slices.ContainsFunc(rows, func(r row) bool { return r[i] == float64(target) }) {
					refs = append(refs, referrer{h, kind(k), i})
				}
			}
		}
	}
	return refs
}

// A breach is a broken rule. One that several entities break together names none of them.
type breach struct {
	rule   error
	kind   kind
	handle handle
	values row
}

func (w world) breaches() map[breach]bool {
	found, seen := map[breach]bool{}, map[breach]bool{}
	for h, e := range w.entities {
		for k, rows := range &e.rows {
			for _, r := range rows {
				for _, rule := range w.broken(e, kind(k), r) {
					found[breach{rule: rule, kind: kind(k), handle: h}] = true
				}
				if claim, exclusive := claimOf(kind(k), r); exclusive && seen[claim] {
					found[claim] = true
				} else if exclusive {
					seen[claim] = true
				}
			}
		}
	}
	return found
}

// claimOf returns the breach that it would be if another row made the same claim.
func claimOf(k kind, r row) (breach, bool) {
	switch {
	case k == weather:
		return breach{rule: store.ErrSingleton, kind: k}, true
	case k == name, k == turret && r[0] != 0:
		return breach{rule: store.ErrUnique, kind: k, values: row{r[0], r[1]}}, true
	}
	return breach{}, false
}

func (w world) broken(e *entity, k kind, r row) (rules []error) {
	for i, f := range k.fields() {
		if math.IsInf(r[i], 0) {
			rules = append(rules, store.ErrValue)
		} else if f.role.isRef() && r[i] != 0 && !w.alive(handle(r[i])) {
			rules = append(rules, store.ErrRef)
		}
	}
	if k == health && (r[0] < 0 || r[0] > r[1]) || k == focus && r[1] < 0 {
		rules = append(rules, store.ErrBounds)
	} else if k == sail && len(e.rows[velocity]) == 0 {
		rules = append(rules, store.ErrRequired)
	}
	return rules
}

// reopened returns the world with its transient component as the templates give it.
func (w world) reopened() world {
	w = w.clone()
	for h, e := range w.entities {
		if w.put(h, focus); e.template != "" {
			w.put(h, focus, ship.rows[focus]...)
		}
	}
	return w
}

// finite reports whether a tree can be made of the positions.
func (w world) finite() bool {
	return len(w.where(func(_ handle, e *entity) bool {
		return len(e.rows[position]) > 0 && (math.IsInf(e.placed[0], 0) || math.IsInf(e.placed[1], 0))
	})) == 0
}
