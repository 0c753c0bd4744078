package state

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
)

// A source names slots among which are all that meet a condition: from an index, the tree, a list of handles or the
// pages that were written. A source that is several others names all of theirs.
type source struct {
	span  Span       // if it has an index
	cond  *Condition // otherwise an area, Only or Modified
	union []source   // if neither
}

// narrowest returns the slots of the condition's smallest source, unless a scan of so many entities is cheaper. Nobody
// knows how large a source is, so all are read up to a limit that grows until one ends within it.
func (s *Snapshot) narrowest(c *Condition, scanned int) (slots []pages.Slot, listed bool, err error) {
	if s.draft != nil && s.draft.Lending() {
		// The sources have not seen what is written through pointers, so which is used shows. It must not depend on sizes.
		if first, found := c.firstSource(); found {
			return s.readSource(nil, first, math.MaxInt)
		}
		return nil, false, nil
	}
	sources := c.sources()
	if slices.ContainsFunc(sources, source.usesTree) && s.scanBeatsTree(scanned) {
		sources = slices.DeleteFunc(sources, source.usesTree)
	}
	for limit := 8; len(sources) > 0; limit *= 4 {
		if len(sources) == 1 {
			limit = scanned
		}
		for _, from := range sources {
			slots, listed, err = s.readSource(slots[:0], from, min(limit, scanned))
			if listed || err != nil {
				return slots, listed, err
			}
		}
		if limit >= scanned {
			break
		}
	}
	return nil, false, nil
}

// scanBeatsTree reports whether to scan so many entities rather than have a quad tree that lags catch up. It stops
// saying so once such scans have together cost as much as that may, since many questions will then share the tree.
func (s *Snapshot) scanBeatsTree(scanned int) bool {
	if s.tree != nil && s.tree.Load() != nil {
		return false
	}
	positions := s.Map(s.Catalog.Position)
	s.space.Lock()
	defer s.space.Unlock()
	if s.space.tree != nil && s.space.rev == positions.Rev {
		return false
	}
	if s.space.scans.rev != positions.Rev {
		s.space.scans = scans{rev: positions.Rev}
	}
	s.space.scans.entities += scanned
	return s.space.scans.entities < positions.Len/4
}

// scans are those that have stood in for the tree of one revision of the positions.
type scans struct {
	rev      uint64
	entities int
}

func (from source) usesTree() bool {
	return from.cond != nil && (from.cond.Op == InBox || from.cond.Op == InCircle) || slices.ContainsFunc(from.union, source.usesTree)
}

// firstSource picks a source by the condition's form alone: an area or a list of handles, else the first indexed Eq.
func (c *Condition) firstSource() (source, bool) {
	switch {
	case c == nil:
		return source{}, false
	case c.Op == And:
		if i := slices.IndexFunc(c.Parts, func(p *Condition) bool { return p != nil && p.Op >= InBox }); i >= 0 {
			return source{cond: c.Parts[i]}, true
		}
		for _, part := range c.Parts {
			if first, found := part.firstSource(); found {
				return first, true
			}
		}
		return source{}, false
	case c.Op == Or:
		return c.union((*Condition).firstSource)
	case c.Op == Eq:
		i := slices.IndexFunc(c.Table.Indexes, func(ix *Index) bool { return slices.Equal(ix.Columns, c.Columns) })
		if i < 0 || c.Columns[0].isNone(c.Values[0]) {
			return source{}, false
		}
		return source{span: Span{Index: c.Table.Indexes[i], Equal: c.Values}}, true
	}
	return source{cond: c}, c.Op >= InBox
}

// union returns the source of an Or, if each of its parts has one.
func (c *Condition) union(sourceOf func(*Condition) (source, bool)) (all source, found bool) {
	for _, part := range c.Parts {
		from, found := sourceOf(part)
		if !found {
			return source{}, false
		}
		all.union = append(all.union, from)
	}
	return all, true
}

// sources returns all that the condition has, the most specific indexes first.
func (c *Condition) sources() (sources []source) {
	parts := c.conjuncts(nil)
	var tables []*Table
	for _, part := range parts {
		switch part.Op {
		case Eq, Between:
			if !slices.Contains(tables, part.Table) {
				tables = append(tables, part.Table)
			}
		case Or:
			if all, found := part.union((*Condition).bestSource); found {
				sources = append(sources, all)
			}
		case Modified, InBox, InCircle, Only:
			sources = append(sources, source{cond: part})
		}
	}
	for _, t := range tables {
		for _, ix := range t.Indexes {
			if span := ix.spanOf(parts); len(span.Equal) > 0 || span.Low.Given || span.High.Given {
				sources = append(sources, source{span: span})
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return len(b.span.Equal) - len(a.span.Equal) })
	return sources
}

func (c *Condition) bestSource() (source, bool) {
	if sources := c.sources(); len(sources) > 0 {
		return sources[0], true
	}
	return source{}, false
}

// conjuncts appends the conditions that must all hold for c to.
func (c *Condition) conjuncts(parts []*Condition) []*Condition {
	if c == nil {
		return parts
	}
	if c.Op != And {
		return append(parts, c)
	}
	for _, part := range c.Parts {
		parts = part.conjuncts(parts)
	}
	return parts
}

// spanOf returns the part of the index that some conditions, which all hold, leave.
func (ix *Index) spanOf(parts []*Condition) Span {
	span := Span{Index: ix}
	for rest := ix.Columns; len(rest) > 0; {
		i := slices.IndexFunc(parts, func(p *Condition) bool {
			return p.Op == Eq && p.Columns[0] == rest[0] && (len(ix.Columns) > 1 || !rest[0].isNone(p.Values[0]))
		})
		if i < 0 {
			span.Low, span.High = boundsOf(parts, rest[0])
			break
		}
		span.Equal = append(span.Equal, parts[i].Values...)
		rest = rest[len(parts[i].Values):]
		if ix.table.Multiple { // Another condition may hold for another instance.
			break
		}
	}
	return span
}

func boundsOf(parts []*Condition, column *Column) (low, high Bound) {
	for _, p := range parts {
		if p.Op != Between || p.Columns[0] != column {
			continue
		}
		if column.Table.Multiple {
			return p.Low, p.High
		}
		low = tighter(column, low, p.Low, 1)
		high = tighter(column, high, p.High, -1)
	}
	return low, high
}

func tighter(column *Column, a, b Bound, inwards int) Bound {
	if !a.Given || b.Given && column.compare(b.Value, a.Value) == inwards {
		return b
	}
	return a
}

// readSource appends a source's slots, and reports whether that made no more than limit in all.
func (s *Snapshot) readSource(slots []pages.Slot, from source, limit int) (_ []pages.Slot, whole bool, err error) {
	switch {
	case from.span.Index != nil:
		slots = s.readSpan(slots, from.span, limit)
	case from.cond == nil:
		for i := 0; i < len(from.union) && err == nil && len(slots) <= limit; i++ {
			slots, _, err = s.readSource(slots, from.union[i], limit)
		}
	case from.cond.Op == Only:
		slots = s.readHandles(slots, from.cond, limit)
	case from.cond.Op == Modified:
		slots = s.readModified(slots, from.cond.Table, limit)
	default:
		slots, err = s.readArea(slots, from.cond, limit)
	}
	return slots, len(slots) <= limit, err
}

func (s *Snapshot) readSpan(slots []pages.Slot, span Span, limit int) []pages.Slot {
	if ix := span.Index; len(span.Equal) == len(ix.Columns) && !ix.hasNone(span.Equal) {
		s.eachPosting(ix, span.Equal, func(p posting) bool { // It spares the index the copy that a cursor costs.
			slots = append(slots, p.slot)
			return len(slots) <= limit
		})
		return slots
	}
	var cursor IndexCursor
	s.Seek(&cursor, span)
	for slot, ok := cursor.Next(); ok && len(slots) <= limit; slot, ok = cursor.Next() {
		slots = append(slots, slot)
	}
	return slots
}

func (s *Snapshot) readHandles(slots []pages.Slot, c *Condition, limit int) []pages.Slot {
	for i := 0; i < len(c.Handles) && len(slots) <= limit; i++ {
		if slot, alive := s.Slot(c.Handles[i]); alive {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (s *Snapshot) readModified(slots []pages.Slot, t *Table, limit int) []pages.Slot {
	if s.origin == nil {
		return slots
	}
	for change := range Changes(s.origin, s, t) {
		for i := range change.Added.Or(change.Changed).All() {
			slots = append(slots, pages.SlotAt(change.Page, i))
		}
		if len(slots) > limit {
			break
		}
	}
	return slots
}

func (s *Snapshot) readArea(slots []pages.Slot, c *Condition, limit int) ([]pages.Slot, error) {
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
		if len(slots) > limit {
			break
		}
	}
	return slots, nil
}
