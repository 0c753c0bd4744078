package pages

import (
	"reflect"
	"slices"
)

// An Editor writes to the maps of one world, a draft at a time. A page or block that was born before the floor is
// shared with a snapshot, so the first write copies it and retires the original.
//
// It is the one door for writes, and notes each in the [Journal] of the layout.
type Editor struct {
	Clock uint64 // moves with every write
	Shape uint64 // moves when a row comes or goes, or a page is replaced

	floor   uint64
	retired []node
	aimed   []node   // retired within the draft, and free as soon as no loop reads them
	blocks  []*block // spare
	pins    pins
}

// A node is a retired page or block.
type node struct {
	page   *Page
	layout *Layout
	block  *block
	born   uint64
	forked bool // a fork may have it too
}

func (e *Editor) tick() uint64 {
	e.Clock++
	return e.Clock
}

// Begin starts a draft, and forgets one that was not published.
func (e *Editor) Begin() {
	e.floor = e.tick()
	e.retired = slices.Delete(e.retired, 0, len(e.retired))
	e.aimed = slices.Delete(e.aimed, 0, len(e.aimed))
	e.reclaim()
}

// Own returns a page of m for writing any of its rows.
func (e *Editor) Own(m *Map, index int) *Page { return e.Edit(m, index, &everything) }

// Edit returns a page of m for writing the given rows, and no others.
func (e *Editor) Edit(m *Map, index int, rows *Mask) *Page {
	m.Layout.Journal.Note(index, rows)
	return e.Lend(m, index, rows)
}

// Lend is Edit for a loop, which notes the rows in the journal only when it has ended.
func (e *Editor) Lend(m *Map, index int, rows *Mask) *Page {
	p := e.writable(m, index)
	p.written.include(rows)
	return p
}

func (e *Editor) writable(m *Map, index int) *Page {
	p := m.Page(index)
	if !e.owns(m, p) {
		p = e.replace(m, index, p)
	}
	e.stamp(m, p)
	return p
}

func (e *Editor) owns(m *Map, p *Page) bool { return p != nil && p.born >= max(e.floor, m.floor) }

func (e *Editor) stamp(m *Map, p *Page) {
	e.Clock++
	p.Rev = e.Clock
	m.Rev = e.Clock
}

// Scribble is Own for a map that has no journal and is never compared, so that its pages need no revision for each write.
func (e *Editor) Scribble(m *Map, index int) *Page {
	if p := m.Page(index); e.owns(m, p) {
		return p
	}
	return e.Own(m, index)
}

func (e *Editor) replace(m *Map, index int, old *Page) *Page {
	floor := max(e.floor, m.floor)
	e.tick()
	p := m.Layout.copyOf(old, index)
	p.born = e.Clock
	if old != nil {
		e.retire(m, node{page: old, layout: m.Layout, born: old.born})
	} else {
		m.count++
		m.Layout.spare.allow(m.count)
	}
	e.ownBlock(m, index/blockSize, floor).pages[index%blockSize] = p
	e.Shape++
	return p
}

// copyOf returns a page that holds what old does, or nothing if that is nil.
func (l *Layout) copyOf(old *Page, index int) *Page {
	p := l.spare.take(index)
	switch {
	case p == nil:
		p = &Page{data: reflect.New(l.array).UnsafePointer()}
		if old != nil {
			l.move(l.array, p.data, old.data)
		}
	case old == nil:
		l.zero(l.array, p.data)
	case old.copied(p) && old.written.Count() <= Size/4:
		// A page that is written tick after tick alternates between two copies, and most of the spare one is still good.
		l.copyRows(p, old, &old.written)
	default:
		l.move(l.array, p.data, old.data)
	}
	*p = Page{Mask: old.Present(), data: p.data, index: int32(index)}
	if old != nil {
		p.source = old.Rev
	}
	return p
}

func (e *Editor) ownBlock(m *Map, n int, floor uint64) *block {
	if m.born < floor {
		m.blocks = slices.Clone(m.blocks)
		m.born = e.Clock
	}
	if n >= len(m.blocks) {
		m.blocks = append(m.blocks, make([]*block, n+1-len(m.blocks))...)
	}
	old := m.blocks[n]
	if old != nil && old.born >= floor {
		return old
	}
	b := e.spareBlock()
	if old != nil {
		b.pages = old.pages
		e.retire(m, node{block: old, born: old.born})
	}
	b.born = e.Clock
	m.blocks[n] = b
	return b
}

func (e *Editor) retire(m *Map, n node) {
	if !m.fork {
		n.forked = n.born < m.floor
		e.retired = append(e.retired, n)
	}
}

// Put returns the row at a slot for writing, and adds it as zero if it is absent.
func (e *Editor) Put(m *Map, s Slot) Row {
	p := m.Page(s.Page())
	if !e.owns(m, p) {
		p = e.replace(m, s.Page(), p)
	}
	e.stamp(m, p)
	p.written.Add(uint8(s))
	m.Layout.Journal.noteRow(s)
	row := m.Layout.Row(p, uint8(s))
	if !p.Mask.Has(uint8(s)) {
		m.Layout.zeroRow(row)
		p.Mask.Add(uint8(s))
		m.Len++
		e.Shape++
	}
	return row
}

// PutAll is Put for some rows of a page, all of which the caller must then fill.
func (e *Editor) PutAll(m *Map, index int, rows *Mask) *Page {
	p := e.Edit(m, index, rows)
	if added := rows.Minus(p.Mask).Count(); added > 0 {
		p.Mask.include(rows)
		m.Len += added
		e.Shape++
	}
	return p
}

// Delete removes the row at a slot, if there is one.
func (e *Editor) Delete(m *Map, s Slot) {
	p := m.Page(s.Page())
	if !p.Has(uint8(s)) {
		return
	}
	if !e.owns(m, p) {
		p = e.replace(m, s.Page(), p)
	}
	e.stamp(m, p)
	p.written.Add(uint8(s))
	m.Layout.Journal.noteRow(s)
	m.Layout.zeroRow(m.Layout.Row(p, uint8(s)))
	p.Mask.Drop(uint8(s))
	m.Len--
	e.Shape++
}

// DeleteAll is Delete for some rows of a page.
func (e *Editor) DeleteAll(m *Map, index int, rows Mask) {
	rows = rows.And(m.Page(index).Present())
	if rows.Empty() {
		return
	}
	p := e.Edit(m, index, &rows)
	if rows == p.Mask {
		m.Layout.zero(m.Layout.array, p.data)
		p.written = everything
	} else {
		for i := range rows.All() {
			m.Layout.zeroRow(m.Layout.Row(p, i))
		}
	}
	p.Mask = p.Mask.Minus(rows)
	m.Len -= rows.Count()
	e.Shape++
}

// Prune lets go of a page that this draft has emptied.
func (e *Editor) Prune(m *Map, index int) {
	if p := m.Page(index); p != nil && p.born >= e.floor && p.Mask.Empty() {
		m.blocks[index/blockSize].pages[index%blockSize] = nil
		m.count--
		m.Layout.spare.allow(m.count)
		m.Layout.release(p)
	}
}

// Renew gives m no rows, in place of those that it shares with snapshots. Its journal is not told.
func (e *Editor) Renew(m *Map) { *m = Map{Layout: m.Layout, Rev: e.tick()} }
