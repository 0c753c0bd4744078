package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// This file has the writes of many entities at once, and the reads in order.

func (p *player) spawnMany() {
	if !p.mayReshape() {
		return
	}
	template, n := p.template(), p.IntN(6)
	p.note("spawn %d from %q", n, template)
	handles := p.tx.SpawnMany(n, template)
	for _, h := range handles {
		if h != p.now.next {
			p.fail("spawned %d, want %d", h, p.now.next)
		}
		p.now.spawn(h, template)
	}
	p.setMany(append(handles, p.liveHandle()))
}

func (p *player) setMany(handles []handle) {
	var teams []Team
	for _, h := range handles {
		r := p.row(team)
		if !p.put(h, team, []row{r}) {
			break
		}
		teams = append(teams, structOf[Team](r))
	}
	store.MustBind[Team](p.World).SetMany(p.tx, handles[:len(teams)], teams)
}

func (p *player) despawnMany() {
	h := p.liveHandle()
	handles := []handle{h, h + 1, h + 2, p.anyHandle(), h}
	if !p.mayReshape() {
		return
	}
	p.note("despawn %v", handles)
	p.tx.DespawnMany(handles)
	for _, h := range handles {
		p.now.despawn(h)
	}
}

func (p *player) editInPlace() {
	h, r := p.liveHandle(), p.row(health)
	has := p.now.has(h, health)
	if has {
		p.put(h, health, []row{r})
	}
	if store.MustBind[Health](p.World).Edit(p.tx, h, func(v *Health) { *v = structOf[Health](r) }) != has {
		p.fail("Edit did not find the health of %d to be there: %v", h, has)
	}
}

// compact is a commit in which the model does nothing.
func (p *player) compact() {
	p.log = []string{"Compact"}
	p.events = nil
	p.must(p.Compact())
	p.version++
	p.tally["compacted"]++
	p.compareEvents(p.committed, p.committed)
}

func (p *player) between(k kind) condition {
	i, low := p.someValue(k)
	f, high := k.fields()[i], low+float64(p.IntN(30))
	if f.role == word || f.role == side { // Those sort as text.
		return p.equality(k)
	}
	return condition{store.Between(p.tables[k].Component, f.name, f.value(low), f.value(high)), fmt.Sprintf("%v <= %s.%s <= %v", low, k, f.name, high),
		func(_ handle, e *entity) bool {
			return slices.ContainsFunc(e.rows[k], func(r row) bool { return r[i] >= low && r[i] <= high && (r[i] != 0 || !f.role.isRef()) })
		}, true}
}

func (p *player) queryOrdered(tx *store.Tx) {
	c, focuses := p.condition(0), store.MustBind[Focus](p.World)
	want := slices.Collect(tx.Entities(store.And(store.With(focuses), c.Condition)))
	slices.SortStableFunc(want, func(a, b handle) int { return cmp.Compare(p.now.rows(b, focus)[0][1], p.now.rows(a, focus)[0][1]) })
	var got []handle
	for h := range focuses.Descending(tx, "level", c.Condition) {
		got = append(got, h)
	}
	p.same("by level where "+c.text, got, want)
}

func (p *player) queryModified() {
	k := p.kind()
	got := slices.Collect(p.tx.Entities(store.Modified(p.tables[k].Component)))
	if k == position || k == velocity || k == weather { // To the store, -0 differs from 0 until the commit.
		got = slices.DeleteFunc(got, func(h handle) bool {
			return slices.ContainsFunc(p.tables[k].get(p.tx, h)[0][:], math.Signbit) && slices.Equal(p.now.rows(h, k), p.committed.rows(h, k))
		})
	}
	p.sameSet("modified "+k.String(), got, p.now.where(func(h handle, e *entity) bool {
		return len(e.rows[k]) > 0 && !slices.Equal(e.rows[k], p.committed.rows(h, k))
	}))
}

// querySingleton allows for several holders, since only the commit refuses those.
func (p *player) querySingleton() {
	holders := p.now.where(func(_ handle, e *entity) bool { return len(e.rows[weather]) > 0 })
	h, got, found := store.MustBind[Weather](p.World).One(p.tx)
	if found != (len(holders) > 0) || found && !slices.Contains(holders, h) {
		p.fail("One gave entity %d, and the weather is on %v", h, holders)
	}
	if found && got != structOf[Weather](p.now.rows(h, weather)[0]) {
		p.fail("One gave %v, and the weather is %v", got, p.now.rows(h, weather))
	}
}
