package state

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Term is a component of a join.
type Term struct {
	Table    *Table
	Write    bool
	Optional bool // the join also has the entities that lack it
}

// A Chunk is some rows of one page.
type Chunk = pages.Chunk

// Match appends, in order, the entities that have every term and meet a valid condition.
func (s *Snapshot) Match(chunks []Chunk, terms []Term, c *Condition) ([]Chunk, error) {
	if !c.valued() {
		return s.scan(chunks, terms, c), nil
	}
	slots, listed, err := s.narrowest(c, s.smallest(terms, c).Len)
	if err != nil {
		return chunks, err
	}
	if !listed {
		return s.scan(chunks, terms, c), nil
	}
	slices.Sort(slots)
	for len(slots) > 0 {
		chunk := Chunk{Page: slots[0].Page()}
		for ; len(slots) > 0 && slots[0].Page() == chunk.Page; slots = slots[1:] {
			chunk.Rows.Add(uint8(slots[0]))
		}
		chunk.Rows = s.narrow(c, chunk.Page, s.having(terms, chunk.Page, chunk.Rows))
		if !chunk.Rows.Empty() {
			chunks = append(chunks, chunk)
		}
	}
	return chunks, nil
}

func (s *Snapshot) scan(chunks []Chunk, terms []Term, c *Condition) []Chunk {
	maps := append(make([]*pages.Map, 0, MaxTerms+1), s.smallest(terms, c))
	for _, term := range terms {
		if m := s.Map(term.Table); m != maps[0] && !term.Optional {
			maps = append(maps, m)
		}
	}
	start := len(chunks)
	chunks = pages.Intersect(chunks, maps)
	if c == nil {
		return chunks
	}
	met := chunks[:start]
	for _, chunk := range chunks[start:] {
		chunk.Rows = s.narrow(c, chunk.Page, chunk.Rows)
		if !chunk.Rows.Empty() {
			met = append(met, chunk)
		}
	}
	return met
}

func (s *Snapshot) having(terms []Term, index int, rows pages.Mask) pages.Mask {
	for _, term := range terms {
		if !term.Optional {
			rows = rows.And(s.Map(term.Table).Page(index).Present())
		}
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
		if !term.Optional {
			consider(s.Map(term.Table))
		}
	}
	switch {
	case c == nil:
	case c.Op == With || c.Op == Eq || c.Op == Between || c.Op == Modified:
		consider(s.Map(c.Table))
	case c.Op == And:
		for _, part := range c.Parts {
			consider(s.smallest(nil, part))
		}
	}
	return best
}
