package model

import (
	"iter"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// A table is the typed API of one component, in the model's rows.
type table struct {
	store.Component
	get     func(*store.Tx, handle) []row
	set     func(*store.Tx, handle, []row) // none removes
	len     func(*store.Tx) int
	in      func(*store.EntitySet, handle) []row
	observe func(func(event))
}

// A lent is what a loop's body was given of one component.
type lent struct {
	kind   kind
	handle handle
	read   func() []row
	write  func(row) // nil for a copy
}

// A walk is one way to loop. Its body gets one entity, or a run of them.
type walk struct {
	name         string
	needs, write []kind
	runs         bool
	plain        bool // it takes no condition
	loop         func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool)
}

// A bound is a world with its tables.
type bound struct {
	*store.World
	tables [kinds]table
	walks  []walk
}

func bind(w *store.World) *bound {
	b := &bound{World: w}
	bindTable[Anchor](b, anchor)
	bindTable[Focus](b, focus)
	bindTable[Leash](b, leash)
	bindTable[Name](b, name)
	bindTable[Parent](b, parent)
	bindTable[Sail](b, sail)
	bindTable[Weather](b, weather)
	positions := bindTable[store.Position](b, position)
	bindPair(b, positions, bindTable[Velocity](b, velocity), position, velocity)
	bindPair(b, bindTable[Health](b, health), positions, health, position)
	bindPair(b, bindTable[Team](b, team), store.MustBind[Team](w), team, team)
	bindTurrets(b, positions)
	b.walks = append(b.walks, walk{name: "Entities", loop: func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
		tx.Entities(c)(func(h handle) bool { return body([]handle{h}) })
	}})
	return b
}

func rowsOf[T any](value T, ok bool) []row {
	if !ok {
		return nil
	}
	return []row{rowOf(value)}
}

func copied[T any](k kind, h handle, values ...T) lent {
	return lent{k, h, func() []row { return mapped(values, rowOf) }, nil}
}

func pointer[T any](k kind, h handle, p *T) lent {
	return lent{k, h, func() []row { return rowsOf(*p, true) }, func(r row) { *p = structOf[T](r) }}
}

func bindTable[T any](b *bound, k kind) store.Table[T] {
	t := store.MustBind[T](b.World)
	b.tables[k] = table{
		Component: t,
		get:       func(tx *store.Tx, h handle) []row { return rowsOf(t.Get(tx, h)) },
		len:       t.Len,
		in:        func(set *store.EntitySet, h handle) []row { return rowsOf(t.In(set, h)) },
		set: func(tx *store.Tx, h handle, rows []row) {
			if len(rows) == 0 {
				t.Remove(tx, h)
			} else {
				t.Set(tx, h, structOf[T](rows[0]))
			}
		},
		observe: func(fn func(event)) {
			t.Observe(func(c store.Change[T]) {
				fn(event{k, c.Kind, c.Handle, c.Version, rowsOf(c.Before, c.Kind != store.Added), rowsOf(c.After, c.Kind != store.Removed)})
			})
		},
	}
	only := []kind{k}
	b.walks = append(b.walks,
		walk{"All", only, nil, false, true, func(tx *store.Tx, _ store.Condition, body func([]handle, ...lent) bool) {
			t.All(tx)(func(h handle, v T) bool { return body([]handle{h}, copied(k, h, v)) })
		}},
		walk{"Each", only, only, false, false, func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
			store.Join1(t.Mut()).Where(c).Each(tx, func(h handle, p *T) { body([]handle{h}, pointer(k, h, p)) })
		}})
	return t
}

func bindPair[A, B any](b *bound, first store.Table[A], second store.Table[B], j, k kind) {
	both := []kind{j, k}
	b.walks = append(b.walks,
		walk{"Each", both, both[:1], false, false, func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
			store.Join2(first.Mut(), second).Where(c).Each(tx, func(h handle, p *A, v B) {
				body([]handle{h}, pointer(j, h, p), copied(k, h, v))
			})
		}},
		walk{"Each", both, both, false, false, func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
			store.Join2(first.Mut(), second.Mut()).Where(c).Each(tx, func(h handle, p *A, q *B) {
				body([]handle{h}, pointer(j, h, p), pointer(k, h, q))
			})
		}},
		walk{"Each with an optional", both[:1], both, false, false, func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
			store.Join2(first.Mut(), second.Mut().Optional()).Where(c).Each(tx, func(h handle, p *A, q *B) {
				if q == nil {
					body([]handle{h}, pointer(j, h, p), copied[B](k, h))
				} else {
					body([]handle{h}, pointer(j, h, p), pointer(k, h, q))
				}
			})
		}},
		walk{"Runs", both, both[:1], true, false, func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
			store.Runs2(tx, first.Mut(), second, func(hs []handle, p []A, v store.Slice[B]) {
				var all []lent
				for i, h := range hs {
					all = append(all, pointer(j, h, &p[i]), copied(k, h, v.At(i)))
				}
				body(hs, all...)
			}, c)
		}})
}

func values[K, V any](seq iter.Seq2[K, V]) (all []V) {
	for _, v := range seq {
		all = append(all, v)
	}
	return all
}

func bindTurrets(b *bound, positions store.Table[store.Position]) {
	l := store.MustBindList[Turret](b.World)
	b.tables[turret] = table{
		Component: l,
		get:       func(tx *store.Tx, h handle) []row { return mapped(l.Get(tx, h), rowOf) },
		len:       l.Len,
		in:        func(set *store.EntitySet, h handle) []row { return mapped(l.In(set, h), rowOf) },
		set: func(tx *store.Tx, h handle, rows []row) {
			list := mapped(rows, structOf[Turret])
			l.Set(tx, h, list[:min(1, len(list))])
			if len(list) > 1 {
				l.Append(tx, h, list[1:]...)
			}
			clear(list) // The world must have its own copy.
		},
		observe: func(fn func(event)) {
			l.Observe(func(c store.Change[[]Turret]) {
				fn(event{turret, c.Kind, c.Handle, c.Version, mapped(c.Before, rowOf), mapped(c.After, rowOf)})
			})
		},
	}
	b.walks = append(b.walks,
		walk{"All", []kind{turret}, nil, false, true, func(tx *store.Tx, _ store.Condition, body func([]handle, ...lent) bool) {
			l.All(tx)(func(h handle, list []Turret) bool {
				defer clear(list)
				return body([]handle{h}, copied(turret, h, slices.Clone(list)...))
			})
		}},
		walk{"Each", []kind{turret, position}, []kind{position}, false, false, func(tx *store.Tx, c store.Condition, body func([]handle, ...lent) bool) {
			store.Join2(l, positions.Mut()).Where(c).Each(tx, func(h handle, list store.Slice[Turret], p *store.Position) {
				body([]handle{h}, copied(turret, h, values(list.All())...), pointer(position, h, p))
			})
		}})
}
