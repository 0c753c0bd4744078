package sqlplan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A scope is the names that the expressions of one query can use.
type scope struct {
	environment
	relations []*relation
	target    *relation // of an UPDATE, while its FROM is read
	aliases   []column  // of the results
	starred   []column  // the results that a * stands for
	computed  int       // how often a computed column has been used outside an aggregate
}

// An environment is what surrounds a query.
type environment struct {
	text  *text
	ctes  *cte
	outer *boundary
}

// A boundary lies between a subquery and the query around it. What the subquery uses from outside becomes a variable.
type boundary struct {
	scope    *scope
	args     []*Expr
	captures []int
}

// A relation is an item of a FROM clause, as names see it.
type relation struct {
	name, alias string // as written, and in SQLite's plan
	columns     []column
}

type column struct {
	name   string
	expr   *Expr  // nil if it cannot be compiled
	what   string // it then is
	merged bool   // into an earlier one, by USING

	computed bool // it is an expression of a subquery that was merged into the query
}

// sameName folds ASCII case alone, as SQLite does.
func sameName(a, b string) bool {
	lower := func(c byte) byte {
		if 'A' <= c && c <= 'Z' {
			return c + 'a' - 'A'
		}
		return c
	}
	for i := 0; len(a) == len(b) && i < len(a); i++ {
		if lower(a[i]) != lower(b[i]) {
			return false
		}
	}
	return len(a) == len(b)
}

func findColumn(columns []column, name string) *column {
	if i := slices.IndexFunc(columns, func(c column) bool { return sameName(c.name, name) }); i >= 0 {
		return &columns[i]
	}
	return nil
}

func (c *column) use(at int) *Expr {
	if c.expr == nil {
		sqlparse.Decline(at, c.what)
	}
	return c.expr
}

// take returns one of the scope's columns for an expression to use.
func (s *scope) take(c *column, at int) *Expr {
	if c.computed {
		s.computed++
	}
	return c.use(at)
}

// find looks for a column in the scope itself.
func (s *scope) find(e *sqlparse.Expr, in *text) *Expr {
	unnamed := false
	for _, r := range append(slices.Clip(s.relations), s.target) {
		if r == nil || e.Table.Given() && !sameName(r.name, e.Table.Text) {
			continue
		}
		if c := findColumn(r.columns, e.Text); c != nil {
			in.requalify(e.Table, r.alias)
			return s.take(c, e.At)
		}
		unnamed = unnamed || findColumn(r.columns, "") != nil
	}
	if unnamed && mayBeMadeUp(e) {
		sqlparse.Decline(e.At, "a name that SQLite may have made up for a column of a subquery")
	}
	if sameName(e.Text, "rowid") || sameName(e.Text, "oid") || sameName(e.Text, "_rowid_") {
		sqlparse.Decline(e.At, "a rowid")
	}
	if c := findColumn(s.aliases, e.Text); c != nil && !e.Table.Given() {
		return c.use(e.At)
	}
	return nil
}

// mayBeMadeUp reports whether a name can be the text of an expression, or one like column1 or hp:1.
func mayBeMadeUp(column *sqlparse.Expr) bool {
	return column.Quoted || strings.HasPrefix(strings.ToLower(column.Text), "column")
}

// hasAlias reports whether an expression is a name that a result has, in the scope or around it.
func (s *scope) hasAlias(e *sqlparse.Expr) bool {
	if e.Form != sqlparse.Column || e.Table.Given() {
		return false
	}
	return findColumn(s.aliases, e.Text) != nil || s.outer != nil && s.outer.scope.hasAlias(e)
}

// column resolves a name that is written in a text, or returns nil.
func (p *planner) column(s *scope, e *sqlparse.Expr, in *text) *Expr {
	if found := s.find(e, in); found != nil || s.outer == nil {
		return found
	}
	outside := p.column(s.outer.scope, e, in)
	if outside == nil {
		return nil
	}
	p.crossings++
	i := slices.Index(s.outer.args, outside)
	if i < 0 {
		i = len(s.outer.args)
		s.outer.args = append(s.outer.args, outside)
		s.outer.captures = append(s.outer.captures, p.variables)
		p.variables++
	}
	return p.make(node{Op: Variable, Kind: outside.Kind, Index: s.outer.captures[i]})
}

// truthValue reports whether an expression is the word TRUE or FALSE, and no column, and which of them.
func (p *planner) truthValue(s *scope, e *sqlparse.Expr) (value, is bool) {
	value = sameName(e.Text, "true")
	spelled := e.Form == sqlparse.Column && !e.Quoted && !e.Table.Given() && (value || sameName(e.Text, "false"))
	return value, spelled && p.column(s, e, s.text) == nil
}

func (p *planner) resolveAll(s *scope, list []*sqlparse.Expr) []*Expr {
	exprs := make([]*Expr, len(list))
	for i, e := range list {
		exprs[i] = p.resolve(s, e)
	}
	return exprs
}

func (p *planner) resolve(s *scope, e *sqlparse.Expr) *Expr {
	p.spend(e.At)
	resolved := p.resolveForm(s, e)
	// What is always NULL becomes a constant, and would no longer show which query is an aggregate.
	if resolved.Kind == sqlvalue.Null && (resolved.aggregates || resolved.captured) {
		sqlparse.Decline(e.At, "an aggregate, or a column of an outer query, that is always NULL")
	}
	return resolved
}

func (p *planner) resolveForm(s *scope, e *sqlparse.Expr) *Expr {
	switch e.Form {
	case sqlparse.Number:
		return p.number(e.At, e.Text)
	case sqlparse.String:
		return p.constant(sqlvalue.OfText(e.Text))
	case sqlparse.Null:
		return p.null()
	case sqlparse.Parameter:
		s.text.replace(sqlparse.Span{From: e.At, To: e.At + len(e.Text)}, "?"+strconv.Itoa(e.Index+1))
		return p.make(node{Op: Variable, Kind: p.parameters[e.Index], Index: e.Index})
	case sqlparse.Column:
		return p.resolveColumn(s, e)
	case sqlparse.Operator:
		return p.resolveOperator(s, e)
	case sqlparse.Call:
		return p.resolveCall(s, e)
	case sqlparse.Cast:
		return p.cast(e.At, p.resolve(s, e.Args[0]), e.Text)
	case sqlparse.Case:
		return p.cases(e.At, p.resolveAll(s, e.Args)...)
	case sqlparse.InList:
		return p.compare(e.At, InList, p.resolveAll(s, e.Args)...)
	case sqlparse.Row:
		sqlparse.Decline(e.At, "a row value outside SET")
	}
	return p.subquery(s, e)
}

func (p *planner) resolveCall(s *scope, e *sqlparse.Expr) *Expr {
	computed := s.computed
	call := p.call(e.At, e.Text, p.resolveAll(s, e.Args))
	if call.Op == Aggregate && call.Name == e.Text {
		s.computed = computed
	}
	return call
}

func (p *planner) resolveColumn(s *scope, e *sqlparse.Expr) *Expr {
	if found := p.column(s, e, s.text); found != nil {
		return found
	}
	value, is := p.truthValue(s, e)
	if !is {
		sqlparse.Decline(e.At, "the column "+e.Text)
	}
	return p.constant(sqlvalue.Of(value))
}

func (p *planner) resolveOperator(s *scope, e *sqlparse.Expr) *Expr {
	if literal := withoutPlus(e.Args[0]); e.Text == "-" && len(e.Args) == 1 && literal.Form == sqlparse.Number {
		return p.number(e.At, "-"+literal.Text)
	}
	if e.Text != "IS" {
		return p.operator(e.At, e.Text, p.resolveAll(s, e.Args))
	}
	if s.hasAlias(e.Args[1]) { // If that result is the word TRUE or FALSE, this is a test of truth.
		sqlparse.Decline(e.At, "IS before the name of a result")
	}
	value, is := p.truthValue(s, e.Args[1])
	if !is {
		return p.operator(e.At, e.Text, p.resolveAll(s, e.Args))
	}
	holds := p.resolve(s, e.Args[0])
	if !value {
		holds = p.operator(e.At, "NOT", []*Expr{holds})
	}
	return p.cases(e.At, holds, p.integer(1), p.integer(0))
}

func withoutPlus(e *sqlparse.Expr) *sqlparse.Expr {
	for e.Form == sqlparse.Operator && e.Text == "+" && len(e.Args) == 1 {
		e = e.Args[0]
	}
	return e
}

func (p *planner) number(at int, literal string) *Expr {
	if n, err := strconv.ParseInt(strings.ReplaceAll(literal, "_", ""), 10, 64); err == nil {
		return p.constant(sqlvalue.OfInt(n))
	}
	v, err := p.Number(literal)
	if err != nil {
		sqlparse.Decline(at, "the number "+literal)
	}
	return p.constant(v)
}

func (p *planner) subquery(s *scope, e *sqlparse.Expr) *Expr {
	inside := s.environment
	inside.outer = &boundary{scope: s}
	q, _ := p.query(inside, e.Query, e.Form == sqlparse.Exists)
	result := node{Op: Exists, Kind: sqlvalue.Int, Query: q}
	var value []*Expr
	switch e.Form {
	case sqlparse.Scalar:
		q.Outputs = q.Outputs[e.Index : e.Index+1]
		q.Limit = cmp.Or(q.Limit, p.integer(1))
		result.Op, result.Kind = Scalar, q.Outputs[0].Kind
	case sqlparse.InQuery:
		operands := []*Expr{p.resolve(s, e.Args[0]), q.Outputs[0]}
		p.unify(e.At, operands)
		value, q.Outputs = operands[:1], operands[1:]
		result.Op = InQuery
	}
	q.unordered = e.Form != sqlparse.Scalar && q.Limit == nil
	made := p.make(result, append(inside.outer.args, value...)...)
	made.Captures = inside.outer.captures
	return made
}
