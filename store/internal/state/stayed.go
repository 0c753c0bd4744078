package state

import (
	"iter"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Stayed returns the slots of a page that hold the same entity in two snapshots.
func Stayed(before, after *Snapshot, index int) pages.Mask {
	both := before.Handles.Page(index).Present().And(after.Handles.Page(index).Present())
	return both.Minus(ReplacedAmong(before, after, index, both))
}

// Renamed is Relabelled by the templates' names, since a world that reads its file again numbers them anew.
func Renamed(before, after *Snapshot) iter.Seq[pages.Slot] {
	return func(yield func(pages.Slot) bool) {
		for index := range pages.Diff(&before.labels, &after.labels) {
			for i := range Stayed(before, after, index).All() {
				slot := pages.SlotAt(index, i)
				if before.Template(slot) != after.Template(slot) && !yield(slot) {
					return
				}
			}
		}
	}
}

// HandlesOf returns the entities of a page that has some, with 0 at each free slot.
func HandlesOf(s *Snapshot, index int) *[pages.Size]schema.Handle {
	return pages.Array[schema.Handle](s.Handles.Page(index))
}
