package model

import (
	"iter"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// This file follows the world from outside: through events, entity sets, and readers that stay behind.

// An event of an entity has a kind before or after all the components, as its place in the order is.
type event struct {
	kind          kind
	change        store.ChangeKind
	handle        handle
	version       int64
	before, after []row
}

func (p *player) observe() {
	for _, t := range p.tables {
		t.observe(func(e event) { p.events = append(p.events, e) })
	}
	p.Observe(func(c store.Change[store.Entity]) {
		e := event{-1, c.Kind, c.Handle, c.Version, nil, nil}
		if c.Kind == store.Despawned || c.Kind == store.Unloaded {
			e.kind = kinds
		}
		p.events = append(p.events, e)
		if c.Kind != store.Unloaded && c.Before.Alive() != (c.Kind != store.Spawned) || c.After.Alive() != (c.Kind != store.Despawned) {
			p.fail("%d has %s, but was alive: %v, and is: %v", c.Handle, c.Kind, c.Before.Alive(), c.After.Alive())
		}
	})
}

func changeOf(was, is bool, came, went store.ChangeKind) store.ChangeKind {
	if !was {
		return came
	} else if !is {
		return went
	}
	return store.Changed
}

func (p *player) compareEvents(before, after world) {
	type key struct {
		kind   kind
		handle handle
	}
	want := map[key]store.ChangeKind{}
	wasShelved, isShelved := before.shelved, after.shelved
	before, after = before.whole(), after.whole()
	for h := range max(before.next, after.next) {
		if !before.alive(h) && after.alive(h) {
			want[key{-1, h}] = store.Spawned
		} else if wasShelved[h] != nil && isShelved[h] == nil && after.alive(h) {
			want[key{-1, h}] = store.Loaded
		}
		if before.alive(h) && !after.alive(h) {
			want[key{kinds, h}] = store.Despawned
		} else if wasShelved[h] == nil && isShelved[h] != nil {
			want[key{kinds, h}] = store.Unloaded
		}
		for k := range kinds {
			if k == focus && (wasShelved[h] != nil || isShelved[h] != nil) {
				continue
			}
			if !slices.Equal(before.rows(h, k), after.rows(h, k)) {
				want[key{k, h}] = changeOf(before.has(h, k), after.has(h, k), store.Added, store.Removed)
			}
		}
	}
	for i, e := range p.events {
		if e.change != want[key{e.kind, e.handle}] || e.version != p.version || i > 0 && e.kind < p.events[i-1].kind ||
			e.kind >= 0 && e.kind < kinds && (!slices.Equal(e.before, before.rows(e.handle, e.kind)) || !slices.Equal(e.after, after.rows(e.handle, e.kind))) {
			p.fail("event %d is %+v; the model has %s", i, e, want[key{e.kind, e.handle}])
		}
		delete(want, key{e.kind, e.handle})
		if e.kind != focus { // Only in memory does forgetting it raise events.
			p.saw(e.handle)
		}
	}
	if len(want) > 0 {
		p.fail("events are missing: %v", want)
	}
}

// A watch is an entity set.
type watch struct {
	set     *store.EntitySet
	where   condition
	watched []kind
}

// A sight is what a set must have seen at its last Apply.
type sight struct {
	world   world
	members []handle
}

func (p *player) newSets() {
	for i := range p.watches {
		w := watch{where: p.condition(0), watched: []kind{p.kind(), position, turret}[:1+i]}
		w.watched = slices.Compact(slices.Sorted(slices.Values(w.watched)))
		w.set = store.NewEntitySet(p.World, w.where.Condition, mapped(w.watched, func(k kind) store.Component { return p.tables[k].Component })...)
		p.watches[i], p.sights[i] = w, sight{}
	}
}

// pollSets polls the first set always, and the last seldom.
func (p *player) pollSets() {
	for i, rarity := range []int{1, 4, 25} {
		w := &p.watches[i]
		if p.oneIn(12) {
			w.where = p.condition(0)
			w.set.SetCondition(w.where.Condition)
		}
		if p.oneIn(rarity) {
			delta, err := w.set.Apply()
			p.must(err)
			p.compareDelta(i, delta)
		}
	}
}

func (p *player) applyIn() {
	i := p.IntN(2)
	p.note("ApplyIn of set %d", i)
	p.compareDelta(i, p.watches[i].set.ApplyIn(p.tx))
}

func (p *player) compareDelta(i int, got store.Delta) {
	w, old, now := p.watches[i], p.sights[i], sight{p.committed, p.committed.where(p.watches[i].where.holds)}
	p.sights[i] = now
	in := func(s sight, h handle) bool { _, found := slices.BinarySearch(s.members, h); return found }
	differing := func(h handle) []string {
		return mapped(slices.DeleteFunc(slices.Clone(w.watched), func(k kind) bool {
			return slices.Equal(old.world.rows(h, k), now.world.rows(h, k))
		}), kind.String)
	}
	p.sameSet("members where "+w.where.text, slices.Collect(w.set.All()), now.members)
	p.sameSet("added", got.Added, now.world.where(func(h handle, _ *entity) bool { return in(now, h) && !in(old, h) }))
	p.sameSet("changed", mapped(got.Changed, func(u store.Modification) handle { return u.Handle }),
		now.world.where(func(h handle, _ *entity) bool { return in(now, h) && in(old, h) && len(differing(h)) > 0 }))
	p.sameSet("removed", mapped(got.Removed, func(r store.Removal) handle { return r.Handle }),
		old.world.where(func(h handle, _ *entity) bool { return in(old, h) && !in(now, h) }))
	if w.set.Len() != len(now.members) {
		p.fail("a set's Len is %d, want %d", w.set.Len(), len(now.members))
	}
	for _, u := range got.Changed {
		if !slices.Equal(u.Components, differing(u.Handle)) {
			p.fail("a set reports %+v, want %v", u, differing(u.Handle))
		}
		p.compareIn(w, u.Handle, now.world)
	}
	for _, h := range got.Added {
		p.compareIn(w, h, now.world)
	}
	for _, r := range got.Removed {
		if r.Despawned == now.world.exists(r.Handle) || w.set.Has(r.Handle) {
			p.fail("a set reports %+v, and has it: %v", r, w.set.Has(r.Handle))
		}
		p.compareIn(w, r.Handle, old.world)
	}
}

func (p *player) compareIn(w watch, h handle, want world) {
	for _, k := range w.watched {
		if got := p.tables[k].in(w.set, h); !slices.Equal(got, want.rows(h, k)) {
			p.fail("a set has %v as the %s of %d, want %v", got, k, h, want.rows(h, k))
		}
	}
}

// A reader is a View that stays open while later versions come and go.
type reader struct {
	tx   *store.Tx
	want world
	stop func()
}

func (p *player) pollReaders() {
	if len(p.readers) < 3 && p.oneIn(5) {
		next, stop := iter.Pull(func(yield func(*store.Tx) bool) {
			_ = p.View(func(tx *store.Tx) error { yield(tx); return nil }) // compare looks at its fault.
		})
		tx, _ := next()
		p.readers = append(p.readers, reader{tx, p.committed, stop})
	} else if len(p.readers) > 0 && p.oneIn(6) {
		i := p.IntN(len(p.readers))
		p.compare(p.readers[i].tx, p.readers[i].want)
		p.readers[i].stop()
		p.readers = slices.Delete(p.readers, i, i+1)
	}
}
