package pages

import (
	"slices"
	"unsafe"
)

// docs/architecture.md has a picture of what Mark, Lent and Fork do.

// A Mark is a point in a draft to which the editor can go back.
type Mark struct {
	floor   uint64
	retired int
	lent    []loan
}

type loan struct {
	layout *Layout
	page   *Page          // as the snapshot has it
	data   unsafe.Pointer // where the borrower's pointers lead
}

// Mark makes every page shared, so that copies of the maps made just before are a snapshot.
func (e *Editor) Mark() Mark {
	mark := Mark{floor: e.floor, retired: len(e.retired)}
	e.floor = e.tick()
	e.Shape++
	return mark
}

// Lent keeps good the pointers into a page that were handed out before the mark: the snapshot gets the copy, and the
// draft goes on in the same memory.
func (e *Editor) Lent(mark *Mark, m *Map, index int) {
	old := m.Page(index)
	if old == nil {
		return
	}
	p := e.Lend(m, index, &everything)
	if p != old {
		p.data, old.data = old.data, p.data
		mark.lent = append(mark.lent, loan{m.Layout, old, p.data})
	}
}

// Undo goes back to the mark. The caller puts back its copies of the maps.
func (e *Editor) Undo(mark Mark) {
	for _, l := range mark.lent {
		l.layout.move(l.layout.array, l.data, l.page.data)
		l.page.data = l.data
	}
	e.floor = mark.floor
	e.retired = slices.Delete(e.retired, mark.retired, len(e.retired))
	e.Clock++
	e.Shape++
}

// Readers are the running loops.
type Readers interface {
	// Reads reports whether one of them points into a page.
	Reads(*Page) bool
}

// Keep accepts what was written since the mark. The pages that only the mark's snapshot had become spare, but for those
// that running loops or their fork still read. Without loops, readers is nil.
func (e *Editor) Keep(mark Mark, readers Readers) {
	e.floor = mark.floor
	kept := e.retired[:mark.retired]
	for _, n := range e.retired[mark.retired:] {
		if n.born < e.floor || n.forked && readers != nil {
			kept = append(kept, n)
		} else {
			e.aimed = append(e.aimed, n)
		}
	}
	e.retired = slices.Delete(e.retired, len(kept), len(e.retired))
	e.aimed = slices.DeleteFunc(e.aimed, func(n node) bool {
		if n.page != nil && readers != nil && readers.Reads(n.page) {
			return false
		}
		e.free(n)
		return true
	})
}

// Fork returns a map that starts out equal to m and can be written apart from it. No pointer into m may be in use, and
// the fork must be dropped before the next Keep without readers.
func (e *Editor) Fork(m *Map) Map {
	m.floor = e.tick()
	fork := *m
	fork.fork = true
	return fork
}
