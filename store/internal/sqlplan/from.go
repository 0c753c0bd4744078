package sqlplan

import (
	"errors"
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A cte is a named query that is in scope, at the head of a list of those that it may hide.
type cte struct {
	*sqlparse.CTE
	next   *cte
	home   environment // where it is defined
	used   bool
	simple bool // it has been merged into a query
}

func (env environment) with(defs []*sqlparse.CTE) environment {
	for _, def := range defs {
		env.ctes = &cte{CTE: def, next: env.ctes}
	}
	for c, left := env.ctes, len(defs); left > 0; c, left = c.next, left-1 {
		c.home = env
	}
	return env
}

func (env environment) cte(t *sqlparse.Table) *cte {
	for c := env.ctes; c != nil && !t.InMain; c = c.next {
		if sameName(c.Name.Text, t.Name.Text) {
			return c
		}
	}
	return nil
}

// from adds the tables of a FROM clause to a query and to its scope.
func (p *planner) from(s *scope, q *Query, tables []*sqlparse.Table) {
	lefts := make([]*Source, len(tables)) // those that take their table's conditions
	for i, t := range tables {
		prior := q.bits()
		r := p.relation(s, q, t)
		if t.Left {
			lefts[i] = q.sources[len(q.sources)-1]
			lefts[i].Left, lefts[i].prior = true, prior
		}
		q.require(lefts[i], p.using(s, t, r)...)
		s.relations = append(s.relations, r)
	}
	for i, t := range tables {
		if t.On != nil {
			q.require(lefts[i], p.conditions(s, t.On)...)
		}
	}
	for _, source := range q.sources {
		p.searchArguments(s, source)
	}
}

func (q *Query) bits() (all uint64) {
	for _, source := range q.sources {
		all |= source.bit
	}
	return all
}

// require adds conditions to those of a left join, or else to the query's.
func (q *Query) require(left *Source, conditions ...*Expr) {
	if left != nil {
		left.on = append(left.on, conditions...)
	} else {
		q.where = append(q.where, conditions...)
	}
}

func (p *planner) conditions(s *scope, e *sqlparse.Expr) []*Expr {
	if e == nil {
		return nil
	}
	return terms(p.truth(e.At, p.resolve(s, e)), And)
}

// using returns the equalities of a USING or NATURAL join.
func (p *planner) using(s *scope, t *sqlparse.Table, right *relation) (conditions []*Expr) {
	for i := range right.columns {
		c := &right.columns[i]
		if t.Natural && c.name == "" {
			sqlparse.Decline(t.From, "a NATURAL JOIN with a column that has no name of its own")
		}
		if !t.Natural && !slices.ContainsFunc(t.Using, func(n sqlparse.Name) bool { return sameName(n.Text, c.name) }) {
			continue
		}
		for _, r := range s.relations {
			if left := findColumn(r.columns, c.name); left != nil {
				c.merged = true
				conditions = append(conditions, p.compare(t.From, Equal, left.use(t.From), c.use(t.From)))
				break
			}
		}
	}
	return conditions
}

func (p *planner) searchArguments(s *scope, source *Source) {
	t := p.searches[source]
	if t == nil {
		return
	}
	delete(p.searches, source)
	source.Args = p.resolveAll(s, t.Args)
	numeric(t.From, source.Args...)
	if len(source.Args) < 2 || len(source.Args) < 3 && source.Class == Near {
		sqlparse.Decline(t.From, "a search without its arguments")
	}
}

func (p *planner) source(q *Query, source *Source, at int) *Source {
	if p.sources == 64 {
		sqlparse.Decline(at, "more than 64 tables")
	}
	source.bit, source.at = 1<<p.sources, at
	p.sources++
	q.sources = append(q.sources, source)
	return source
}

func (p *planner) relation(s *scope, q *Query, t *sqlparse.Table) *relation {
	r := &relation{name: t.Name.Text, alias: p.alias(s.text, t)}
	if t.Alias.Given() {
		r.name = t.Alias.Text
	}
	use := use{scope: s, query: q, table: t, relation: r}
	if t.Query != nil {
		p.derive(use, s.environment, &sqlparse.CTE{Query: t.Query})
	} else if c := s.cte(t); c != nil {
		p.useCTE(use, c)
	} else if definition := p.View(t.Name.Text); definition != "" {
		p.useView(use, definition)
	} else {
		p.useTable(use)
	}
	return r
}

// A use is an item of a FROM clause that is being added to a query.
type use struct {
	*scope
	query    *Query
	table    *sqlparse.Table
	relation *relation
}

func (p *planner) add(u use, source *Source) *Source {
	source.alias = u.relation.alias
	return p.source(u.query, source, u.text.place(u.table.From))
}

func (p *planner) useCTE(u use, c *cte) {
	inside := c.home
	inside.outer = u.outer
	if c.used && c.simple {
		inside.text = newText(c.home.text.sql, c.Query.Text, c.home.text.usedAt)
		u.text.writeOut(u.table, u.relation.alias, c.CTE, inside.text)
	}
	c.used = true
	c.simple = p.derive(u, inside, c.CTE) || c.simple
}

func (p *planner) useView(u use, definition string) {
	at := u.text.place(u.table.From)
	view, err := sqlparse.ParseView(definition)
	if err == nil {
		err = p.expandView(u, newText(definition, view.Query.Text, at), view)
	}
	if declined, ok := errors.AsType[*sqlparse.Declined](err); ok {
		sqlparse.Decline(at, declined.Construct+" in the view "+u.table.Name.Text)
	}
}

func (p *planner) expandView(u use, inside *text, view *sqlparse.CTE) (err error) {
	defer sqlparse.Catch(&err)
	u.text.writeOut(u.table, u.relation.alias, view, inside)
	p.derive(u, environment{text: inside}, view)
	return nil
}

// derive adds a subquery, and reports whether it could be merged into the query.
func (p *planner) derive(u use, inside environment, def *sqlparse.CTE) (merged bool) {
	sub, names := p.query(inside, def.Query, false)
	for i, name := range def.Columns {
		names[i] = name.Text
	}
	forgetMadeUpNames(names)
	outputs := sub.Outputs
	merged = !def.Materialized && sub.mergeable(u.table.Left)
	switch {
	case !merged:
		outputs = p.cells(p.add(u, &Source{Class: Derived, Query: sub, names: names}), sub.Outputs)
	case u.table.Left:
		outputs = p.mergeLeft(u.query, sub)
	default:
		u.query.sources = append(u.query.sources, sub.sources...)
		u.query.where = append(u.query.where, sub.where...)
		u.query.joinsRow = u.query.joinsRow || sub.joinsRow || len(sub.sources) == 0
	}
	for i, name := range names {
		u.relation.columns = append(u.relation.columns, column{name: name, expr: outputs[i], computed: outputs[i].Source == nil})
	}
	return merged
}

// forgetMadeUpNames blanks the names of a subquery's columns that SQLite replaces with its own: true, false, and any that
// an earlier column has.
func forgetMadeUpNames(names []string) {
	for i, name := range names {
		same := func(other string) bool { return sameName(name, other) }
		if same("true") || same("false") || slices.ContainsFunc(names[:i], same) {
			names[i] = ""
		}
	}
}

func (p *planner) cells(source *Source, columns []*Expr) (cells []*Expr) {
	for i, c := range columns {
		cells = append(cells, p.make(node{Op: Cell, Kind: c.Kind, Source: source, Index: i}))
	}
	return cells
}

func (q *Query) mergeable(left bool) bool {
	if q.Limit != nil || q.OrderBy != nil || q.groups() != nil {
		return false
	}
	return !left || len(q.sources) == 1 && !q.sources[0].Left && (q.sources[0].Class == Component || q.sources[0].Class == Entities)
}

// mergeLeft makes a subquery of one table the right side of a left join, and returns its outputs.
func (p *planner) mergeLeft(q, sub *Query) (outputs []*Expr) {
	source := sub.sources[0]
	source.on = sub.where
	q.sources = append(q.sources, source)
	absent := p.predicate(IsNull, p.read(Slot, source))
	for _, e := range sub.Outputs {
		if e.Source != source {
			e = p.cases(source.at, absent, p.null(), e)
		}
		outputs = append(outputs, e)
	}
	return outputs
}

// read returns a column that is no field.
func (p *planner) read(op Op, source *Source) *Expr {
	n := node{Op: op, Kind: sqlvalue.Int, Source: source}
	switch op {
	case Template:
		n.Kind = sqlvalue.Text
	case Distance:
		n.Kind = sqlvalue.Float
	}
	return p.make(n)
}
