package sqlrun

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A subquery runs for one row of a batch at a time. It keeps its result for as long as it is given the same arguments,
// so one without any runs once.
type subquery struct {
	*Program
	expr   *sqlplan.Expr
	query  *query
	args   []*node
	values []*vector
	take   emitter

	ran    uint64 // the run to which the result belongs
	given  []sqlvalue.Value
	result sqlvalue.Value // of Scalar and Exists
	set    valueSet       // of InQuery
}

func (c *compiler) newSubquery(e *sqlplan.Expr) *subquery {
	captured := len(e.Captures)
	s := &subquery{
		Program: c.Program, expr: e, query: c.query(e.Query), args: c.all(e.Args[:captured]),
		values: make([]*vector, captured), given: make([]sqlvalue.Value, captured),
	}
	s.take = s.takeRows
	c.releases = append(c.releases, s.release)
	return s
}

func (s *subquery) release() {
	clear(s.given)
	s.result = sqlvalue.Value{}
	s.set.release()
}

func (s *subquery) prepare(b *batch) { evalAll(s.values, s.args, b) }

// runFor brings the result up to date for a row of the prepared batch.
func (s *subquery) runFor(row int) {
	same := s.ran == s.runs
	for i, v := range s.values {
		value := v.value(row)
		same = same && value == s.given[i]
		s.given[i], s.variables[s.expr.Captures[i]] = value, value
	}
	if same {
		return
	}
	s.ran = s.runs
	s.unit.reset(1) // The variables have changed.
	most := 1
	switch s.expr.Op {
	case sqlplan.Scalar:
		s.result = sqlvalue.Value{}
	case sqlplan.Exists:
		s.result = sqlvalue.OfInt(0)
	default:
		s.set.reset()
		most = math.MaxInt
	}
	s.query.run(most, s.take)
}

func (s *subquery) takeRows(columns []*vector, from, to int) bool {
	switch s.expr.Op {
	case sqlplan.Scalar:
		s.result = columns[0].value(from)
	case sqlplan.Exists:
		s.result = sqlvalue.OfInt(1)
	default:
		for i := from; i < to; i++ {
			s.set.add(columns[0].value(i))
		}
	}
	return true
}

func (c *compiler) subquery(e *sqlplan.Expr) formula {
	s, out := c.newSubquery(e), c.newVector(e.Kind)
	if e.Op != sqlplan.InQuery {
		return func(b *batch) *vector {
			s.prepare(b)
			for i := range b.wanted.All() {
				s.runFor(int(i))
				out.set(int(i), s.result)
			}
			return out
		}
	}
	tested := c.node(e.Tested())
	return func(b *batch) *vector {
		s.prepare(b)
		v := tested.eval(b)
		for i := range b.wanted.All() {
			s.runFor(int(i))
			out.set(int(i), s.set.has(v.value(int(i))))
		}
		return out
	}
}

// A valueSet is the right side of an IN.
type valueSet struct {
	values  []sqlvalue.Value // without NULL
	hasNull bool
	sorted  bool
	index   keyIndex // empty until it is searched
}

func (s *valueSet) reset() {
	s.values = s.values[:0]
	s.hasNull, s.sorted = false, false
	s.index.reset()
}

func (s *valueSet) release() {
	s.values = emptied(s.values)
	s.index.release()
}

func (s *valueSet) add(v sqlvalue.Value) {
	if v.Kind == sqlvalue.Null {
		s.hasNull = true
	} else {
		s.values = append(s.values, v)
	}
}

// ascending returns the distinct values in the order in which SQLite would look them up.
func (s *valueSet) ascending() []sqlvalue.Value {
	if !s.sorted {
		slices.SortFunc(s.values, sqlvalue.Compare)
		s.values = slices.CompactFunc(s.values, func(a, b sqlvalue.Value) bool { return sqlvalue.Compare(a, b) == 0 })
		s.sorted = true
	}
	return s.values
}

func (s *valueSet) has(v sqlvalue.Value) sqlvalue.Value {
	if s.index.len() == 0 {
		for _, member := range s.values {
			s.index.number(member)
		}
	}
	switch {
	case len(s.values) == 0 && !s.hasNull:
	case v.Kind == sqlvalue.Null:
		return v
	case s.index.find(v) >= 0:
		return sqlvalue.OfInt(1)
	case s.hasNull:
		return sqlvalue.Value{}
	}
	return sqlvalue.OfInt(0)
}
