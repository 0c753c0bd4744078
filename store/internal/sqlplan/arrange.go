package sqlplan

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
)

// An arranger nests the loops of a statement's queries as SQLite does.
type arranger struct {
	*planner
	*explanation // nil if the statement can have only one order
	seen         map[*Expr]bool
	arranged     map[*Query]bool
}

func (p *planner) arrange(q *Query, whole *text) {
	a := &arranger{planner: p, seen: map[*Expr]bool{}, arranged: map[*Query]bool{}}
	if !p.obvious(q) {
		var b strings.Builder
		whole.write(&b)
		lines, err := p.Explain(b.String())
		if err != nil {
			sqlparse.Decline(0, "a statement whose plan cannot be read")
		}
		a.explanation = explain(lines)
	}
	a.query(q)
}

// obvious reports whether a statement reads one live table in the order of its slots, whatever the plan. Asking costs as
// much as preparing it, which matters to one that runs once.
func (p *planner) obvious(q *Query) bool {
	if p.sources != len(q.sources) || p.sources > 1 || p.sources == 1 && (q.sources[0].Left || q.sources[0].Class > Entities) {
		return false
	}
	return !slices.ContainsFunc(q.where, func(e *Expr) bool { return e.Op == Or || e.Op == InList || e.Nested })
}

// query arranges a query and all that it uses.
func (a *arranger) query(q *Query) {
	if a.arranged[q] {
		return
	}
	a.arranged[q] = true
	q.checkAggregates()
	n := &nest{arranger: a, Query: q, loops: map[*Source]*loop{}, parent: -1}
	n.readLoops()
	if g := q.Group; g != nil {
		if n.parent >= 0 && len(g.Keys) > 0 && !a.sorts(n.parent, "GROUP BY") {
			g.Descending = nil
		}
		q.unordered = !g.showsOrder()
	}
	n.build()
	n.useOrder()
	for _, source := range q.sources {
		if source.Class == Derived {
			a.query(source.Query)
		}
	}
	a.subqueries(q.expressions())
}

func (q *Query) expressions() []*Expr {
	all := slices.Concat(q.where, q.Outputs, []*Expr{q.Limit, q.Offset})
	for _, o := range q.OrderBy {
		all = append(all, o.Expr)
	}
	for _, source := range q.sources {
		all = slices.Concat(all, source.on, source.Args)
	}
	if q.Group != nil {
		all = append(all, q.Group.columns...)
	}
	return all
}

// checkAggregates declines one that no group gives a value to. SQLite allows that where it never looks, as among the
// results of an EXISTS.
func (q *Query) checkAggregates() {
	for _, e := range q.expressions() {
		parts := []*Expr{e}
		if q.Group != nil && slices.Contains(q.Group.Aggregates, e) {
			parts = e.Args
		}
		if slices.ContainsFunc(parts, func(part *Expr) bool { return part != nil && part.aggregates }) {
			sqlparse.Decline(q.at, "an aggregate outside the results and HAVING")
		}
	}
}

func (a *arranger) subqueries(exprs []*Expr) {
	for _, e := range exprs {
		if e == nil || !e.Nested || a.seen[e] {
			continue
		}
		a.seen[e] = true
		a.subqueries(e.Args)
		if e.Query != nil {
			a.query(e.Query)
		}
	}
}

// A nest is the loops of one query while they are being made.
type nest struct {
	*arranger
	*Query
	loops   map[*Source]*loop
	parent  int     // of its lines in SQLite's plan, or -1
	bound   uint64  // the sources that have their step
	pending []*Expr // the conditions that have not
}

// readLoops puts the sources in SQLite's order.
func (n *nest) readLoops() {
	for _, source := range n.sources {
		if n.explanation == nil || source.alias == "" {
			continue
		}
		l := n.loopOf(source)
		if l == nil {
			n.checkLeftOut(source)
			continue
		}
		if n.parent >= 0 && l.parent != n.parent {
			sqlparse.Decline(source.at, "a subquery that SQLite runs apart from its query")
		} else if source.Class == Derived && source.Query.OrderBy != nil && source.Query.Limit == nil {
			sqlparse.Decline(source.at, "a subquery with ORDER BY and no LIMIT")
		}
		n.loops[source], n.parent = l, l.parent
		if source.Left && !l.left && len(l.ways) == 1 { // SQLite has seen that the WHERE refuses its NULLs.
			n.where = append(n.where, source.on...)
			source.Left = false
			source.on = nil
			source.prior = 0
		}
	}
	rank := func(source *Source) int {
		if l := n.loops[source]; l != nil {
			return l.rank
		}
		return math.MaxInt
	}
	slices.SortStableFunc(n.sources, func(a, b *Source) int { return cmp.Compare(rank(a), rank(b)) })
}

// checkLeftOut allows a subquery that SQLite has merged into a query that does nothing but read it in order.
func (n *nest) checkLeftOut(source *Source) {
	if source.Class != Derived || len(n.sources) > 1 || n.joinsRow || source.Left || n.OrderBy != nil || n.Group != nil {
		sqlparse.Decline(source.at, "a table that SQLite's plan does not show")
	}
}

func (n *nest) build() {
	n.pending = slices.Clone(n.where)
	n.Filters = n.ready()
	for _, source := range n.sources {
		if n.bound&source.bit == 0 {
			n.Steps = append(n.Steps, n.step(source))
		}
	}
}

// ready takes the conditions whose sources are bound. Those with subqueries come last, as in SQLite.
func (n *nest) ready() []*Expr {
	var plain, nested []*Expr
	n.pending = slices.DeleteFunc(n.pending, func(e *Expr) bool {
		if !n.knows(e) {
			return false
		}
		if e.Nested {
			nested = append(nested, e)
		} else {
			plain = append(plain, e)
		}
		return true
	})
	return append(plain, nested...)
}

func (n *nest) knows(e *Expr) bool { return e.uses&^n.bound == 0 }

func (n *nest) lane() int {
	n.Lanes++
	return n.Lanes - 1
}

func (n *nest) step(source *Source) *Step {
	unknown := func(e *Expr) bool { return !n.knows(e) }
	if source.prior&^n.bound != 0 || slices.ContainsFunc(source.Args, unknown) {
		sqlparse.Decline(source.at, "a join that SQLite has rearranged")
	}
	step := &Step{Source: source, On: slices.Clone(source.on)}
	source.Lane = n.lane()
	if source.Multiple() || source.Searches() {
		source.Extra = n.lane()
	}
	if source.Left {
		n.chooseWays(step, &step.On)
	} else {
		n.chooseWays(step, &n.pending)
	}
	n.bound |= source.bit
	if slices.ContainsFunc(step.On, unknown) {
		sqlparse.Decline(source.at, "an ON that uses a later table")
	} else if !source.Left && source.HasSlots() {
		n.absorb(step)
	}
	step.Filters = n.ready()
	step.Lanes = n.Lanes
	return step
}

// absorb gives a step the tables that are joined to it by handle. They have one row at most, so no order changes.
func (n *nest) absorb(step *Step) {
	shares := func(e *Expr) bool {
		return e.Op == Handle && (e.Source == step.Source || slices.Contains(step.With, e.Source))
	}
	joins := func(e *Expr) bool {
		s := e.Source
		return e.Op == Handle && n.bound&s.bit == 0 && s.Class <= Entities && !s.Left && !s.Multiple()
	}
	for i := 0; i < len(n.pending); i++ {
		e := n.pending[i]
		if e.Op != Equal || !shares(e.Args[0]) && !shares(e.Args[1]) {
			continue
		}
		if side := slices.IndexFunc(e.Args, joins); side >= 0 {
			other := e.Args[side].Source
			other.Lane = step.Source.Lane
			step.With = append(step.With, other)
			n.bound |= other.bit
		}
		if shares(e.Args[0]) && shares(e.Args[1]) {
			n.pending = slices.Delete(n.pending, i, i+1)
			i = -1
		}
	}
}

// useOrder lets a search or an index give the rows in the order that is asked for, so that a LIMIT stops them early.
func (n *nest) useOrder() {
	first := slices.IndexFunc(n.Steps, func(s *Step) bool { return !s.Single() })
	wanted := n.OrderBy
	extreme := n.Group != nil && len(n.Group.Keys) == 0 && len(n.Group.Aggregates) == 1 && n.Group.extremes() == 1
	if extreme {
		wanted = []Order{{Expr: n.Group.Aggregates[0].Args[0], Desc: n.Group.Aggregates[0].Name == "max"}}
	}
	if first < 0 || len(wanted) == 0 || n.Steps[first].Source.Left {
		return
	}
	if step := n.Steps[first]; searchGives(step, wanted) || (extreme || n.Limit != nil) && n.walkIndex(step, wanted) {
		n.OrderBy = nil
		if extreme {
			n.Group.FirstOnly = true
		}
	}
}

// searchGives reports whether the order is by distance, and then perhaps by handle.
func searchGives(step *Step, wanted []Order) bool {
	for i, o := range wanted {
		e := o.Expr
		own := e.Source == step.Source || slices.Contains(step.With, e.Source)
		if o.Desc || !own || i > 1 || e.Op != []Op{Distance, Handle}[i] {
			return false
		}
	}
	return true
}

// firstTrue returns the number of the first condition that holds.
func (p *planner) firstTrue(at int, conditions []*Expr) *Expr {
	var args []*Expr
	for i, condition := range conditions {
		args = append(args, condition, p.integer(i))
	}
	return p.cases(at, append(args, p.null())...)
}
