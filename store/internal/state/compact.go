package state

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
)

// Compact moves the entities to the lowest slots, with those that have the same saved components and the same template
// together and in the order that they had. Transient components do not count, since a reopened world has others.
// It must be the only write of its draft.
func (d *Draft) Compact() {
	order := d.regrouped()
	if slices.IsSorted(order) && (len(order) == 0 || int(order[len(order)-1]) == len(order)-1) {
		return
	}
	destinations := make([]pages.Slot, d.Handles.Pages()*pages.Size)
	for to, from := range order {
		destinations[from] = pages.Slot(to)
	}
	d.moveRows(&d.Handles, destinations)
	d.moveRows(&d.labels, destinations)
	for i := range d.maps {
		d.moveRows(&d.maps[i], destinations)
	}
	d.editor.Renew(&d.directory.entries)
	d.directory.bits = 0
	d.Reserve(len(order))
	for slot := range pages.Slot(len(order)) {
		d.directory.add(d.editor, d.directory.entry(d.Handle(slot), slot))
	}
	d.lowFree = 0
}

func (d *Draft) moveRows(m *pages.Map, destinations []pages.Slot) {
	old := *m
	d.editor.Renew(m)
	for index, p := range old.All() {
		for i := range p.Mask.All() {
			m.Layout.Copy(d.editor.Put(m, destinations[pages.SlotAt(index, i)]), m.Layout.Row(p, i))
		}
	}
}

// A group is the entities that have the same saved components. Groups are the nodes of a tree, in which each has the
// components of its parent and one rarer than those.
type group struct {
	children []*group // the commonest component first
	table    *Table   // the one that it adds
	members  []pages.Slot
}

// regrouped returns the slots in their new order. It walks the tree of groups, so that the entities with the commonest
// component are one stretch, and those with each other are few.
func (d *Draft) regrouped() []pages.Slot {
	root := &group{}
	groups := make([]*group, d.Handles.Pages()*pages.Size)
	for slot := range groups {
		groups[slot] = root
	}
	commonestFirst := slices.SortedStableFunc(slices.Values(d.Catalog.saved), func(a, b *Table) int {
		return cmp.Compare(d.Map(b).Len, d.Map(a).Len)
	})
	for _, t := range commonestFirst {
		for slot, ok := d.Map(t).Next(0); ok; slot, ok = d.Map(t).Next(slot + 1) {
			groups[slot] = groups[slot].child(t)
		}
	}
	for slot, ok := d.Handles.Next(0); ok; slot, ok = d.Handles.Next(slot + 1) {
		groups[slot].members = append(groups[slot].members, slot)
	}
	return d.appendGroup(make([]pages.Slot, 0, d.Handles.Len), root)
}

func (g *group) child(t *Table) *group {
	if len(g.children) == 0 || g.children[len(g.children)-1].table != t {
		g.children = append(g.children, &group{table: t})
	}
	return g.children[len(g.children)-1]
}

func (d *Draft) appendGroup(order []pages.Slot, g *group) []pages.Slot {
	for _, child := range g.children {
		order = d.appendGroup(order, child)
	}
	slices.SortStableFunc(g.members, func(a, b pages.Slot) int { return cmp.Compare(d.Template(a), d.Template(b)) })
	return append(order, g.members...)
}
