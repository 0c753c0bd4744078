package pages

import "sync"

// spares are the pages of one layout that nothing refers to.
type spares struct {
	stack    []*Page
	places   []int32   // by a page's index: where in the stack the last page that had this index may be
	limit    int       // of the stack
	overflow sync.Pool // which the collector empties, so that a world gives back what a burst took
}

// allow sets the limit for a map of so many pages. A background save holds two versions.
func (s *spares) allow(pages int) {
	s.limit = 2 * pages
	for len(s.stack) > s.limit {
		s.overflow.Put(s.remove(len(s.stack) - 1))
	}
}

func (s *spares) put(p *Page) {
	if len(s.stack) >= s.limit {
		s.overflow.Put(p)
		return
	}
	if missing := int(p.index) + 1 - len(s.places); missing > 0 {
		s.places = append(s.places, make([]int32, missing)...)
	}
	s.places[p.index] = int32(len(s.stack))
	s.stack = append(s.stack, p)
}

// take returns the page that last had an index, or else any, or else nil.
func (s *spares) take(index int) *Page {
	if len(s.stack) == 0 {
		p, _ := s.overflow.Get().(*Page)
		return p
	}
	if index < len(s.places) {
		if place := int(s.places[index]); place < len(s.stack) && int(s.stack[place].index) == index {
			return s.remove(place)
		}
	}
	return s.remove(len(s.stack) - 1)
}

func (s *spares) remove(place int) *Page {
	last := len(s.stack) - 1
	p, moved := s.stack[place], s.stack[last]
	s.stack[place] = moved
	if int(s.places[moved.index]) == last {
		s.places[moved.index] = int32(place)
	}
	s.stack[last] = nil
	s.stack = s.stack[:last]
	return p
}

// release makes a page spare. What its rows point at must not live on in it.
func (l *Layout) release(p *Page) {
	if l.pointers {
		l.zero(l.array, p.data)
		p.Rev = 0
	}
	l.spare.put(p)
}

// free keeps a node that nothing refers to for reuse.
func (e *Editor) free(n node) {
	const maxSpareBlocks = 1024
	switch {
	case n.page != nil:
		n.layout.release(n.page)
	case len(e.blocks) < maxSpareBlocks:
		*n.block = block{}
		e.blocks = append(e.blocks, n.block)
	}
}

func (e *Editor) spareBlock() *block {
	last := len(e.blocks) - 1
	if last < 0 {
		return &block{}
	}
	b := e.blocks[last]
	e.blocks[last] = nil
	e.blocks = e.blocks[:last]
	return b
}
