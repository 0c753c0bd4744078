package sqlrun

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A grouper folds a query's rows into a table with a row for each group. Keys, bare columns, min and max are kept in that
// row as they go, and sums beside it.
type grouper struct {
	*query
	folds   []fold
	keys    []*node
	vectors []*vector
	key     []sqlvalue.Value
	order   []sqlplan.Order

	rows    *table
	numbers keyIndex
	of      [size]int32 // the group of each row of the batch
}

// A fold makes one column of the groups, after the keys.
type fold struct {
	name   string // "" for a bare column
	column int
	arg    *node // nil for count(*)
	sums   []sum // by group
}

func newGrouper(q *query) *grouper {
	plan := q.Group
	g := &grouper{query: q, keys: q.all(plan.Keys), vectors: make([]*vector, len(plan.Keys)), key: make([]sqlvalue.Value, len(plan.Keys))}
	for _, e := range slices.Concat(plan.Aggregates, plan.Bare) { // A bare column may follow a min or max, so it comes later.
		f := fold{name: e.Name, column: slices.Index(plan.Columns(), e)}
		if e.Op != sqlplan.Aggregate {
			f.arg = q.node(e)
		} else if len(e.Args) > 0 {
			f.arg = q.node(e.Args[0])
		}
		g.folds = append(g.folds, f)
	}
	for _, desc := range plan.Descending {
		g.order = append(g.order, sqlplan.Order{Desc: desc, NullsFirst: !desc})
	}
	q.releases = append(q.releases, g.release)
	return g
}

func (g *grouper) release() {
	g.numbers.release()
	clear(g.key)
	for i := range g.folds {
		g.folds[i].sums = emptied(g.folds[i].sums)
	}
}

// gather fills an empty table with the groups.
func (g *grouper) gather(rows *table) {
	g.rows = rows
	g.numbers.reset()
	for i := range g.folds {
		g.folds[i].sums = g.folds[i].sums[:0]
	}
	enough := math.MaxInt
	if g.Group.FirstOnly {
		enough = 1
	}
	g.pump(enough)
	if len(g.keys) == 0 && rows.len == 0 {
		g.open()
	}
	for _, f := range g.folds {
		for group := range f.sums {
			rows.row(group)[f.column] = f.sums[group].result(f.name)
		}
	}
	if len(g.order) > 0 {
		rows.sort(g.order, math.MaxInt, g.poll)
	}
}

// open adds a group with the key in hand.
func (g *grouper) open() {
	g.rows.values = append(g.rows.values, g.key...)
	g.rows.len++
	for i := range g.folds {
		g.rows.values = append(g.rows.values, sqlvalue.Value{})
		if f := &g.folds[i]; f.name != "" && f.name != "min" && f.name != "max" {
			f.sums = append(f.sums, sum{})
		}
	}
}

func (g *grouper) take(b *batch) bool {
	if g.Group.FirstOnly {
		b.keep(firstRows[1])
	}
	leading := g.assign(b) // the rows that give the bare columns
	for i := range g.folds {
		switch f := &g.folds[i]; f.name {
		case "":
			g.setBare(f, b, leading)
		case "min", "max":
			leading = g.improve(f, b)
		default:
			g.add(f, b)
		}
	}
	return !g.Group.FirstOnly
}

// assign finds the group of each row, and returns the rows that open one.
func (g *grouper) assign(b *batch) (opening mask) {
	if len(g.keys) == 0 {
		if g.rows.len == 0 {
			g.open()
			opening.Add(0)
		}
		return opening
	}
	evalAll(g.vectors, g.keys, b)
	for i := range b.n {
		for k, v := range g.vectors {
			g.key[k] = v.value(i)
		}
		group := g.numbers.number(g.key...)
		g.of[i] = int32(group)
		if group == g.rows.len {
			g.open()
			opening.Add(uint8(i))
		} else if !slices.Equal(g.key, g.rows.row(group)[:len(g.key)]) {
			giveUp() // It has 1 and 1.0, or 0.0 and -0.0, and which of them SQLite shows is hard to tell.
		}
	}
	return opening
}

func (g *grouper) setBare(f *fold, b *batch, rows mask) {
	if rows.Empty() {
		return
	}
	v := f.arg.eval(b)
	for i := range rows.All() {
		g.rows.row(int(g.of[i]))[f.column] = v.value(int(i))
	}
}

// improve keeps the least or greatest value, and returns the rows that were the best so far.
func (g *grouper) improve(f *fold, b *batch) (leading mask) {
	v, better := f.arg.eval(b), -1
	if f.name == "max" {
		better = 1
	}
	for i := range b.n {
		value, best := v.value(i), &g.rows.row(int(g.of[i]))[f.column]
		if best.Kind == sqlvalue.Null || value.Kind != sqlvalue.Null && sqlvalue.Compare(value, *best) == better {
			*best = value
			leading.Add(uint8(i))
		}
	}
	return leading
}

func (g *grouper) add(f *fold, b *batch) {
	rows := firstRows[b.n]
	var v *vector
	if f.arg != nil {
		v = f.arg.eval(b)
		rows = rows.Minus(v.nulls(b.n))
	}
	if f.name == "count" && len(g.keys) == 0 {
		f.sums[0].count += int64(rows.Count())
		return
	}
	for i := range rows.All() {
		s := &f.sums[g.of[i]]
		s.count++
		switch {
		case f.name == "count":
		case !isReal(v.kind):
			s.addInt(v.words[i])
		case v.whole.Has(i):
			s.addInt(int64(v.floats()[i]))
		default:
			s.addFloat(v.floats()[i])
		}
	}
}

// A sum is exact while it has met integers alone. From then on it is compensated, by Kahan, Babuška and Neumaier's
// method, in the same steps as SQLite's.
type sum struct {
	count, exact int64
	approximate  bool
	value, error float64
}

func (s *sum) addInt(n int64) {
	if s.approximate {
		s.addFloat(small(n))
		return
	}
	total := s.exact + n
	if (total^s.exact)&(total^n) < 0 {
		giveUp()
	}
	s.exact = total
}

// small returns an integer as a float, and gives up on one that SQLite would add in two parts.
func small(n int64) float64 {
	if n <= -1<<52 || n >= 1<<52 {
		giveUp()
	}
	return float64(n)
}

func (s *sum) addFloat(f float64) {
	if !s.approximate {
		s.approximate, s.value = true, small(s.exact)
	}
	total := s.value + f
	if math.Abs(s.value) > math.Abs(f) {
		s.error += s.value - total + f
	} else {
		s.error += f - total + s.value
	}
	s.value = total
}

func (s *sum) result(function string) sqlvalue.Value {
	total := s.value
	if !s.approximate {
		total = float64(s.exact)
	} else if math.Abs(s.error) <= math.MaxFloat64 {
		total += s.error
	}
	switch {
	case function == "count":
		return sqlvalue.OfInt(s.count)
	case function == "total":
		return sqlvalue.OfFloat(total)
	case s.count == 0:
		return sqlvalue.Value{}
	case function == "avg":
		return sqlvalue.OfFloat(total / float64(s.count))
	case s.approximate:
		return sqlvalue.OfFloat(total)
	}
	return sqlvalue.OfInt(s.exact)
}
