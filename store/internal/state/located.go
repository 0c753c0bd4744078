package state

import "github.com/ecsql/ecsql/store/internal/pages"

// While a loop writes positions through pointers, the quad tree is over a fork of them that gets every other write.
// So a body that asks for its neighbours does not have the tree rebuilt for each entity.

// settledPositions returns the positions that the tree is over.
func (s *Snapshot) settledPositions() *pages.Map {
	if s.located.Layout == nil {
		return s.Map(s.Catalog.Position)
	}
	if s.draft != nil {
		s.draft.relocate()
	}
	return &s.located
}

func (d *Draft) noteMove(t *Table, slot pages.Slot) {
	if d.located.Layout != nil && t == d.Catalog.Position {
		d.moved = append(d.moved, slot)
	}
}

func (d *Draft) noteMoves(t *Table, index int, rows *pages.Mask) {
	if d.located.Layout != nil && t == d.Catalog.Position {
		for i := range rows.All() {
			d.moved = append(d.moved, pages.SlotAt(index, i))
		}
	}
}

// relocate gives the fork the positions that were noted.
func (d *Draft) relocate() {
	if len(d.moved) > 0 {
		d.copyMoves()
	}
}

func (d *Draft) copyMoves() {
	t := d.Catalog.Position
	for _, slot := range d.moved {
		if row, placed := d.Map(t).Row(slot); placed {
			t.Layout.Copy(d.editor.Put(&d.located, slot), row)
		} else {
			d.editor.Delete(&d.located, slot)
		}
	}
	d.moved = d.moved[:0]
}
