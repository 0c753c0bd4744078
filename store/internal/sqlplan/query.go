package sqlplan

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// query resolves a SELECT, and returns it with the names of its columns. Under EXISTS a * stands for nothing.
func (p *planner) query(env environment, written *sqlparse.Query, exists bool) (*Query, []string) {
	crossings := p.crossings
	s := &scope{environment: env.with(written.With)}
	q := &Query{at: env.text.place(written.Text.From)}
	s.aliases = unresolvedAliases(written.Results)
	p.from(s, q, written.From)
	s.aliases = nil
	s.computed = 0
	names := p.results(s, q, written.Results, exists)
	having := p.conditions(s, written.Having)
	showsComputed := s.computed > 0
	q.where = append(q.where, p.conditions(s, written.Where)...)
	var keys []*Expr
	for _, key := range written.GroupBy {
		keys = append(keys, p.term(s, q, key))
	}
	for _, o := range written.OrderBy {
		q.OrderBy = append(q.OrderBy, Order{p.orderTerm(s, q, o.Expr), o.Desc, o.NullsFirst})
		q.reverses = q.reverses || o.Desc
		q.sorted = true
	}
	q.Limit = p.count(s, written.Limit)
	q.Offset = p.count(s, written.Offset)
	q.Correlated = p.crossings != crossings
	if keys != nil || having != nil || slices.ContainsFunc(q.Outputs, func(e *Expr) bool { return e.aggregates }) {
		if keys == nil && showsComputed { // Over no rows it is NULL, unless SQLite happens to merge the subquery too.
			sqlparse.Decline(q.at, "an expression of a subquery beside an aggregate, without GROUP BY")
		}
		q = p.group(q, keys, having)
	}
	if exists {
		q.Outputs, q.OrderBy = nil, nil
	}
	return q, names
}

// unresolvedAliases stand for those of the results while the FROM is read, where they hide the columns of outer queries.
func unresolvedAliases(results []sqlparse.Result) (aliases []column) {
	for _, r := range results {
		if r.Alias.Given() {
			aliases = append(aliases, column{name: r.Alias.Text, what: "the name of a result in FROM"})
		}
	}
	return aliases
}

func (p *planner) results(s *scope, q *Query, results []sqlparse.Result, exists bool) (names []string) {
	var aliases []column
	for _, r := range results {
		if r.Expr == nil {
			names = p.star(s, q, r, names, exists)
			continue
		}
		e := p.resolve(s, r.Expr)
		name := ""
		if r.Alias.Given() {
			name = r.Alias.Text
			aliases = append(aliases, column{name: name, expr: e})
		} else if r.Expr.Form == sqlparse.Column {
			name = r.Expr.Text
		}
		q.Outputs = append(q.Outputs, e)
		names = append(names, name)
	}
	s.aliases = aliases
	return names
}

// star adds the columns that a * stands for.
func (p *planner) star(s *scope, q *Query, r sqlparse.Result, names []string, exists bool) []string {
	for _, from := range s.relations {
		if r.Table.Given() && !sameName(from.name, r.Table.Text) {
			continue
		}
		s.text.requalify(r.Table, from.alias)
		for _, c := range from.columns {
			if c.merged && !r.Table.Given() {
				continue
			}
			if exists && c.expr == nil {
				c.expr = p.null()
			}
			q.Outputs = append(q.Outputs, s.take(&c, r.At))
			names = append(names, c.name)
			s.starred = append(s.starred, c)
		}
	}
	return names
}

// term resolves a term of GROUP BY or ORDER BY, where an integer is the number of a result.
func (p *planner) term(s *scope, q *Query, written *sqlparse.Expr) *Expr {
	e := p.resolve(s, written)
	signed := written
	for signed.Form == sqlparse.Operator && len(signed.Args) == 1 && (signed.Text == "+" || signed.Text == "-") {
		signed = signed.Args[0]
	}
	folded := signed.Form == sqlparse.Operator && e.Uniform() && !e.aggregates // SQLite's parser makes 1 of 5 NOT NULL.
	if signed.Form != sqlparse.Number && !folded || e.Kind != sqlvalue.Int {
		return e
	}
	if n := e.Value.Int(); !folded && e.Op == Constant && n >= 1 && n <= int64(len(q.Outputs)) {
		return q.Outputs[n-1]
	}
	sqlparse.Decline(written.At, "a constant to sort or group by")
	return nil
}

// orderTerm looks at the names of the results before those of the tables.
func (p *planner) orderTerm(s *scope, q *Query, written *sqlparse.Expr) *Expr {
	if written.Form != sqlparse.Column || written.Table.Given() {
		return p.term(s, q, written)
	}
	aliased, starred := findColumn(s.aliases, written.Text), findColumn(s.starred, written.Text)
	switch {
	case aliased != nil && starred != nil && aliased.expr != starred.expr:
		sqlparse.Decline(written.At, "a name that two results have")
	case aliased != nil:
		return aliased.expr
	case starred != nil:
		return starred.expr
	}
	return p.term(s, q, written)
}

// count resolves a LIMIT or an OFFSET, which can name no column.
func (p *planner) count(s *scope, written *sqlparse.Expr) *Expr {
	if written == nil {
		return nil
	}
	e := p.resolve(&scope{environment: environment{text: s.text, ctes: s.ctes}}, written)
	numeric(written.At, e)
	if e.Op == Variable {
		p.limits = append(p.limits, e.Index)
	}
	return e
}

// group splits a query with aggregates in two: one that makes the groups, and the one that is returned, which reads them.
func (p *planner) group(rows *Query, keys, having []*Expr) *Query {
	groups := &Query{at: rows.at, Limit: rows.Limit, Offset: rows.Offset, Correlated: rows.Correlated}
	g := &Grouping{Keys: keys, Descending: make([]bool, len(keys)), columns: slices.Clone(keys)}
	l := lifter{p, g, p.source(groups, &Source{Class: Derived, Query: rows}, rows.at), map[*Expr]*Expr{}}
	for _, e := range rows.Outputs {
		groups.Outputs = append(groups.Outputs, l.lift(e))
	}
	for _, e := range having {
		groups.where = append(groups.where, l.lift(e))
	}
	for i, o := range rows.OrderBy {
		groups.OrderBy = append(groups.OrderBy, Order{l.lift(o.Expr), o.Desc, o.NullsFirst})
		if len(keys) == len(rows.OrderBy) {
			g.Descending[i] = o.Desc // SQLite hopes to save a sort this way, and it shows in ties.
		}
	}
	if keys == nil {
		groups.OrderBy = nil
	}
	if len(g.Bare) > 0 && g.extremes() > 1 {
		sqlparse.Decline(rows.at, "a column outside GROUP BY beside several of min and max")
	}
	rows.Group = g
	rows.Outputs = nil
	rows.OrderBy = nil
	rows.Limit, rows.Offset = nil, nil
	return groups
}

// groups returns the query that makes the groups which q reads, or nil.
func (q *Query) groups() *Query {
	if len(q.sources) == 1 && q.sources[0].Class == Derived && q.sources[0].Query.Group != nil {
		return q.sources[0].Query
	}
	return nil
}

// Columns returns the keys, aggregates and bare columns, in the order that a group's row has them. The keys are first.
func (g *Grouping) Columns() []*Expr { return g.columns }

func (g *Grouping) extremes() (n int) {
	for _, e := range g.Aggregates {
		if e.Name == "min" || e.Name == "max" {
			n++
		}
	}
	return n
}

// showsOrder reports whether the order of the rows can change a group's values.
func (g *Grouping) showsOrder() bool {
	return len(g.Bare) > 0 || g.Descending == nil || slices.ContainsFunc(g.Aggregates, func(e *Expr) bool {
		return e.Name != "count" && e.Args[0].Kind != sqlvalue.Text && (e.Args[0].Kind != sqlvalue.Int || e.Name != "min" && e.Name != "max")
	})
}

// A lifter rewrites expressions of rows as expressions of groups.
type lifter struct {
	*planner
	*Grouping
	source *Source
	lifted map[*Expr]*Expr
}

func (l *lifter) lift(e *Expr) *Expr {
	if l.lifted[e] == nil {
		l.lifted[e] = l.rewrite(e)
	}
	return l.lifted[e]
}

func (l *lifter) rewrite(e *Expr) *Expr {
	switch {
	case e.uses == 0 && !e.aggregates:
		return e
	case slices.Contains(l.Keys, e):
	case e.Op == Aggregate:
		l.Aggregates = append(l.Aggregates, e)
		l.columns = append(l.columns, e)
	case e.Source != nil:
		l.Bare = append(l.Bare, e)
		l.columns = append(l.columns, e)
	default:
		args := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = l.lift(arg)
		}
		lifted := l.make(e.node, args...)
		lifted.Captures = e.Captures
		return lifted
	}
	return l.make(node{Op: Cell, Kind: e.Kind, Source: l.source, Index: slices.Index(l.columns, e)})
}
