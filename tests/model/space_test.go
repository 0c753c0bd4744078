package model

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// querySpace asks a random node of the tree one kind of question, and compares the answer with a scan.
func (p *player) querySpace(tx *store.Tx) {
	if !p.now.finite() {
		tx.Space(store.Condition{})
		p.fault = store.ErrValue
		return
	}
	a, b := p.condition(1), p.condition(2)
	node := tx.Space(a.Condition).Where(b.Condition)
	for quarters, split := node.Children(); split && p.oneIn(3); quarters, split = node.Children() {
		node = quarters[p.IntN(4)]
	}
	cell, box := node.Cell(), p.box()
	centre, radius := row{box.MinX, box.MinY}, float64(p.IntN(11))
	among := func(test func(at row) bool) []handle {
		return p.now.where(func(h handle, e *entity) bool {
			at := e.placed
			return len(e.rows[position]) > 0 && inBox(cell, at) && at[0] < cell.MaxX && at[1] < cell.MaxY && a.holds(h, e) && b.holds(h, e) && test(at)
		})
	}
	all, what := among(func(row) bool { return true }), " where "+a.text+" and "+b.text
	if node.Len() != len(all) {
		p.fail("a node%s has %d entities, want %d", what, node.Len(), len(all))
	}
	switch p.IntN(6) {
	case 0:
		p.sameSet("All"+what, p.handles(node.All()), all)
	case 1:
		p.sameSet("InBox"+what, p.handles(node.InBox(box)), among(func(at row) bool { return inBox(box, at) }))
	case 2:
		p.sameSet("InRadius"+what, p.handles(node.InRadius(centre[0], centre[1], radius)), among(func(at row) bool { return distance(at, centre) <= radius }))
	case 3:
		p.queryNearest(node, centre, p.byDistance(all, centre))
	case 4:
		p.queryPairs(node, all, radius/4)
	default:
		p.queryNear(tx, centre, radius)
	}
}

func (p *player) placed(h handle) row { return p.now.entities[h].placed }

func (p *player) handles(points iter.Seq[store.Point]) (hs []handle) {
	for point := range points {
		if hs = append(hs, point.Handle); !p.now.alive(point.Handle) || distance(p.placed(point.Handle), row{point.X, point.Y}) != 0 {
			p.fail("the tree has %v, and the model %+v", point, p.now.entities[point.Handle])
		}
	}
	return hs
}

func (p *player) byDistance(hs []handle, from row) []handle {
	slices.SortStableFunc(hs, func(a, b handle) int { return cmp.Compare(distance(p.placed(a), from), distance(p.placed(b), from)) })
	return hs
}

func (p *player) queryNearest(node store.Node, from row, want []handle) {
	var got []handle
	k := 1 + p.IntN(30)
	for point, d := range node.Nearest(from[0], from[1]) {
		if got = append(got, point.Handle); d != distance(row{point.X, point.Y}, from) {
			p.fail("%v is not %v from %v", point, d, from)
		} else if len(got) == k {
			break
		}
	}
	p.same("Nearest", got, want[:min(k, len(want))])
}

func (p *player) queryPairs(node store.Node, all []handle, within float64) {
	var got, want []handle
	for a, b := range node.Pairs(within) {
		got = append(got, a.Handle<<32|b.Handle)
	}
	places := mapped(all, p.placed)
	for i, a := range all {
		for j := i + 1; j < len(all); j++ {
			if distance(places[i], places[j]) <= within {
				want = append(want, a<<32|all[j])
			}
		}
	}
	p.sameSet("Pairs", got, want)
}

func (p *player) queryNear(tx *store.Tx, from row, radius float64) {
	want := p.byDistance(p.now.where(func(_ handle, e *entity) bool { return len(e.rows[position]) > 0 }), from)
	var near, nearest []handle
	p.must(tx.Select(&nearest, `SELECT handle FROM nearest(?, ?, 7)`, from[0], from[1]))
	p.same("nearest()", nearest, want[:min(7, len(want))])
	p.must(tx.Select(&near, `SELECT handle FROM near(?, ?, ?)`, from[0], from[1], radius))
	p.same("near()", near, slices.DeleteFunc(want, func(h handle) bool { return distance(p.placed(h), from) > radius }))
}
