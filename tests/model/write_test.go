package model

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// subject returns an entity to write to, which is now and then one that is not alive.
func (p *player) subject() handle {
	if p.careless && p.oneIn(10) {
		return p.anyHandle()
	}
	return p.liveHandle()
}

// mayReshape reports whether to go on with adding or removing something. In a run, that is a fault to expect.
func (p *player) mayReshape() bool {
	if p.inRun && p.careless && p.oneIn(4) {
		p.fault = store.ErrMisuse
		return true
	}
	return !p.inRun
}

// put changes the model, and reports whether the world is to be written too.
func (p *player) put(h handle, k kind, rows []row) bool {
	switch {
	case p.fault != nil:
		return false
	case p.now.shelved[h] != nil && !p.careless:
		return false
	case p.now.shelved[h] != nil:
		p.fault = store.ErrUnloaded
	case !p.now.alive(h) && len(rows) > 0:
		p.fault = store.ErrNoEntity
	case !p.now.alive(h):
	case p.now.has(h, k) != (len(rows) > 0) && !p.mayReshape():
		return false
	default:
		p.now.put(h, k, rows...)
	}
	p.note("put %s of %d: %v", k, h, rows)
	return true
}

// write goes through a typed table, or by name.
func (p *player) write(h handle, k kind, rows []row) {
	if !p.put(h, k, rows) {
		return
	} else if !p.oneIn(4) || k == position {
		p.tables[k].set(p.tx, h, rows)
		return
	}
	list := mapped(rows, func(r row) schema.Values {
		values := schema.Values{}
		for i, f := range k.fields() {
			values[f.name] = f.value(r[i])
		}
		return values
	})
	if k == velocity || k == weather { // Entity refuses what is not finite at once, and a table at the commit.
		p.tables[k].set(p.tx, h, rows)
	} else if len(list) == 1 && k != turret {
		p.tx.Entity(h).Set(k.String(), list[0])
	} else {
		p.tx.Entity(h).SetList(k.String(), list)
	}
}

// set mostly sees to the rules that concern other rows.
func (p *player) set(h handle, k kind) {
	careful := !p.careless || !p.oneIn(4)
	if k == sail && careful && !p.now.has(h, velocity) {
		p.set(h, velocity)
	} else if k == weather && careful {
		for _, other := range p.now.where(func(_ handle, e *entity) bool { return len(e.rows[weather]) > 0 }) {
			p.remove(other, weather)
		}
	}
	if rows := p.now.rows(h, k); len(rows) > 0 && k != turret && p.oneIn(6) {
		p.write(h, k, rows) // as it is
	} else {
		p.write(h, k, p.rows(k))
	}
}

func (p *player) remove(h handle, k kind) {
	if k == velocity && (!p.careless || p.oneIn(2)) {
		p.write(h, sail, nil)
	}
	p.write(h, k, nil)
}

func (p *player) template() string { return pick(p, []string{"", "", "", "ship"}) }

func (p *player) spawn() {
	if !p.mayReshape() {
		return
	}
	template, want := p.template(), p.now.next
	p.note("spawn %d from %q", want, template)
	if h := p.tx.SpawnFrom(template); p.fault == nil && h != want {
		p.fail("spawned %d, want %d", h, want)
	}
	p.now.spawn(want, template)
	p.recent[0] = want
}

// revive brings back a handle, perhaps of this very transaction.
func (p *player) revive() {
	if h, template := p.anyHandle(), p.template(); p.loops == 0 && !p.now.exists(h) {
		p.note("spawn at %d from %q", h, template)
		p.tx.SpawnAt(h, template)
		p.now.spawn(h, template)
	}
}

func (p *player) despawn(h handle) {
	if !p.now.exists(h) || p.mayReshape() {
		p.note("despawn %d", h)
		p.tx.Despawn(h)
		p.now.despawn(h)
	}
}

// swapNames breaks a rule for a moment, or for good.
func (p *player) swapNames() {
	if named := p.now.where(func(_ handle, e *entity) bool { return len(e.rows[name]) > 0 }); len(named) > 1 {
		a, b := pick(p, named), pick(p, named)
		was := p.now.rows(a, name)
		p.write(a, name, p.now.rows(b, name))
		if !p.careless || p.oneIn(2) {
			p.write(b, name, was)
		}
	}
}

// writeThrough writes all but the refs through a pointer, even if its row has been removed.
func (p *player) writeThrough(l lent) {
	r, old := p.row(l.kind), l.read()[0]
	for i, f := range l.kind.fields() {
		if f.role.isRef() {
			r[i] = old[i]
		}
	}
	p.note("point %s of %d: %v", l.kind, l.handle, r)
	l.write(r)
	if p.now.has(l.handle, l.kind) {
		p.now.edit(l.handle, func(e *entity) { e.rows[l.kind] = []row{r} })
	}
}
