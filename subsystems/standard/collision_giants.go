package standard

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

// giants are the colliders of over four times the mean radius. Each looks for its own contacts, since otherwise one
// planet would make every pebble search as far as the planet is wide. A game of like sizes can do without this.
type giants struct {
	ordinary float64 // the largest radius of all the others
	handles  []store.Handle
	contacts []contact // from both sides, by handle and then by the other's
}

// A contact is an overlap of two entities, of which at least one is a giant.
type contact struct {
	handle   store.Handle
	other    store.Point
	distance float64
}

func (g *giants) find(tx *store.Tx, collider store.Table[Collider], position store.Table[store.Position]) {
	g.sortBySize(tx, collider)
	g.contacts = g.contacts[:0]
	space := tx.Space(store.With(collider))
	for _, h := range g.handles {
		size, _ := collider.Get(tx, h)
		at, _ := position.Get(tx, h)
		// Of each pair, the larger finds the smaller.
		for p := range space.InRadius(at.X, at.Y, 2*size.Radius) {
			other, _ := collider.Get(tx, p.Handle)
			smaller := other.Radius < size.Radius || other.Radius == size.Radius && p.Handle < h
			if distance := spatial.Distance(at.X, at.Y, p.X, p.Y); smaller && distance < size.Radius+other.Radius {
				g.contacts = append(g.contacts, contact{h, p, distance}, contact{p.Handle, store.Point{Handle: h, X: at.X, Y: at.Y}, distance})
			}
		}
	}
	slices.SortFunc(g.contacts, func(a, b contact) int {
		return cmp.Or(cmp.Compare(a.handle, b.handle), cmp.Compare(a.other.Handle, b.other.Handle))
	})
}

func (g *giants) sortBySize(tx *store.Tx, collider store.Table[Collider]) {
	sum := 0.0
	store.Runs1(tx, collider, func(_ []store.Handle, colliders store.Slice[Collider]) {
		for i := range colliders.Len() {
			sum += colliders.At(i).Radius
		}
	})
	limit := 4 * sum / float64(max(collider.Len(tx), 1))
	g.ordinary = 0
	g.handles = g.handles[:0]
	store.Runs1(tx, collider, func(handles []store.Handle, colliders store.Slice[Collider]) {
		for i, h := range handles {
			if r := colliders.At(i).Radius; r > limit {
				g.handles = append(g.handles, h)
			} else if r > g.ordinary {
				g.ordinary = r
			}
		}
	})
}

func (g *giants) contactsOf(h store.Handle) []contact {
	first, _ := slices.BinarySearchFunc(g.contacts, h, func(c contact, h store.Handle) int { return cmp.Compare(c.handle, h) })
	end := first
	for end < len(g.contacts) && g.contacts[end].handle == h {
		end++
	}
	return g.contacts[first:end]
}
