package model

import (
	"maps"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/store"
)

// In the model, unloading only moves an entity from one map to another.

func (w world) exists(h handle) bool { return w.alive(h) || w.shelved[h] != nil }

// shelf returns the unloaded entities as a world of their own, which shares them with w.
func (w world) shelf() world { return world{entities: w.shelved} }

// whole returns a world in which all of w's entities are loaded.
func (w world) whole() world {
	all := world{entities: maps.Clone(w.entities), next: w.next}
	maps.Copy(all.entities, w.shelved)
	return all
}

// dependants returns the entities that would despawn with one.
func (w world) dependants(owner handle) []handle {
	return w.where(func(_ handle, e *entity) bool {
		return len(e.rows[parent]) > 0 && e.rows[parent][0][0] == float64(owner)
	})
}

func (w world) unload(h handle, alone bool) {
	loaded := w.alive(h)
	if loaded {
		w.put(h, focus)
		w.clamp(h)
		w.shelved[h] = w.entities[h]
		delete(w.entities, h)
	}
	w.shelf().edit(h, func(e *entity) { e.alone = alone })
	for _, dependant := range w.dependants(h) {
		if loaded && w.alive(dependant) {
			w.unload(dependant, false)
		}
	}
}

func (w world) load(h handle) {
	if w.alive(h) {
		return
	}
	w.entities[h] = w.shelved[h]
	delete(w.shelved, h)
	w.put(h, position, w.rows(h, position)...)
	if w.entities[h].template != "" {
		w.put(h, focus, ship.rows[focus]...)
	}
	for _, dependant := range w.shelf().dependants(h) {
		if e := w.shelved[dependant]; e != nil && !e.alone {
			w.load(dependant)
		}
	}
}

// shelvedHandle returns an unloaded entity, or a loaded one if there is none.
func (p *player) shelvedHandle() handle {
	if len(p.now.shelved) == 0 {
		return p.liveHandle()
	}
	return pick(p, slices.Sorted(maps.Keys(p.now.shelved)))
}

func (p *player) unload() {
	h := p.liveHandle()
	if p.oneIn(8) {
		h = p.shelvedHandle()
	}
	if !p.mayReshape() {
		return
	}
	p.note("unload %d", h)
	p.tally["unloaded"]++
	if p.oneIn(3) {
		p.exec(`INSERT INTO ecs_unload(handle) VALUES (?)`, h)
	} else {
		p.tx.Unload(h)
	}
	p.now.unload(h, true)
}

// load waits until no pointer is held, which might or might not lead to the entity's row again.
func (p *player) load() {
	h := p.shelvedHandle()
	if len(p.held) > 0 || !p.mayReshape() {
		return
	}
	p.note("load %d", h)
	p.tally["loaded"]++
	if p.oneIn(3) {
		p.exec(`INSERT INTO ecs_load(handle) VALUES (?)`, h)
	} else {
		p.tx.Load(h)
	}
	p.now.load(h)
}

func (p *player) compareShelf(tx *store.Tx, w world) {
	var handles []handle
	for stored := range tx.UnloadedEntities() {
		h := stored.Handle()
		handles = append(handles, h)
		want := w.shelved[h]
		if want == nil || stored.Template() != want.template || (door.Open(stored).Residence() == residence.UnloadedAlone) != want.alone {
			p.fail("entity %d is unloaded from %q, in the way %d; want %+v", h, stored.Template(), door.Open(stored).Residence(), want)
		}
		for k, rows := range &want.rows {
			if got := len(stored.List(kind(k).String())); got != len(rows) {
				p.fail("the unloaded entity %d has %d rows of %s, want %v", h, got, kind(k), rows)
			}
		}
	}
	p.must(tx.Err())
	p.same("the unloaded entities", handles, slices.Sorted(maps.Keys(w.shelved)))
}
