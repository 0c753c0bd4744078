package state

import (
	"math"
	"slices"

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
// enough to test those, and they are in order already.
type vicinity struct {
	rev     uint64    // of the tree's positions
	around  Condition // a box or a circle
	members []Member  // by handle
}

// find appends the entities in an area.
func (n *vicinity) find(members []Member, v *Version, area *Condition) ([]Member, error) {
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
	needed := d.slack + reach*roundingMargin
	if n.rev == d.from && n.around.roomAround(area) >= needed {
		return d
	}
	around := area.grown(reach * vicinityMargin)
	if !(around.roomAround(area) >= needed) {
		return nil
	}
	found := sortMembers(appendArea(n.members[:0], d.tree, &around))
	*n = vicinity{rev: d.from, around: around, members: found}
	return d
}

// appendInside appends those of the vicinity's entities that are in the area now. It asks for each position some steps
// before it tests that, since they lie far apart in memory.
func (n *vicinity) appendInside(members []Member, v *Version, d *drift, area *Condition) []Member {
	start := len(members)
	members = append(members, n.members...)
	if d.void != nil {
		valid := slices.DeleteFunc(members[start:], func(m Member) bool { return d.isVoid(m.Slot) })
		members = members[:start+len(valid)]
	}
	const lead = 16
	var rows [lead]pages.Row
	positions, end := v.Map(v.Catalog.Position), start
	for i := start; i < len(members)+lead; i++ {
		row := &rows[uint(i)%lead]
		if tested := i - lead; tested >= start {
			members[end] = members[tested]
			if at := pages.As[[3]float64](*row); area.contains(at[0], at[1]) {
				end++
			}
		}
		if i < len(members) {
			slot := members[i].Slot
			*row = positions.Layout.Row(positions.Page(slot.Page()), uint8(slot))
			pages.Prefetch(*row, *row)
		}
	}
	return members[:end]
}

func appendArea(members []Member, tree *spatial.Tree, area *Condition) []Member {
	if area.Op == InBox {
		for p := range tree.Root().InBox(area.Box, nil) {
			members = append(members, Member{schema.Handle(p.ID), pages.Slot(p.Tag)})
		}
		return members
	}
	for p := range tree.Root().InRadius(area.X, area.Y, area.Radius, nil) {
		members = append(members, Member{schema.Handle(p.ID), pages.Slot(p.Tag)})
	}
	return members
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

// roomAround returns by how much another area could grow, and still be inside this one.
func (c *Condition) roomAround(inner *Condition) float64 {
	switch {
	case c.Op != inner.Op:
		return math.Inf(-1)
	case c.Op == InBox:
		return min(inner.Box.MinX-c.Box.MinX, inner.Box.MinY-c.Box.MinY, c.Box.MaxX-inner.Box.MaxX, c.Box.MaxY-inner.Box.MaxY)
	}
	return c.Radius*(1-roundingMargin) - inner.Radius - spatial.Distance(c.X, c.Y, inner.X, inner.Y)
}
