package sqlrun

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A stage takes a batch that has rows, and may change it. It returns false to stop the query.
type stage func(*batch) bool

// An emitter takes some rows of a query's result. It returns false to stop the query.
type emitter func(columns []*vector, from, to int) bool

// A query is a pipeline of stages.
type query struct {
	*sqlplan.Query
	*compiler
	start    *batch
	pipeline stage
	sink     stage
	varying  []*stored // the sources that must be gathered again for each run
	groups   *grouper

	outputs       []*node
	columns       []*vector
	limit, offset func() sqlvalue.Value
	sorter        *sorter

	emit       emitter
	skip, left int
	firstBatch int // how many rows a step gathers at first; few if a few may be enough
}

func (p *Program) query(plan *sqlplan.Query) *query {
	if q := p.queries[plan]; q != nil {
		return q
	}
	q := &query{Query: plan, compiler: p.newCompiler(), start: p.newBatch(plan.Lanes)}
	p.queries[plan] = q
	q.outputs, q.columns = q.all(plan.Outputs), make([]*vector, len(plan.Outputs))
	if plan.Limit != nil {
		q.limit = p.scalarOf(plan.Limit)
	}
	if plan.Offset != nil {
		q.offset = p.scalarOf(plan.Offset)
	}
	switch {
	case plan.Group != nil:
		q.groups = newGrouper(q)
		q.sink = q.groups.take
	case plan.OrderBy != nil:
		q.sorter = newSorter(q)
		q.sink = q.sorter.take
	default:
		q.sink = q.project
	}
	next := func(b *batch) bool { return q.sink(b) }
	for _, step := range slices.Backward(plan.Steps) {
		next = q.step(step, q.filter(step.Filters, next))
	}
	q.pipeline = q.filter(plan.Filters, next)
	return q
}

// pump passes all the rows of the loops to the sink.
func (q *query) pump(enough int) {
	q.poll()
	for _, s := range q.varying {
		s.fresh = false
	}
	q.firstBatch = min(enough, size-1) + 1
	q.start.width = 0
	q.start.reset(1)
	q.pipeline(q.start)
}

// run emits the rows, but no more than most.
func (q *query) run(most int, emit emitter) {
	q.emit = emit
	q.left = min(most, count(q.limit, math.MaxInt))
	if q.left == 0 {
		return
	}
	q.skip = count(q.offset, 0)
	enough := q.skip + min(q.left, math.MaxInt-q.skip)
	if q.sorter == nil {
		q.pump(enough)
		return
	}
	q.sorter.begin(enough)
	q.pump(math.MaxInt)
	q.sorter.finish()
}

// count returns a LIMIT or an OFFSET.
func count(value func() sqlvalue.Value, otherwise int) int {
	if value == nil {
		return otherwise
	}
	v := value()
	n, whole := v.Whole()
	if !whole || v.Kind == sqlvalue.Float && math.Abs(v.Float()) > sqlvalue.MaxExact {
		giveUp()
	} else if n < 0 {
		return otherwise
	}
	return int(min(n, math.MaxInt))
}

func (q *query) project(b *batch) bool {
	from := min(q.skip, b.n)
	to := from + min(q.left, b.n-from)
	if to-from < b.n {
		b.want(firstRows[to].Minus(firstRows[from]))
	}
	if from < to {
		evalAll(q.columns, q.outputs, b)
	}
	return q.give(q.columns, b.n)
}

// give emits those of n rows that come after the offset and within the limit.
func (q *query) give(columns []*vector, n int) bool {
	from := min(q.skip, n)
	to := from + min(q.left, n-from)
	q.skip -= from
	q.left -= to - from
	return (from == to || q.emit(columns, from, to)) && q.left > 0
}

// A sorter gathers the keys and the outputs of a query's rows. With a limit it keeps only the best.
type sorter struct {
	*query
	rows    table
	nodes   []*node
	vectors []*vector
	sorted  []*vector
	enough  int
	cut     bool           // rows have been dropped
	worst   sqlvalue.Value // the first key of the last that was then kept
}

func newSorter(q *query) *sorter {
	s := &sorter{query: q}
	for _, o := range q.OrderBy {
		s.nodes = append(s.nodes, q.node(o.Expr))
	}
	s.nodes = append(s.nodes, q.outputs...)
	s.vectors = make([]*vector, len(s.nodes))
	s.rows.width = len(s.nodes)
	for _, e := range q.Outputs {
		s.sorted = append(s.sorted, q.newVector(e.Kind))
	}
	q.releases = append(q.releases, s.rows.release)
	return s
}

func (s *sorter) begin(enough int) {
	s.rows.reset()
	s.enough, s.cut = enough, false
}

func (s *sorter) take(b *batch) bool {
	if s.cut {
		var better mask
		keys := s.nodes[0].eval(b)
		for i := range b.n {
			if sign := compareBy(&s.OrderBy[0], keys.value(i), s.worst); sign < 0 || sign == 0 && len(s.OrderBy) > 1 {
				better.Add(uint8(i))
			}
		}
		if !b.keep(better) {
			return true
		}
	}
	evalAll(s.vectors, s.nodes, b)
	s.rows.addRows(s.vectors, 0, b.n)
	if s.rows.len >= size && s.rows.len/2 >= s.enough {
		s.rows.sort(s.OrderBy, s.enough, s.poll)
		s.cut, s.worst = true, s.rows.row(s.enough - 1)[0]
	}
	return true
}

func (s *sorter) finish() {
	s.rows.sort(s.OrderBy, s.enough, s.poll)
	for from := 0; from < s.rows.len; from += size {
		s.poll()
		n := min(size, s.rows.len-from)
		for i := range n {
			for c, v := range s.rows.row(from + i)[len(s.OrderBy):] {
				s.sorted[c].set(i, v)
			}
		}
		if !s.give(s.sorted, n) {
			return
		}
	}
}
