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
	alone    bool // it was unloaded by itself
	placed   row  // where the tree has it: its position, but for what a running loop wrote through pointers
}

// A world is the model.
type world struct {
	entities map[handle]*entity // those that are loaded
	shelved  map[handle]*entity // and those that are not
	next     handle
}

func (w world) clone() world { return world{maps.Clone(w.entities), maps.Clone(w.shelved), w.next} }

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
		e.rows[k] = rows
		if k == position && len(rows) > 0 {
			e.placed = rows[0]
		}
	})
}

func (w *world) spawn(h handle, template string) {
	w.entities[h] = &entity{}
	w.next = max(w.next, h+1)
	if template != "" {
		w.entities[h] = &ship
	}
}

func (w world) despawn(h handle) {
	if w.exists(h) {
		delete(w.entities, h)
		delete(w.shelved, h)
		w.release(h)
	}
}

// release applies on_delete to the refs to an entity that has gone.
func (w world) release(gone handle) {
	for _, ref := range append(w.referrers(gone), w.shelf().referrers(gone)...) {
		if !w.exists(ref.holder) {
			continue
		}
		side := w
		if !w.alive(ref.holder) {
			side = w.shelf()
		}
		rows := slices.Clone(side.rows(ref.holder, ref.kind))
		holds := func(r row) bool { return r[ref.field] == float64(gone) }
		switch ref.kind.fields()[ref.field].role {
		case despawns:
			w.despawn(ref.holder)
		case removes:
			side.put(ref.holder, ref.kind, slices.DeleteFunc(rows, holds)...)
		case clears:
			for i := range rows {
				if holds(rows[i]) {
					rows[i][ref.field] = 0
				}
			}
			side.put(ref.holder, ref.kind, rows...)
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
	w = w.whole()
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

// clamp applies the one clamped bound to an entity.
func (w world) clamp(h handle) {
	if rows := w.rows(h, health); len(rows) > 0 && rows[0][1] > 9 {
		w.put(h, health, row{rows[0][0], 9})
	}
}

// reopened returns the world with its transient component as the templates give it.
func (w world) reopened() world {
	w = w.clone()
	for h, e := range w.entities {
		w.put(h, focus)
		if e.template != "" {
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
