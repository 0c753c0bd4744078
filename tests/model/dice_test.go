package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

// This file makes random entities, rows and conditions.

func (p *player) oneIn(n int) bool { return p.IntN(n) == 0 }

func pick[T any](p *player, from []T) T { return from[p.IntN(len(from))] }

func (p *player) kind() kind { return kind(p.IntN(int(kinds))) }

// anyHandle is often one that a loop is at or that was just used, so that writes collide. It need not be alive.
func (p *player) anyHandle() handle {
	switch {
	case len(p.held) > 0 && p.oneIn(2):
		return pick(p, p.held).handle + handle(p.IntN(3)/2)
	case p.oneIn(3):
		return pick(p, p.recent[:])
	}
	h := handle(p.Int64N(int64(p.now.next))) + 1
	p.recent[p.IntN(len(p.recent))] = h
	return h
}

func (p *player) liveHandle() handle {
	for {
		if h := p.anyHandle(); p.now.alive(h) {
			return h
		}
	}
}

// coordinate falls on a coarse grid, so that points share spots, distances and the borders of cells.
func (p *player) coordinate() float64 {
	if p.oneIn(12) {
		return math.Copysign(0, -1)
	}
	return float64(p.IntN(65)-32) / 2
}

// row returns one that breaks no rule, but for the few times that it is meant to.
func (p *player) row(k kind) (r row) {
	wrong := p.careless && p.oneIn(12)
	for i, f := range k.fields() {
		switch {
		case f.role == float && wrong:
			r[i] = math.Inf(1)
		case f.role == float:
			r[i] = p.coordinate()
		case f.role == side:
			r[i] = float64(p.IntN(3))
		case f.role == word && wrong:
			r[i] = float64(p.IntN(3))
		case f.role == word, k == turret && f.role == small && !wrong:
			p.serial++
			r[i] = float64(p.serial)
		case f.role == small && wrong:
			r[i] = float64(p.IntN(3) - 1)
		case k == health && i == 1 && p.oneIn(6):
			r[i] = 12 // It is clamped.
		case f.role == small:
			r[i] = float64(p.IntN(5) + 5*i)
		case wrong && p.loops == 0:
			r[i] = float64(p.anyHandle())
		case wrong && p.oneIn(2):
			r[i] = 1 << 40
		case p.oneIn(10) && f.role != restricts:
			r[i] = float64(p.shelvedHandle())
		case !p.oneIn(4) && (f.role != restricts || p.oneIn(4)):
			r[i] = float64(p.liveHandle())
		}
	}
	return r
}

func (p *player) rows(k kind) []row {
	rows := []row{p.row(k)}
	for k == turret && p.oneIn(2) {
		rows = append(rows, p.row(k))
	}
	return rows
}

// A condition is one of the store's, and what it means.
type condition struct {
	store.Condition
	text   string
	holds  func(h handle, e *entity) bool
	valued bool // it looks at values
}

func (c condition) matches(w world, h handle) bool { return w.alive(h) && c.holds(h, w.entities[h]) }

var always = condition{text: "all", holds: func(handle, *entity) bool { return true }}

// condition leaves out those that an index or the tree would serve while they may be behind.
func (p *player) condition(depth int) condition {
	k := p.kind()
	switch n := p.IntN(10); {
	case n < 2:
		return condition{store.With(p.tables[k].Component), "with " + k.String(), func(_ handle, e *entity) bool { return len(e.rows[k]) > 0 }, false}
	case n < 3:
		return condition{store.Without(p.tables[k].Component), "without " + k.String(), func(_ handle, e *entity) bool { return len(e.rows[k]) == 0 }, false}
	case n < 5 && k != sail && k != position && p.writing[k] == 0:
		if p.oneIn(3) {
			return p.between(k)
		}
		return p.equality(k)
	case n == 5 && p.writing[position] == 0 && p.now.finite():
		return p.area()
	case n == 6:
		hs := []handle{p.anyHandle(), p.anyHandle(), p.anyHandle()}
		return condition{store.Only(hs...), fmt.Sprint("only ", hs), func(h handle, _ *entity) bool { return slices.Contains(hs, h) }, false}
	case n > 7 && depth < 2:
		a, b, join := p.condition(depth+1), p.condition(depth+1), store.And
		if n == 9 {
			join = store.Or
		}
		return condition{join(a.Condition, b.Condition), fmt.Sprintf("(%s %s %s)", a.text, []string{"and", "or"}[n-8], b.text), func(h handle, e *entity) bool {
			return a.holds(h, e) && (n == 9 || b.holds(h, e)) || n == 9 && b.holds(h, e)
		}, a.valued || b.valued}
	}
	return always
}

// someValue returns a field of a component, and a value that an entity probably has in it.
func (p *player) someValue(k kind) (int, float64) {
	i := p.IntN(len(k.fields()))
	for range 20 {
		if rows := p.now.rows(p.anyHandle(), k); len(rows) > 0 && !math.IsInf(rows[0][i], 0) {
			return i, rows[0][i]
		}
	}
	return i, 1
}

func (p *player) equality(k kind) condition {
	i, v := p.someValue(k)
	f := k.fields()[i]
	return condition{store.Eq(p.tables[k].Component, f.name, f.value(v)), fmt.Sprintf("%s.%s = %v", k, f.name, v), func(_ handle, e *entity) bool {
		return slices.ContainsFunc(e.rows[k], func(r row) bool { return r[i] == v })
	}, true}
}

func (p *player) box() spatial.Box {
	x, y := p.coordinate(), p.coordinate()
	return spatial.Box{MinX: x, MinY: y, MaxX: x + float64(p.IntN(16)), MaxY: y + float64(p.IntN(16))}
}

func inBox(b spatial.Box, at row) bool {
	return at[0] >= b.MinX && at[0] <= b.MaxX && at[1] >= b.MinY && at[1] <= b.MaxY
}

// distance is exact on the grid, but for the one rounding of its root.
func distance(a, b row) float64 { return math.Sqrt((a[0]-b[0])*(a[0]-b[0]) + (a[1]-b[1])*(a[1]-b[1])) }

func (p *player) area() condition {
	box, radius := p.box(), float64(p.IntN(11))
	c, inside := store.Within(box), func(at row) bool { return inBox(box, at) }
	if p.oneIn(2) {
		c, inside = store.WithinRadius(box.MinX, box.MinY, radius), func(at row) bool { return distance(at, row{box.MinX, box.MinY}) <= radius }
	}
	return condition{c, fmt.Sprint("within ", box, radius), func(_ handle, e *entity) bool {
		return len(e.rows[position]) > 0 && inside(e.rows[position][0])
	}, true}
}
