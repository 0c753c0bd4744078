package state

import (
	"iter"
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
)

// Ordered returns the slots of the entities that have a column's component, which is not multiple, in the order of its
// values and then in their own. Among them are all that meet a valid condition; the caller tests each. The order is that
// of the moment of the call.
func (s *Snapshot) Ordered(column *Column, descending bool, c *Condition) (iter.Seq[pages.Slot], error) {
	span, indexed := column.orderingSpan(c)
	if !indexed || s.draft != nil && s.draft.Lending() {
		return s.sortedBy(column, descending, c)
	}
	span.Descending = descending
	cursor := new(IndexCursor)
	s.Seek(cursor, span)
	return func(yield func(pages.Slot) bool) {
		for slot, ok := cursor.Next(); ok && yield(slot); {
			slot, ok = cursor.Next()
		}
	}, nil
}

// orderingSpan finds an index that ends with the column, and whose other columns the condition fixes.
func (c *Column) orderingSpan(cond *Condition) (best Span, found bool) {
	parts := cond.conjuncts(nil)
	for _, ix := range c.Table.Indexes {
		last := len(ix.Columns) - 1
		span := ix.spanOf(parts)
		if ix.Columns[last] == c && len(span.Equal) >= last && (!found || len(span.Equal) > len(best.Equal)) {
			best, found = span, true
		}
	}
	return best, found
}

func (s *Snapshot) sortedBy(column *Column, descending bool, c *Condition) (iter.Seq[pages.Slot], error) {
	chunks, err := s.Match(nil, []Term{{Table: column.Table}}, c)
	if err != nil {
		return nil, err
	}
	var postings []posting
	for _, chunk := range chunks {
		for i := range chunk.Rows.All() {
			slot := pages.SlotAt(chunk.Page, i)
			v := s.Rows(column.Table, slot).At(0).Cell(column.Field)
			postings = append(postings, posting{key: key{column.rank(v), v.Text}, slot: slot})
		}
	}
	slices.SortFunc(postings, func(a, b posting) int {
		if descending {
			a.key, b.key = b.key, a.key
		}
		return comparePostings(a, b)
	})
	return func(yield func(pages.Slot) bool) {
		for i := 0; i < len(postings) && yield(postings[i].slot); i++ {
		}
	}, nil
}
