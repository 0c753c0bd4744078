package access

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A World is what one transaction's SQL reads.
type World struct {
	View   *state.Snapshot
	Draft  *state.Draft // nil if it cannot write
	groups map[*state.Column]*grouping
}

// Lending reports whether a running loop may be changing rows behind the back of the indexes.
func (w *World) Lending() bool { return w.Draft != nil && w.Draft.Lending() }

// A grouping stands in for the automatic index that SQLite builds for a join of real tables, and not of virtual ones.
type grouping struct {
	rev   uint64
	spent int // on scans
	slots map[cell.Cell][]pages.Slot
}

// grouping returns nil until the scans of a column, without a write between, have cost about as much as a map would.
func (w *World) grouping(column *state.Column, cheapScans bool) map[cell.Cell][]pages.Slot {
	const cheapScan, scan, worthwhile = 1, 4, 16
	m, g := w.View.Map(column.Table), w.groups[column]
	if g == nil || g.rev != m.Rev || w.Lending() {
		if w.groups == nil {
			w.groups = map[*state.Column]*grouping{}
		}
		g = &grouping{rev: m.Rev}
		w.groups[column] = g
	}
	if cheapScans {
		g.spent += cheapScan
	} else {
		g.spent += scan
	}
	if g.slots != nil || g.spent < worthwhile {
		return g.slots
	}
	g.slots = map[cell.Cell][]pages.Slot{}
	for slot, ok := m.Next(0); ok; slot, ok = m.Next(slot + 1) {
		rows := w.View.Rows(column.Table, slot)
		for i := range rows.Len {
			key := column.Comparable(rows.At(i).Cell(column.Field))
			if list := g.slots[key]; len(list) == 0 || list[len(list)-1] != slot {
				g.slots[key] = append(list, slot)
			}
		}
	}
	return g.slots
}
