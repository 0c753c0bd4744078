package state

import (
	"iter"

	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Change is how one page differs between two snapshots. Where a slot has passed to another entity, its row is both
// removed and added.
type Change struct {
	Page                    int
	Added, Removed, Changed pages.Mask
}

// Replaced returns the slots of a page that hold different entities in two snapshots.
func Replaced(before, after *Snapshot, index int) pages.Mask {
	return ReplacedAmong(before, after, index, after.Handles.Page(index).Present())
}

// ReplacedAmong is Replaced for some of the slots.
func ReplacedAmong(before, after *Snapshot, index int, among pages.Mask) pages.Mask {
	a, b := before.Handles.Page(index), after.Handles.Page(index)
	if a == b {
		return pages.Mask{}
	}
	return after.Handles.Layout.Differ(a, b, among.And(a.Present()).And(b.Present()))
}

// Changes returns the differences in one table, in order. Its cost follows the pages that were written.
func Changes(before, after *Snapshot, t *Table) iter.Seq[Change] {
	return changes(before, after, before.Map(t), after.Map(t))
}

// EntityChanges returns the entities that were spawned (added) and despawned (removed).
func EntityChanges(before, after *Snapshot) iter.Seq[Change] {
	return changes(before, after, &before.Handles, &after.Handles)
}

// Relabelled returns the slots of the entities that are in both snapshots with different templates.
func Relabelled(before, after *Snapshot) iter.Seq[pages.Slot] {
	return func(yield func(pages.Slot) bool) {
		for c := range changes(before, after, &before.labels, &after.labels) {
			for i := range c.Added.Or(c.Removed).Or(c.Changed).All() {
				if slot := pages.SlotAt(c.Page, i); before.Handle(slot) == after.Handle(slot) && !yield(slot) {
					return
				}
			}
		}
	}
}

func changes(before, after *Snapshot, old, current *pages.Map) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for index := range pages.Diff(old, current) {
			if !yield(compare(before, after, old, current, index)) {
				return
			}
		}
	}
}

// Compare returns the differences in one page of a table.
func Compare(before, after *Snapshot, t *Table, index int) Change {
	return compare(before, after, before.Map(t), after.Map(t), index)
}

func compare(before, after *Snapshot, old, current *pages.Map, index int) Change {
	a, b := old.Page(index), current.Page(index)
	if a == b {
		return Change{Page: index}
	}
	stayed := a.Present().And(b.Present()).Minus(Replaced(before, after, index))
	return Change{index, b.Present().Minus(stayed), a.Present().Minus(stayed), current.Layout.Differ(a, b, stayed)}
}

// Differing returns those of some rows of a page that a table has otherwise in two snapshots, or in only one of them.
func Differing(before, after *Snapshot, t *Table, index int, among pages.Mask) pages.Mask {
	return t.differing(before.Map(t).Page(index), after.Map(t).Page(index), among)
}

func (t *Table) differing(a, b *pages.Page, among pages.Mask) pages.Mask {
	if a == b {
		return pages.Mask{}
	}
	both := among.And(a.Present()).And(b.Present())
	return among.And(a.Present().Or(b.Present())).Minus(both).Or(t.stored.Differ(a, b, both))
}
