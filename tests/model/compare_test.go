package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/ecsql/ecsql/store"
)

func (p *player) same(what string, got, want []handle) {
	if !slices.Equal(got, want) {
		p.Helper()
		p.fail("%s:\n got %v\nwant %v", what, got, want)
	}
}

// sameSet is same in any order, which is noted.
func (p *player) sameSet(what string, got, want []handle) {
	p.saw(got)
	p.same(what, slices.Sorted(slices.Values(got)), want)
}

// compare reads a whole version.
func (p *player) compare(tx *store.Tx, w world) {
	p.compareRows(p.bound, tx, w)
	draft := p.now
	defer func() { p.now = draft }()
	p.now = w
	for range 3 {
		p.query(tx)
	}
	p.must(tx.Err())
}

func (p *player) compareRows(b *bound, tx *store.Tx, w world) {
	if tx.Len() != len(w.entities) || tx.Counters().NextHandle != w.next {
		p.fail("%d entities and the next handle %d, want %d and %d", tx.Len(), tx.Counters().NextHandle, len(w.entities), w.next)
	}
	p.compareShelf(tx, w)
	var counts [kinds]int
	for h, e := range w.entities {
		if !tx.Alive(h) || tx.Entity(h).Template() != e.template {
			p.fail("entity %d: alive %v, from %q; want it from %q", h, tx.Alive(h), tx.Entity(h).Template(), e.template)
		}
		for k, want := range &e.rows {
			if len(want) == 0 {
				continue // The counts show a row too many.
			}
			counts[k]++
			if got := b.tables[k].get(tx, h); !slices.Equal(got, want) || slices.ContainsFunc(got[0][:], minusZero) {
				p.fail("the %s of %d is %v, want %v", kind(k), h, got, want)
			}
		}
	}
	for k, want := range counts {
		if got := b.tables[k].len(tx); got != want {
			p.fail("%d entities have %s, want %d", got, kind(k), want)
		}
	}
}

func minusZero(v float64) bool { return v == 0 && math.Signbit(v) }

// query asks one random thing of a version or a draft.
func (p *player) query(tx *store.Tx) {
	switch p.IntN(8) {
	case 0:
		p.queryEntity(tx, p.anyHandle())
	case 1:
		p.queryReferrers(tx, p.anyHandle())
	case 2:
		c, h := p.condition(0), p.anyHandle()
		p.sameSet(c.text, slices.Collect(tx.Entities(c.Condition)), p.now.where(c.holds))
		if got := tx.Matches(h, c.Condition); got != c.matches(p.now, h) {
			p.fail("%d matches %s: %v", h, c.text, got)
		}
	case 3:
		p.querySQL(tx, "main", p.now)
	case 4:
		p.querySQL(tx, "unloaded", p.now.shelf())
	case 5:
		p.queryOrdered(tx)
	default:
		p.querySpace(tx)
	}
}

func (p *player) queryEntity(tx *store.Tx, h handle) {
	var names []string
	for k := range kinds {
		if got, want := p.tables[k].get(tx, h), p.now.rows(h, k); !slices.Equal(got, want) {
			p.fail("the %s of %d is %v, want %v", k, h, got, want)
		} else if len(want) > 0 {
			names = append(names, k.String())
		}
	}
	if e := tx.Entity(h); e.Alive() != p.now.exists(h) || tx.Loaded(h) != p.now.alive(h) || !slices.Equal(e.Components(), names) {
		p.fail("entity %d: alive %v, with %v; want %v", h, e.Alive(), e.Components(), names)
	}
}

func (p *player) queryReferrers(tx *store.Tx, h handle) {
	got := mapped(slices.Collect(tx.Referrers(h)), func(r store.Referrer) string { return fmt.Sprint(r.Handle, r.Component, ".", r.Field) })
	p.saw(got)
	var want []string
	if h != 0 {
		want = mapped(p.now.referrers(h), func(r referrer) string {
			return fmt.Sprint(r.holder, r.kind.String(), ".", r.kind.fields()[r.field].name)
		})
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		p.fail("the referrers of %d are %v, want %v", h, got, want)
	}
}
