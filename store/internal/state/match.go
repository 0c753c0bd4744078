package state

import (
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Term is a component that a join needs.
type Term struct {
	Table *Table
	Write bool
}

// A Chunk is some rows of one page.
type Chunk = pages.Chunk

// Match appends, in order, the entities that have every term and meet a valid condition.
func (s *Snapshot) Match(chunks []Chunk, terms []Term, c *Condition) ([]Chunk, error) {
	if !c.indexed() {
		return s.scan(chunks, terms, c), nil
	}
	slots, err := s.candidates(nil, c)
	slices.Sort(slots)
	for len(slots) > 0 {
		index, rows := slots[0].Page(), pages.Mask{}
		for ; len(slots) > 0 && slots[0].Page() == index; slots = slots[1:] {
			rows.Add(uint8(slots[0]))
		}
		if rows = s.narrow(c, index, s.having(terms, index, rows)); !rows.Empty() {
			chunks = append(chunks, Chunk{Page: index, Rows: rows})
		}
	}
	return chunks, err
}

func (s *Snapshot) scan(chunks []Chunk, terms []Term, c *Condition) []Chunk {
	maps := append(make([]*pages.Map, 0, MaxTerms+1), s.smallest(terms, c))
	for _, term := range terms {
		if m := s.Map(term.Table); m != maps[0] {
			maps = append(maps, m)
		}
	}
	start := len(chunks)
	if chunks = pages.Intersect(chunks, maps); c == nil {
		return chunks
	}
	met := chunks[:start]
	for _, chunk := range chunks[start:] {
		if chunk.Rows = s.narrow(c, chunk.Page, chunk.Rows); !chunk.Rows.Empty() {
			met = append(met, chunk)
		}
	}
	return met
}

func (s *Snapshot) having(terms []Term, index int, rows pages.Mask) pages.Mask {
	for _, term := range terms {
		p := s.Map(term.Table).Page(index)
		if p == nil {
			return pages.Mask{}
		}
		rows = rows.And(p.Mask)
	}
	return rows
}

// smallest returns the smallest map that every match is in.
func (s *Snapshot) smallest(terms []Term, c *Condition) *pages.Map {
	best := &s.Handles
	consider := func(m *pages.Map) {
		if m.Len <= best.Len {
			best = m
		}
	}
	for _, term := range terms {
		consider(s.Map(term.Table))
	}
	switch {
	case c == nil:
	case c.Op == With || c.Op == Eq:
		consider(s.Map(c.Table))
	case c.Op == And:
		for _, part := range c.Parts {
			consider(s.smallest(nil, part))
		}
	}
	return best
}

// indexed reports whether an index or the tree can name all that meets the condition.
func (c *Condition) indexed() bool {
	switch {
	case c == nil:
		return false
	case c.Op == And:
		return slices.ContainsFunc(c.Parts, (*Condition).indexed)
	case c.Op == Or:
		return !slices.ContainsFunc(c.Parts, func(part *Condition) bool { return !part.indexed() })
	case c.Op == Eq:
		return c.index() != nil
	}
	return c.Op >= InBox
}

func (c *Condition) index() *Index {
	if c.Columns[0].Codec.Class == cell.Ref && c.Values[0].Bits == 0 {
		return nil
	}
	for _, ix := range c.Table.Indexes {
		if slices.Equal(ix.Columns, c.Columns) {
			return ix
		}
	}
	return nil
}

// candidates appends slots among which are all that meet an indexed condition.
func (s *Snapshot) candidates(slots []pages.Slot, c *Condition) (_ []pages.Slot, err error) {
	switch c.Op {
	case And:
		// An area is usually the narrower: an indexed field often has only a few values, such as teams.
		best := slices.IndexFunc(c.Parts, func(p *Condition) bool { return p != nil && p.Op >= InBox })
		if best < 0 {
			best = slices.IndexFunc(c.Parts, (*Condition).indexed)
		}
		return s.candidates(slots, c.Parts[best])
	case Or:
		for i := 0; i < len(c.Parts) && err == nil; i++ {
			slots, err = s.candidates(slots, c.Parts[i])
		}
		return slots, err
	case Eq:
		return s.Lookup(slots, c.index(), c.Values), nil
	case Only:
		for _, h := range c.Handles {
			if slot, alive := s.Slot(h); alive {
				slots = append(slots, slot)
			}
		}
		return slots, nil
	}
	tree, err := s.Tree()
	if err != nil {
		return slots, err
	}
	points := tree.Root().InBox(c.Box, nil)
	if c.Op == InCircle {
		points = tree.Root().InRadius(c.X, c.Y, c.Radius, nil)
	}
	for p := range points {
		slots = append(slots, pages.Slot(p.Tag))
	}
	return slots, nil
}
