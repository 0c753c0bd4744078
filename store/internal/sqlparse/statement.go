package sqlparse

import "strings"

// Parse reads a statement. Its error is a [*Declined].
func Parse(text string) (st *Statement, err error) {
	defer Catch(&err)
	p := newParser(text)
	st = p.statement()
	p.finish()
	return st, nil
}

// ParseView reads a CREATE VIEW as SQLite has stored it.
func ParseView(text string) (view *CTE, err error) {
	defer Catch(&err)
	p := newParser(text)
	p.expect("CREATE", "VIEW")
	view = &CTE{Name: p.name(), Columns: p.names()}
	p.expect("AS")
	view.Query = p.query()
	p.finish()
	return view, nil
}

func (p *parser) finish() {
	if p.peek().Text != "" {
		p.unexpected()
	}
}

func (p *parser) statement() *Statement {
	st := &Statement{With: p.with()}
	switch {
	case p.take("UPDATE"):
		p.update(st)
	case p.take("DELETE", "FROM"):
		st.Verb = Delete
		st.Target = p.target()
		st.Query = &Query{Where: p.clause("WHERE")}
	case p.take("INSERT"):
		p.insert(st)
	default:
		st.Query = p.query()
	}
	return st
}

// target reads the table that is written. What OR says before it makes no difference to live tables.
func (p *parser) target() (t Table) {
	if p.take("OR") {
		p.advance()
	}
	p.take("INTO")
	t.From = p.peek().Offset
	p.tableName(&t)
	t.To = p.end()
	if p.take("AS") {
		t.Alias = p.name()
	}
	return t
}

func (p *parser) update(st *Statement) {
	st.Verb = Update
	st.Target = p.target()
	st.Query = &Query{}
	p.expect("SET")
	for more := true; more; more = p.take(",") {
		p.assignment(st)
	}
	st.Query.From = p.from()
	st.Query.Where = p.clause("WHERE")
}

func (p *parser) assignment(st *Statement) {
	columns := p.names()
	if columns == nil {
		columns = []Name{p.name()}
	}
	if !p.take("==") {
		p.expect("=")
	}
	value := p.expr()
	st.Columns = append(st.Columns, columns...)
	for i := range columns {
		part := value
		if value.Form == Row {
			part = value.Args[i]
		} else if len(columns) > 1 {
			part = &Expr{Form: Scalar, At: value.At, Query: value.Query, Index: i}
		}
		st.Query.Results = append(st.Query.Results, Result{Expr: part})
	}
}

func (p *parser) insert(st *Statement) {
	st.Verb = Insert
	st.Target = p.target()
	st.Columns = p.names()
	st.Query = p.query()
}

func (p *parser) with() []*CTE {
	if !p.take("WITH") {
		return nil
	}
	p.take("RECURSIVE") // One that really recurs is a compound, which is declined there.
	return list(p, func() *CTE {
		cte := &CTE{Name: p.name(), Columns: p.names()}
		p.expect("AS")
		p.take("NOT", "MATERIALIZED")
		cte.Materialized = p.take("MATERIALIZED")
		cte.Query = p.subquery()
		return cte
	})
}

func (p *parser) startsSubquery() bool {
	return p.peek().Is("(") && p.ahead(1).IsAny("SELECT", "WITH", "VALUES")
}

func (p *parser) subquery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) query() *Query {
	q := &Query{}
	q.Text.From = p.peek().Offset
	q.With = p.with()
	if p.take("VALUES") {
		p.values(q)
	} else {
		p.selection(q)
	}
	q.Text.To = p.end()
	return q
}

func (p *parser) values(q *Query) {
	p.expect("(")
	q.Results = list(p, func() Result { return Result{Expr: p.expr()} })
	p.expect(")")
	if p.peek().Is(",") {
		Decline(p.peek().Offset, "VALUES with several rows")
	}
}

func (p *parser) selection(q *Query) {
	p.expect("SELECT")
	p.take("ALL")
	q.Results = list(p, p.result)
	q.From = p.from()
	q.Where = p.clause("WHERE")
	if p.take("GROUP", "BY") {
		q.GroupBy = list(p, p.expr)
	}
	q.Having = p.clause("HAVING")
	if p.take("ORDER", "BY") {
		q.OrderBy = list(p, p.order)
	}
	q.Limit = p.clause("LIMIT")
	q.Offset = p.clause("OFFSET")
	if q.Limit != nil && p.take(",") {
		q.Offset = q.Limit
		q.Limit = p.expr()
	}
}

// clause returns the expression after a keyword, or nil if that does not come.
func (p *parser) clause(keyword string) *Expr {
	if !p.take(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) result() Result {
	r := Result{At: p.peek().Offset}
	if p.ahead(1).Is(".") && p.ahead(2).Is("*") {
		r.Table = p.name()
		p.advance()
	}
	if !p.take("*") {
		r.Expr = p.expr()
		r.Alias = p.alias()
	}
	return r
}

func (p *parser) order() Order {
	o := Order{Expr: p.expr()}
	p.take("ASC")
	o.Desc = p.take("DESC")
	first, last := p.take("NULLS", "FIRST"), p.take("NULLS", "LAST")
	o.NullsFirst = first || !last && !o.Desc
	return o
}

func (p *parser) from() []*Table {
	if !p.take("FROM") {
		return nil
	}
	tables := []*Table{p.table(&Table{})}
	for join := p.join(); join != nil; join = p.join() {
		tables = append(tables, p.table(join))
	}
	return tables
}

// join reads the words between two tables, or returns nil at the end of the clause.
func (p *parser) join() *Table {
	t := &Table{}
	if p.take(",") {
		return t
	}
	if !p.peek().IsAny("NATURAL", "LEFT", "OUTER", "INNER", "CROSS", "JOIN") {
		return nil
	}
	for p.peek().IsAny("NATURAL", "LEFT", "OUTER", "INNER", "CROSS") {
		word := p.advance()
		t.Natural = t.Natural || word.Is("NATURAL")
		t.Left = t.Left || word.Is("LEFT")
	}
	p.expect("JOIN")
	return t
}

func (p *parser) table(t *Table) *Table {
	t.From = p.peek().Offset
	switch {
	case p.startsSubquery():
		t.Query = p.subquery()
	case p.peek().Is("("):
		Decline(t.From, "a join in brackets")
	default:
		p.tableName(t)
		if p.peek().Is("(") {
			t.Args = p.arguments()
		}
	}
	t.To = p.end()
	t.Alias = p.alias()
	t.On = p.clause("ON")
	if p.take("USING") {
		t.Using = p.names()
	}
	return t
}

func (p *parser) tableName(t *Table) {
	t.Name = p.name()
	if p.take(".") {
		if !strings.EqualFold(t.Name.Text, "main") && !strings.EqualFold(t.Name.Text, "temp") {
			Decline(t.From, "a table of "+t.Name.Text)
		}
		t.InMain = true
		t.Name = p.name()
	}
}
