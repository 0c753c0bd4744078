package sqlparse

import (
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// The levels at which operators bind, the loosest first.
const (
	orLevel = 1 + iota
	andLevel
	notLevel
	equalityLevel
	orderLevel
	bitLevel
	sumLevel
	productLevel
	signLevel
)

func level(t sqltext.Token) int {
	switch {
	case t.Is("OR"):
		return orLevel
	case t.Is("AND"):
		return andLevel
	case t.IsAny("=", "==", "<>", "!=", "IS", "IN", "BETWEEN", "NOT", "ISNULL", "NOTNULL"):
		return equalityLevel
	case t.IsAny("<", "<=", ">", ">="):
		return orderLevel
	case t.IsAny("&", "|", "<<", ">>"):
		return bitLevel
	case t.IsAny("+", "-"):
		return sumLevel
	case t.IsAny("*", "/", "%"):
		return productLevel
	}
	return 0
}

func operation(at int, operator string, args ...*Expr) *Expr {
	return &Expr{Form: Operator, At: at, Text: operator, Args: args}
}

func (p *parser) expr() *Expr { return p.binding(orLevel) }

// binding reads an expression up to the first operator that is looser than a level.
func (p *parser) binding(least int) *Expr {
	left := p.prefixed()
	for {
		t := p.peek()
		switch at := level(t); {
		case at < least:
			return left
		case at == equalityLevel:
			left = p.equality(left)
		default:
			p.advance()
			left = operation(t.Offset, strings.ToUpper(t.Text), left, p.binding(at+1))
		}
	}
}

func (p *parser) equality(left *Expr) *Expr {
	at := p.peek().Offset
	switch {
	case p.take("="), p.take("=="):
		return operation(at, "=", left, p.binding(orderLevel))
	case p.take("<>"), p.take("!="):
		return operation(at, "<>", left, p.binding(orderLevel))
	case p.take("ISNULL"), p.take("NULL"): // The second comes only after a NOT.
		return operation(at, "IS", left, &Expr{Form: Null, At: at})
	case p.take("NOTNULL"):
		return operation(at, "NOT", operation(at, "IS", left, &Expr{Form: Null, At: at}))
	case p.take("IS", "NOT", "DISTINCT", "FROM"):
		return operation(at, "IS", left, p.binding(orderLevel))
	case p.take("IS", "NOT"), p.take("IS", "DISTINCT", "FROM"):
		return operation(at, "NOT", operation(at, "IS", left, p.binding(orderLevel)))
	case p.take("IS"):
		return operation(at, "IS", left, p.binding(orderLevel))
	case p.take("NOT"):
		return operation(at, "NOT", p.equality(left))
	case p.take("BETWEEN"):
		low := p.binding(notLevel)
		p.expect("AND")
		return operation(at, "AND", operation(at, ">=", left, low), operation(at, "<=", left, p.binding(orderLevel)))
	}
	p.expect("IN")
	if p.startsSubquery() {
		return &Expr{Form: InQuery, At: at, Args: []*Expr{left}, Query: p.subquery()}
	}
	if !p.peek().Is("(") {
		Decline(at, "IN a table without SELECT")
	}
	list := p.arguments()
	if len(list) == 0 { // SQLite's parser puts the word FALSE in its place.
		Decline(at, "IN an empty list")
	}
	if len(list) == 1 && list[0].Form == Scalar { // SQLite sees through the second pair of brackets.
		return &Expr{Form: InQuery, At: at, Args: []*Expr{left}, Query: list[0].Query}
	}
	return &Expr{Form: InList, At: at, Args: append([]*Expr{left}, list...)}
}

// arguments reads a list in brackets, which may be empty.
func (p *parser) arguments() []*Expr {
	p.expect("(")
	if p.take(")") || p.take("*", ")") {
		return []*Expr{}
	}
	p.take("ALL")
	args := list(p, p.expr)
	p.expect(")")
	return args
}

func (p *parser) prefixed() *Expr {
	t := p.peek()
	switch {
	case p.take("NOT"):
		return operation(t.Offset, "NOT", p.binding(notLevel))
	case p.take("-"), p.take("+"), p.take("~"):
		return operation(t.Offset, t.Text, p.binding(signLevel))
	}
	e := p.operand()
	if !t.Is("(") || e.Form == Scalar || e.Form == Row {
		e.At = t.Offset
	}
	return e
}

func (p *parser) operand() *Expr {
	t := p.peek()
	switch {
	case t.Kind == sqltext.Parameter:
		return &Expr{Form: Parameter, Text: t.Text, Index: p.parameterIndex(p.advance().Text)}
	case t.Kind == sqltext.String && !p.ahead(1).Is("."):
		return &Expr{Form: String, Text: p.advance().Unquoted()}
	case startsNumber(t.Text):
		return &Expr{Form: Number, Text: p.advance().Text}
	case t.Is("x") && p.ahead(1).Kind == sqltext.String && p.ahead(1).Offset == t.End():
		Decline(t.Offset, "a blob literal")
	case p.take("NULL"):
		return &Expr{Form: Null}
	case p.take("EXISTS"):
		return &Expr{Form: Exists, Query: p.subquery()}
	case p.take("CASE"):
		return p.cases()
	case p.take("CAST", "("):
		return p.cast()
	case p.startsSubquery():
		return &Expr{Form: Scalar, Query: p.subquery()}
	case t.Is("("):
		args := p.arguments()
		if len(args) == 1 {
			return args[0]
		}
		return &Expr{Form: Row, Args: args}
	case !isName(t) && !t.IsAny("LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS", "NATURAL", "MATCH", "WINDOW"):
		p.unexpected()
	}
	return p.named()
}

// named reads a column or a call.
func (p *parser) named() *Expr {
	quoted := p.peek().Kind != sqltext.Word
	name := p.name()
	if p.peek().Is("(") {
		call := &Expr{Form: Call, Text: strings.ToLower(name.Text), Args: p.arguments()}
		if p.peek().IsAny("OVER", "FILTER") {
			p.unexpected()
		}
		return call
	}
	if !p.take(".") {
		return &Expr{Form: Column, Text: name.Text, Quoted: quoted}
	}
	quoted = p.peek().Kind != sqltext.Word
	column := &Expr{Form: Column, Table: name, Text: p.name().Text, Quoted: quoted}
	if p.peek().Is(".") {
		Decline(name.From, "a column with the name of its database")
	}
	return column
}

func (p *parser) cases() *Expr {
	var subject *Expr
	if !p.peek().Is("WHEN") {
		subject = p.expr()
	}
	e := &Expr{Form: Case}
	for p.take("WHEN") {
		condition := p.expr()
		if subject != nil {
			condition = operation(condition.At, "=", subject, condition)
		}
		p.expect("THEN")
		e.Args = append(e.Args, condition, p.expr())
	}
	otherwise := p.clause("ELSE")
	if otherwise == nil {
		otherwise = &Expr{Form: Null}
	}
	p.expect("END")
	e.Args = append(e.Args, otherwise)
	return e
}

func (p *parser) cast() *Expr {
	e := &Expr{Form: Cast, Args: []*Expr{p.expr()}}
	p.expect("AS")
	for isName(p.peek()) {
		e.Text += " " + p.advance().Unquoted()
	}
	if p.peek().Is("(") {
		p.arguments()
	}
	p.expect(")")
	return e
}
