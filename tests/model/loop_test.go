package model

import (
	"maps"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// enter notes that a loop starts, and returns what notes its end.
func (p *player) enter(w walk, c condition) (leave func()) {
	outer := p.draft
	p.loops, p.inRun = p.loops+1, p.inRun || w.runs
	if c.valued {
		p.frozen = len(p.held)
	}
	for _, k := range w.write {
		p.writing[k]++
	}
	return func() {
		p.loops, p.inRun, p.writing, p.held, p.frozen = outer.loops, outer.inRun, outer.writing, outer.held, outer.frozen
		for h, e := range p.now.entities {
			if at := e.rows[position]; p.writing[position] == 0 && len(at) > 0 && at[0] != e.placed {
				p.now.put(h, position, at...)
			}
		}
	}
}

// loop checks who is visited and with what, while its body does anything at all.
func (p *player) loop(w walk) {
	c := always
	if !w.plain {
		c = p.condition(0)
	}
	matches := func(h handle, e *entity) bool {
		return e != nil && c.holds(h, e) && !slices.ContainsFunc(w.needs, func(k kind) bool { return len(e.rows[k]) == 0 })
	}
	due := map[handle]bool{} // false for one that has not matched all along, and so may be skipped
	for _, h := range p.now.where(matches) {
		due[h] = true
	}
	p.note("%s of %v writing %v where %s: %d", w.name, w.needs, w.write, c.text, len(due))
	rarity, outer, stopped := 1+len(due)/(3-p.loops), p.held, false
	defer p.enter(w, c)()
	w.loop(p.tx, c.Condition, func(hs []handle, given ...lent) bool {
		if p.fault != nil {
			return false
		}
		p.saw(hs)
		for _, h := range hs {
			if _, waiting := due[h]; !waiting || !matches(h, p.now.entities[h]) {
				p.fail("%d was visited; it was due: %v", h, waiting)
			}
			delete(due, h)
		}
		if p.hold(outer, given); p.IntN(rarity) < len(hs) {
			p.note("at %v", hs)
			p.act(1 + p.IntN(5))
			for h := range due {
				due[h] = due[h] && matches(h, p.now.entities[h])
			}
			stopped = w.write == nil && p.oneIn(8)
		}
		return !stopped
	})
	if maps.DeleteFunc(due, func(_ handle, must bool) bool { return !must }); len(due) > 0 && p.fault == nil && !stopped {
		p.fail("never visited: %v", due)
	}
}

// hold checks what a body was given, and keeps the pointers.
func (p *player) hold(outer, given []lent) {
	p.held = slices.Clip(outer)
	for _, l := range given {
		if want := p.now.rows(l.handle, l.kind); !slices.Equal(l.read(), want) {
			p.fail("the loop gave %v as the %s of %d, want %v", l.read(), l.kind, l.handle, want)
		} else if l.write != nil {
			p.held = append(p.held, l)
		}
	}
}

// retarget writes refs through pointers and despawns their targets, before or after. By the end of the loop, on_delete
// must have acted.
func (p *player) retarget() {
	k := pick(p, []kind{focus, leash, parent, team, anchor})
	w := p.walks[slices.IndexFunc(p.walks, func(w walk) bool { return slices.Equal(w.write, []kind{k}) })]
	ref := slices.IndexFunc(k.fields(), func(f field) bool { return f.role.isRef() })
	targets, before := []handle{p.liveHandle(), p.liveHandle(), p.liveHandle()}, p.now.clone()
	p.note("retarget %s to %v", k, targets)
	// Whether an entity that is about to go still has its turn is not promised, so only one entity acts.
	acted := false
	w.loop(p.tx, store.Condition{}, func(hs []handle, given ...lent) bool {
		if acted || !p.oneIn(8) {
			return true
		}
		acted = true
		p.despawn(targets[0])
		if r := given[0].read()[0]; p.now.has(hs[0], k) {
			r[ref] = float64(pick(p, targets))
			p.note("point %s of %d: %v", k, hs[0], r)
			given[0].write(r)
			p.now.put(hs[0], k, r)
		}
		p.despawn(targets[1])
		return true
	})
	for _, h := range before.where(func(h handle, _ *entity) bool { return !p.now.alive(h) }) {
		p.now.release(h)
	}
}

// inParallel has each entity take the health that the next had, and some queue writes.
func (p *player) inParallel() {
	healths, teams := store.MustBind[Health](p.World), store.MustBind[Team](p.World)
	c, lot, before := p.condition(0), handle(p.IntN(50)), p.now.clone()
	p.note("EachParallel where %s, lot %d", c.text, lot)
	var order []handle
	store.Join1(healths.Mut()).Where(c.Condition).EachParallel(p.tx, func(tx *store.Tx, h handle, own *Health) {
		if next, ok := healths.Get(tx, h+1); ok {
			*own = next
		}
		if h%10 == lot%10 {
			teams.Set(tx, h, Team{Side(h % 3), h})
		}
		if tx.Queue(func(*store.Tx) { order = append(order, h) }); h%50 == lot {
			tx.Despawn(h)
		}
	})
	p.saw(order)
	want := before.where(func(h handle, e *entity) bool { return len(e.rows[health]) > 0 && c.holds(h, e) })
	p.same("the entities of a parallel loop", slices.Sorted(slices.Values(order)), want)
	for _, h := range want {
		if before.has(h+1, health) {
			p.now.put(h, health, before.rows(h+1, health)...)
		}
		if h%10 == lot%10 {
			p.now.put(h, team, row{float64(h % 3), float64(h)})
		}
	}
	for _, h := range order {
		if h%50 == lot {
			p.now.despawn(h)
		}
	}
}
