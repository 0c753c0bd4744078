package live

import (
	"database/sql/driver"
	"regexp"
	"slices"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// An ordering says whether indexes give a statement its ORDER BY while SQLite runs it.
//
// Told that one can, SQLite might nest the loops otherwise, which would show in ties. So a statement is first prepared
// without, and again with them only if its loops stay as they were.
type ordering uint8

const (
	bySorting  ordering = iota // no index is known to have the order
	undecided                  // one has
	byIndexes                  // and is used
	notIndexes                 // and is not
)

// takeOrder gives a plan the order that SQLite asks for, if it can and may.
func (t *table) takeOrder(p *plan, wanted []vtab.OrderBy) bool {
	st := t.session.current
	if len(wanted) == 0 || p.path == nil || p.takesIn() || !st.stopsEarly || st.rolls || !t.session.module.Sorting() {
		return false
	}
	var order []access.Term
	for _, o := range wanted {
		term := access.Term{Desc: o.Desc}
		if o.Column >= t.keys {
			term.Column = t.column(o.Column)
			if _, known := sqlvalue.KindOf(term.Column.Codec); !known {
				return false
			}
		}
		order = append(order, term)
	}
	ordered := p.path.Ordered(order)
	if ordered != nil && st.ordering == bySorting {
		st.ordering = undecided
	}
	if ordered == nil || st.ordering != byIndexes {
		return false
	}
	p.path, p.order = ordered, order
	return true
}

// settleOrdering prepares a statement again if indexes can give its order.
func (s *Session) settleOrdering(st *statement, bound []driver.NamedValue) error {
	if st.ordering != undecided {
		return nil
	}
	text := explainPrefix.ReplaceAllString(st.edited(), "")
	sorting, sortingErr := s.queryPlan(text, bound)
	st.ordering = byIndexes
	walking, walkingErr := s.queryPlan(text, bound)
	if sortingErr != nil || walkingErr != nil || !slices.Equal(loopsOf(sorting), loopsOf(walking)) {
		st.ordering = notIndexes
		return nil
	}
	_ = st.close() // It has not run.
	return s.prepare(st)
}

var (
	explainPrefix = regexp.MustCompile(`(?i)^EXPLAIN\s+(QUERY\s+PLAN\b)?`)
	// orderWords match what using an index for its order may change in a line of a plan.
	orderWords = regexp.MustCompile(`^USE TEMP B-TREE FOR .*ORDER BY$|INDEX \d+:| ` + alongIndex + `.*`)
)

func loopsOf(lines []sqlplan.Line) (loops []string) {
	for _, line := range lines {
		if rest := orderWords.ReplaceAllString(line.Detail, ""); rest != "" {
			loops = append(loops, rest)
		}
	}
	return loops
}
