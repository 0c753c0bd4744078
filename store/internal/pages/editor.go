package pages

import (
	"reflect"
	"slices"
	"unsafe"
)

// An Editor writes to the maps of one world, a draft at a time. A page or block that was born before the floor is
// shared with a snapshot, so the first write copies it and retires the original.
type Editor struct {
	Clock uint64 // moves with every write
	Shape uint64 // moves when a row comes or goes, or a page is replaced

	floor   uint64
	retired []node
	blocks  []*block // spare
	pins    pins
}

// A node is a retired page or block.
type node struct {
	page   *Page
	layout *Layout
	block  *block
	born   uint64
}

func (e *Editor) tick() uint64 {
	e.Clock++
	return e.Clock
}

// Begin starts a draft, and forgets one that was not published.
func (e *Editor) Begin() {
	e.floor = e.tick()
	e.retired = slices.Delete(e.retired, 0, len(e.retired))
	e.reclaim()
}

// Own returns a page of m for writing.
func (e *Editor) Own(m *Map, index int) *Page {
	p, now := m.Page(index), e.tick()
	if floor := max(e.floor, m.floor); p == nil || p.born < floor {
		p = e.replace(m, index, p, floor)
	}
	p.Rev, m.Rev = now, now
	return p
}

func (e *Editor) replace(m *Map, index int, old *Page, floor uint64) *Page {
	l := m.Layout
	p, reused := pop(&l.spare)
	if !reused {
		p = &Page{data: reflect.New(l.array).UnsafePointer()}
	}
	if old != nil {
		l.move(l.array, p.data, old.data)
		e.retire(m, node{page: old, layout: l, born: old.born})
	} else if reused {
		l.zero(l.array, p.data)
	}
	p.Mask, p.born = old.Present(), e.Clock
	e.ownBlock(m, index/blockSize, floor).pages[index%blockSize] = p
	e.Shape++
	return p
}

func (e *Editor) ownBlock(m *Map, n int, floor uint64) *block {
	if m.born < floor {
		m.blocks, m.born = slices.Clone(m.blocks), e.Clock
	}
	if n >= len(m.blocks) {
		m.blocks = append(m.blocks, make([]*block, n+1-len(m.blocks))...)
		m.Layout.maxSpare = 2 * m.Pages() // A background save holds two versions.
	}
	old := m.blocks[n]
	if old != nil && old.born >= floor {
		return old
	}
	b, reused := pop(&e.blocks)
	if !reused {
		b = &block{}
	}
	if old != nil {
		b.pages = old.pages
		e.retire(m, node{block: old, born: old.born})
	}
	b.born, m.blocks[n] = e.Clock, b
	return b
}

func pop[T any](stack *[]*T) (*T, bool) {
	n := len(*stack) - 1
	if n < 0 {
		return nil, false
	}
	top := (*stack)[n]
	(*stack)[n], *stack = nil, (*stack)[:n]
	return top, true
}

func (e *Editor) retire(m *Map, n node) {
	if !m.fork {
		e.retired = append(e.retired, n)
	}
}

// free keeps a node that nothing refers to for reuse, unless there are plenty.
func (e *Editor) free(n node) {
	const maxSpareBlocks = 1024
	if n.page != nil && len(n.layout.spare) < n.layout.maxSpare {
		n.layout.spare = append(n.layout.spare, n.page)
	} else if n.block != nil && len(e.blocks) < maxSpareBlocks {
		*n.block = block{}
		e.blocks = append(e.blocks, n.block)
	}
}

// Put returns the row at a slot for writing, and adds it as zero if it is absent.
func (e *Editor) Put(m *Map, s Slot) Row {
	p := e.Own(m, s.Page())
	row := m.Layout.Row(p, uint8(s))
	if !p.Mask.Has(uint8(s)) {
		m.Layout.zero(m.Layout.Type, row.p)
		p.Mask.Add(uint8(s))
		m.Len++
		e.Shape++
	}
	return row
}

// Delete removes the row at a slot, if there is one.
func (e *Editor) Delete(m *Map, s Slot) {
	if m.Has(s) {
		p := e.Own(m, s.Page())
		p.Mask.Drop(uint8(s))
		m.Layout.zero(m.Layout.Type, m.Layout.Row(p, uint8(s)).p)
		m.Len--
		e.Shape++
	}
}

// Prune lets go of a page that this draft has emptied.
func (e *Editor) Prune(m *Map, index int) {
	if p := m.Page(index); p != nil && p.born >= e.floor && p.Mask.Empty() {
		m.blocks[index/blockSize].pages[index%blockSize] = nil
	}
}

// Fork returns a map that starts out equal to m and can be written apart from it. No pointer into m may be in use, and
// the fork must be dropped before the next Keep that reuses pages.
func (e *Editor) Fork(m *Map) Map {
	m.floor = e.tick()
	fork := *m
	fork.fork = true
	return fork
}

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
	if p := e.Own(m, index); p != old {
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
	e.floor, e.retired = mark.floor, slices.Delete(e.retired, mark.retired, len(e.retired))
	e.Clock++
	e.Shape++
}

// Keep accepts what was written since the mark. With reuse, the pages that only the mark's snapshot had become spare
// at once, so nothing may still be reading them.
func (e *Editor) Keep(mark Mark, reuse bool) {
	if e.floor = mark.floor; reuse {
		e.freeOwn(mark.retired)
	}
}

// freeOwn frees the nodes retired from a position on that no older snapshot has.
func (e *Editor) freeOwn(from int) {
	kept := e.retired[:from]
	for _, n := range e.retired[from:] {
		if n.born >= e.floor {
			e.free(n)
		} else {
			kept = append(kept, n)
		}
	}
	e.retired = slices.Delete(e.retired, len(kept), len(e.retired))
}

// Owns reports whether a page of m exists and is shared with no snapshot.
func (e *Editor) Owns(m *Map, index int) bool {
	p := m.Page(index)
	return p != nil && p.born >= max(e.floor, m.floor)
}
