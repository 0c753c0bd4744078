package state

import "github.com/ecsql/ecsql/store/internal/pages"

// A Mark is a point to which a draft can go back.
type Mark struct {
	// Snapshot is the draft as it was, and good until Undo or Keep. Its indexes are the draft's, so they fit it only if
	// CatchUp came before the mark and the draft has not been asked since.
	Snapshot
	pages pages.Mark
	gone  int
}

// Mark starts a nested draft.
func (d *Draft) Mark() *Mark {
	d.relocate()
	d.ownOverlay = nil
	m := d.spareMark
	if m == nil {
		m = &Mark{}
	}
	d.spareMark = nil
	*m = Mark{d.cloneInto(m.maps), d.editor.Mark(), len(d.gone)}
	d.eachLent(func(rows *pages.Map, index int) { d.editor.Lent(&m.pages, rows, index) })
	return m
}

// Recycle gives the next Mark the memory of one that has been undone or kept, and that nothing refers to.
func (d *Draft) Recycle(m *Mark) { d.spareMark = m }

// Check clamps what was written since a mark, and returns the first rule that it breaks.
func (d *Draft) Check(m *Mark) (fault error) {
	d.touchLent()
	d.clampSince(&m.Snapshot)
	c := checker{Draft: d, report: func(err error) bool {
		fault = err
		return false
	}}
	c.changes(&m.Snapshot, d.gone[m.gone:])
	return fault
}

// Undo drops the writes since a mark. To the indexes, that is one more write.
func (d *Draft) Undo(m *Mark) {
	for _, t := range d.Catalog.indexed {
		for change := range Changes(&m.Snapshot, &d.Snapshot, t) {
			rows := change.Added.Or(change.Removed).Or(change.Changed)
			t.stored.Journal.Note(change.Page, &rows)
		}
	}
	d.editor.Undo(m.pages)
	maps := d.maps // Running loops point into this.
	copy(maps, m.maps)
	d.Snapshot = m.Snapshot
	d.maps = maps
	d.draft = d
	d.gone = d.gone[:m.gone]
	d.moved = d.moved[:0]
}

// Keep accepts the writes since a mark.
func (d *Draft) Keep(m *Mark) {
	if len(d.loops) == 0 {
		d.editor.Keep(m.pages, nil)
	} else {
		d.editor.Keep(m.pages, (*runningLoops)(&d.loops))
	}
}
