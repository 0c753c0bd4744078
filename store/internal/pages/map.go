// Package pages holds rows in pages that are copied on write, so that versions share all that has not changed.
//
// It uses unsafe. Its typed functions trust that the type has the layout of the rows, which
// [Layout.Fields] lets a caller prove.
package pages

import (
	"iter"
	"unsafe"
)

const (
	// Size is the number of rows in a page.
	Size      = 256
	blockSize = 64 // pages
)

// A Slot is the place of a row in a Map.
type Slot uint32

// SlotAt returns the slot of row i of a page.
func SlotAt(page int, i uint8) Slot { return Slot(page<<8 | int(i)) }

// Page returns the index of the slot's page.
func (s Slot) Page() int { return int(s >> 8) }

// A Page holds Size rows in place. Those outside its mask are zero, but for what was written through a pointer to a row
// after its removal.
type Page struct {
	Mask    Mask
	data    unsafe.Pointer
	Rev     uint64 // changes with every write, so two pages with the same Rev are equal
	born    uint64 // the clock when it was made
	checked uint64 // the Rev at which the written rows were found within their limits
	source  uint64 // the Rev of the page that it is a copy of, or 0
	written Mask   // the rows in which it may differ from that one
	index   int32  // in its map
}

// copied reports whether p began as a copy of old, as that is now.
func (p *Page) copied(old *Page) bool { return old != nil && p.source != 0 && p.source == old.Rev }

// WrittenSince returns rows outside which the page is known to equal an older version of it, which may be nil.
func (p *Page) WrittenSince(old *Page) Mask {
	if p.copied(old) {
		return p.written
	}
	return everything
}

// Present returns the mask of a page, which may be nil.
func (p *Page) Present() Mask {
	if p == nil {
		return Mask{}
	}
	return p.Mask
}

// Has reports whether a page, which may be nil, has row i.
func (p *Page) Has(i uint8) bool { return p != nil && p.Mask.Has(i) }

// HasAny reports whether a page, which may be nil, has any of some rows.
func (p *Page) HasAny(rows *Mask) bool {
	both := p.Present().And(*rows)
	return !both.Empty()
}

// The second level keeps the cost of a small write to a large map small.
type block struct {
	pages [blockSize]*Page
	born  uint64
}

// A Map is a sparse array of rows. Copying the struct takes a snapshot, provided that the Editor is told.
type Map struct {
	Layout *Layout
	Len    int
	Rev    uint64 // as in Page
	blocks []*block
	count  int    // of its pages
	born   uint64 // of the slice
	floor  uint64 // what was born before this is shared with a fork
	fork   bool
}

// Pages returns a bound on the indexes of the pages.
func (m *Map) Pages() int { return len(m.blocks) * blockSize }

// Page returns a page, or nil if it has never held a row.
func (m *Map) Page(index int) *Page {
	if b := uint(index) / blockSize; b < uint(len(m.blocks)) && m.blocks[b] != nil {
		return m.blocks[b].pages[uint(index)%blockSize]
	}
	return nil
}

// Has reports whether there is a row at the slot.
func (m *Map) Has(s Slot) bool { return m.Page(s.Page()).Has(uint8(s)) }

// Row returns the row at the slot, for reading.
func (m *Map) Row(s Slot) (Row, bool) {
	if p := m.Page(s.Page()); p.Has(uint8(s)) {
		return m.Layout.Row(p, uint8(s)), true
	}
	return Row{}, false
}

// Next returns the first slot at or after from that has a row.
func (m *Map) Next(from Slot) (Slot, bool) {
	for index, i := from.Page(), int(uint8(from)); index < m.Pages(); index, i = index+1, 0 {
		if m.blocks[index/blockSize] == nil {
			index |= blockSize - 1
		} else if p := m.Page(index); p != nil {
			if row := p.Mask.Next(i); row < Size {
				return SlotAt(index, uint8(row)), true
			}
		}
	}
	return 0, false
}

// NextGap returns the first slot at or after from that has no row.
func (m *Map) NextGap(from Slot) Slot {
	for index, i := from.Page(), int(uint8(from)); ; index, i = index+1, 0 {
		if p := m.Page(index); p != nil {
			i = p.Mask.NextGap(i)
		}
		if i < Size {
			return SlotAt(index, uint8(i))
		}
	}
}

// All returns the pages that exist, with their indexes.
func (m *Map) All() iter.Seq2[int, *Page] {
	return func(yield func(int, *Page) bool) {
		for b, block := range m.blocks {
			for i := 0; block != nil && i < blockSize; i++ {
				if p := block.pages[i]; p != nil && !yield(b*blockSize+i, p) {
					return
				}
			}
		}
	}
}

// Diff returns the indexes of the pages that two maps do not share, in order.
func Diff(a, b *Map) iter.Seq[int] {
	return func(yield func(int) bool) {
		if a.Rev == b.Rev {
			return
		}
		var none block
		for n := range max(len(a.blocks), len(b.blocks)) {
			x, y := a.block(n, &none), b.block(n, &none)
			for i := 0; x != y && i < blockSize; i++ {
				if x.pages[i] != y.pages[i] && !yield(n*blockSize+i) {
					return
				}
			}
		}
	}
}

func (m *Map) block(n int, none *block) *block {
	if n < len(m.blocks) && m.blocks[n] != nil {
		return m.blocks[n]
	}
	return none
}
