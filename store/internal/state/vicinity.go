package state

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// These are shares of an area's reach.
const (
	vicinityMargin = 1.0 / 8            // by which a vicinity is larger than its area
	driftLimit     = vicinityMargin / 2 // The other half is for the area's own movement.
	roundingMargin = 0x1p-20
)

// A vicinity remembers what a quad tree has in and around an area. While the area and the entities move little, it is
// enough to test those near the area's edge, and they are in order already.
type vicinity struct {
	rev        uint64      // of the tree's positions
	around     Condition   // a box or a circle
	neighbours []neighbour // by handle
}

type neighbour struct {
	handle schema.Handle
	slot   pages.Slot
	depth  float32 // how far its point in the tree is from the vicinity's edge
}

// find appends the entities in an area.
func (n *vicinity) find(members []Member, v *Version, area *Condition) ([]Member, error) {
	pages.PrefetchSlice(n.neighbours)
	if d := n.prepare(v, area); d != nil {
		return appendArea(n.appendInside(members, v, d, area), d.strays, area), nil
	}
	tree, err := v.Tree()
	if err != nil {
		return members, err
	}
	return appendArea(members, tree, area), nil
}

// prepare returns the version's drift, once the vicinity has all of its tree that may be in the area. Without one the
// version's own tree is needed.
func (n *vicinity) prepare(v *Version, area *Condition) *drift {
	reach := area.reach()
	if !(reach > 0x1p-100 && reach < 0x1p+100) { // Distances are squared.
		return nil
	}
	d := v.drift(reach * driftLimit)
	if d == nil {
		return nil
	}
	if n.rev == d.from && n.around.band(area, d.slack).from >= 0 {
		return d
	}
	around := area.grown(reach * vicinityMargin)
	if !(around.band(area, d.slack).from >= 0) {
		return nil
	}
	n.fill(d, around, &v.space.fillings)
	return d
}

// A filling is the memory that a vicinity needs only while it is filled.
type filling struct {
	found []neighbour
	order []Member // each with its index in found for a slot
}

func (n *vicinity) fill(d *drift, around Condition, fillings *sync.Pool) {
	f, _ := fillings.Get().(*filling)
	if f == nil {
		f = new(filling)
	}
	defer fillings.Put(f)
	f.found, f.order = f.found[:0], f.order[:0]
	eachPoint(d.tree, &around, func(p spatial.Point) bool {
		f.order = append(f.order, Member{schema.Handle(p.ID), pages.Slot(len(f.found))})
		f.found = append(f.found, neighbour{schema.Handle(p.ID), pages.Slot(p.Tag), float32(around.depth(p.X, p.Y))})
		return true
	})
	f.order = sortMembers(f.order)
	*n = vicinity{rev: d.from, around: around, neighbours: n.neighbours[:0]}
	for _, m := range f.order {
		n.neighbours = append(n.neighbours, f.found[m.Slot])
	}
}

// appendInside appends those of the neighbours that are in the area now.
func (n *vicinity) appendInside(members []Member, v *Version, d *drift, area *Condition) []Member {
	positions, edge := v.Map(v.Catalog.Position), n.around.band(area, d.slack)
	end := len(members)
	members = slices.Grow(members, len(n.neighbours))[:end+len(n.neighbours)]
	for batch := range slices.Chunk(n.neighbours, 64) {
		inside, doubtful := edge.divide(batch, d)
		for inside |= testPositions(batch, doubtful, positions, area); inside != 0; inside &= inside - 1 {
			found := &batch[bits.TrailingZeros64(inside)]
			members[end] = Member{found.handle, found.slot}
			end++
		}
	}
	return members[:end]
}

// A band is the depths in a vicinity at which an entity may be on either side of an area's edge.
type band struct{ from, to float64 }

// divide returns a bit for each of up to 64 neighbours that is deeper than the band, and for each that is in it.
func (b band) divide(batch []neighbour, d *drift) (inside, doubtful uint64) {
	for i := len(batch) - 1; i >= 0; i-- {
		depth := float64(batch[i].depth)
		inside = inside<<1 | bit(depth > b.to)
		doubtful = doubtful<<1 | bit(depth >= b.from)
	}
	for i := 0; d.void != nil && i < len(batch); i++ {
		if slot := batch[i].slot; d.void[slot.Page()].Has(uint8(slot)) {
			doubtful &^= 1 << i
		}
	}
	return inside & doubtful, doubtful &^ inside
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// testPositions returns the bits of those of some neighbours that are in an area. It fetches all before it tests any.
func testPositions(batch []neighbour, which uint64, positions *pages.Map, area *Condition) (inside uint64) {
	var rows [64]pages.Row
	for rest := which; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		rows[i] = positions.Layout.Row(positions.Page(batch[i].slot.Page()), uint8(batch[i].slot))
		pages.Prefetch(rows[i], rows[i], 8) // x and y
	}
	for rest := which; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		at := pages.As[[3]float64](rows[i])
		inside |= bit(area.contains(at[0], at[1])) << i
	}
	return inside
}

func appendArea(members []Member, tree *spatial.Tree, area *Condition) []Member {
	eachPoint(tree, area, func(p spatial.Point) bool {
		members = append(members, Member{schema.Handle(p.ID), pages.Slot(p.Tag)})
		return true
	})
	return members
}

func eachPoint(tree *spatial.Tree, area *Condition, yield func(spatial.Point) bool) {
	if area.Op == InBox {
		tree.Root().InBox(area.Box, nil)(yield)
	} else {
		tree.Root().InRadius(area.X, area.Y, area.Radius, nil)(yield)
	}
}

// The conditions below are boxes or circles.

func (c *Condition) contains(x, y float64) bool {
	if c.Op == InBox {
		return c.Box.Contains(x, y)
	}
	return spatial.Distance(c.X, c.Y, x, y) <= c.Radius
}

// reach returns the distance from the middle to the nearest edge.
func (c *Condition) reach() float64 {
	if c.Op == InBox {
		return min(c.Box.MaxX-c.Box.MinX, c.Box.MaxY-c.Box.MinY) / 2
	}
	return c.Radius
}

func (c *Condition) grown(by float64) Condition {
	if b := c.Box; c.Op == InBox {
		return Condition{Op: InBox, Box: spatial.Box{MinX: b.MinX - by, MinY: b.MinY - by, MaxX: b.MaxX + by, MaxY: b.MaxY + by}}
	}
	return Condition{Op: InCircle, X: c.X, Y: c.Y, Radius: c.Radius + by}
}

// depth returns the distance from a point inside to the nearest edge.
func (c *Condition) depth(x, y float64) float64 {
	if c.Op == InBox {
		return min(x-c.Box.MinX, y-c.Box.MinY, c.Box.MaxX-x, c.Box.MaxY-y)
	}
	return c.Radius - spatial.Distance(c.X, c.Y, x, y)
}

// band returns the depths of another area's edge, widened by some slack. It starts at 0 or deeper only if this area has
// all the points that are within that slack of the other.
func (c *Condition) band(inner *Condition, slack float64) band {
	if c.Op != inner.Op {
		return band{math.Inf(-1), math.Inf(1)}
	}
	slack += c.reach() * roundingMargin
	if a, b := &c.Box, &inner.Box; c.Op == InBox {
		left, low, right, high := b.MinX-a.MinX, b.MinY-a.MinY, a.MaxX-b.MaxX, a.MaxY-b.MaxY
		return band{min(left, low, right, high) - slack, max(left, low, right, high) + slack}
	}
	gap, shift := c.Radius-inner.Radius, spatial.Distance(c.X, c.Y, inner.X, inner.Y)
	return band{gap - shift - slack, gap + shift + slack}
}
