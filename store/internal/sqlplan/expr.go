package sqlplan

import (
	"encoding/binary"
	"strings"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Op is what an expression does.
type Op uint8

// The operations, with the fields that they use beside Args. Operands that are compared or combined have one
// representation: all are Int, all Float or Number, all Text or all Blob.
const (
	Constant Op = iota // Value
	Variable           // Index

	Handle   // Source
	Slot     // Source
	Template // Source
	Instance // Source
	Distance // Source
	Field    // Source, Column
	Cell     // Source, Index
	WayTaken // Source, and the Index of the lane

	ToFloat  // from any number
	ToNumber // from an Int, exactly
	ToInt    // from a Float or a Number, by truncation
	Add
	Subtract
	Multiply
	Divide
	Remainder
	Call      // Name, also of an operator on bits
	Aggregate // Name
	Case      // conditions and results in turn, and last the ELSE
	Coalesce
	Scalar // Query, and Args for its Captures

	Equal
	Less
	LessOrEqual
	Is
	IsNull
	Not
	And
	Or
	InList
	InQuery // as Scalar, and last the value
	Exists  // as Scalar
)

// An Expr is a typed expression. Those that are equal are the same one, so they can be compared and shared by address.
type Expr struct {
	node
	Args     []*Expr
	Captures []int // the variables by which a subquery knows Args
	Nested   bool  // it holds a subquery

	id         uint32
	uses       uint64 // the bits of sources
	aggregates bool
	captured   bool // it depends on a row of an outer query
}

type node struct {
	Op     Op
	Kind   sqlvalue.Kind
	Value  sqlvalue.Value
	Index  int
	Name   string
	Source *Source
	Column *state.Column
	Query  *Query
}

// Uniform reports whether the expression has one value for all the rows of its query.
func (e *Expr) Uniform() bool { return e.uses == 0 }

// Predicate reports whether the expression gives only 0, 1 or NULL.
func (e *Expr) Predicate() bool { return e.Op >= Equal }

// Exact returns the expression without a conversion that changes no value.
func (e *Expr) Exact() *Expr {
	if e.Op == ToNumber {
		return e.Args[0]
	}
	return e
}

type identity struct {
	node
	args string
}

// make returns the one expression with the given parts.
func (p *planner) make(n node, args ...*Expr) *Expr {
	var ids []byte
	for _, arg := range args {
		ids = binary.LittleEndian.AppendUint32(ids, arg.id)
	}
	key := identity{n, string(ids)}
	if e := p.exprs[key]; e != nil {
		return e
	}
	e := &Expr{node: n, Args: args, id: uint32(len(p.exprs)), Nested: n.Query != nil, aggregates: n.Op == Aggregate}
	e.captured = n.Op == Variable && n.Index >= len(p.parameters)
	if n.Source != nil {
		e.uses = n.Source.bit
	}
	for _, arg := range args {
		e.uses |= arg.uses
		e.Nested = e.Nested || arg.Nested
		e.aggregates = e.aggregates || arg.aggregates
		e.captured = e.captured || arg.captured
	}
	p.exprs[key] = e
	return e
}

func (p *planner) constant(v sqlvalue.Value) *Expr {
	return p.make(node{Op: Constant, Kind: v.Kind, Value: v})
}

func (p *planner) integer(n int) *Expr { return p.constant(sqlvalue.OfInt(int64(n))) }

func (p *planner) null() *Expr { return p.constant(sqlvalue.Value{}) }

func (p *planner) predicate(op Op, args ...*Expr) *Expr {
	return p.make(node{Op: op, Kind: sqlvalue.Int}, args...)
}

// common returns the kind that holds the values of all the expressions. Where text meets numbers SQLite's affinities
// would decide, so that is declined.
func common(at int, exprs ...*Expr) sqlvalue.Kind {
	kind := sqlvalue.Null
	for _, e := range exprs {
		switch {
		case e.Kind == sqlvalue.Null || e.Kind == kind:
		case kind == sqlvalue.Null:
			kind = e.Kind
		case kind.Numeric() && e.Kind.Numeric():
			kind = sqlvalue.Number
		default:
			sqlparse.Decline(at, "a mix of numbers, text or blobs")
		}
	}
	return kind
}

// convert gives an expression the representation of a kind that can hold its values, or else of Float.
func (p *planner) convert(e *Expr, kind sqlvalue.Kind) *Expr {
	switch {
	case e.Kind == kind || e.Kind == sqlvalue.Float:
		return e
	case e.Kind == sqlvalue.Null:
		return p.make(node{Op: Constant, Kind: kind})
	case kind == sqlvalue.Float:
		return p.make(node{Op: ToFloat, Kind: kind}, e)
	}
	return p.make(node{Op: ToNumber, Kind: kind}, e)
}

// unify converts expressions to their common kind, and returns it.
func (p *planner) unify(at int, exprs []*Expr) sqlvalue.Kind {
	kind := common(at, exprs...)
	for i, e := range exprs {
		exprs[i] = p.convert(e, kind)
	}
	return kind
}

func numeric(at int, exprs ...*Expr) {
	for _, e := range exprs {
		if e.Kind == sqlvalue.Text || e.Kind == sqlvalue.Blob {
			sqlparse.Decline(at, "text or a blob used as a number")
		}
	}
}

func (p *planner) compare(at int, op Op, operands ...*Expr) *Expr {
	p.unify(at, operands)
	return p.predicate(op, operands...)
}

// truth returns an Int that is true, false or NULL as e is.
func (p *planner) truth(at int, e *Expr) *Expr {
	numeric(at, e)
	if e.Kind == sqlvalue.Int || e.Kind == sqlvalue.Null {
		return e
	}
	return p.predicate(Not, p.compare(at, Equal, e, p.constant(sqlvalue.OfFloat(0))))
}

func (p *planner) arithmetic(at int, op Op, operands ...*Expr) *Expr {
	numeric(at, operands...)
	a, b := operands[0], operands[1]
	if a.Kind != sqlvalue.Float && b.Kind != sqlvalue.Float {
		return p.make(node{Op: op, Kind: p.unify(at, operands)}, operands...)
	}
	if op == Remainder { // It works on integers, so one that is an operand must stay exact.
		p.unify(at, operands)
		return p.make(node{Op: op, Kind: sqlvalue.Float}, operands...)
	}
	return p.make(node{Op: op, Kind: sqlvalue.Float}, p.convert(a, sqlvalue.Float), p.convert(b, sqlvalue.Float))
}

func (p *planner) toInt(at int, e *Expr) *Expr {
	numeric(at, e)
	if e.Kind == sqlvalue.Int || e.Kind == sqlvalue.Null {
		return e
	}
	return p.make(node{Op: ToInt, Kind: sqlvalue.Int}, e)
}

// cast follows SQLite's rules for the affinity of a type's name.
func (p *planner) cast(at int, e *Expr, typeName string) *Expr {
	numeric(at, e)
	switch affinity(typeName) {
	case sqlvalue.Int:
		return p.toInt(at, e)
	case sqlvalue.Float:
		return p.convert(e, sqlvalue.Float)
	case sqlvalue.Text, sqlvalue.Blob:
		sqlparse.Decline(at, "a CAST to text or a blob")
	}
	return e
}

func affinity(typeName string) sqlvalue.Kind {
	has := func(part string) bool { return strings.Contains(strings.ToUpper(typeName), part) }
	switch {
	case has("INT"):
		return sqlvalue.Int
	case has("CHAR") || has("CLOB") || has("TEXT"):
		return sqlvalue.Text
	case has("BLOB") || typeName == "":
		return sqlvalue.Blob
	case has("REAL") || has("FLOA") || has("DOUB"):
		return sqlvalue.Float
	}
	return sqlvalue.Number
}

// cases takes conditions and results in turn, and last the ELSE.
func (p *planner) cases(at int, args ...*Expr) *Expr {
	isResult := func(i int) bool { return i%2 == 1 || i == len(args)-1 }
	var results []*Expr
	for i, arg := range args {
		if isResult(i) {
			results = append(results, arg)
		}
	}
	kind := common(at, results...)
	for i, arg := range args {
		if isResult(i) {
			args[i] = p.convert(arg, kind)
		} else {
			args[i] = p.truth(at, arg)
		}
	}
	return p.make(node{Op: Case, Kind: kind}, args...)
}

// terms returns the operands of a chain of ANDs or of ORs, in order.
func terms(e *Expr, op Op) []*Expr {
	const most = 1000 // Shared operands could make the list far longer than the text.
	var found []*Expr
	for stack := []*Expr{e}; len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if top.Op == op && len(found) < most {
			stack = append(stack, top.Args[1], top.Args[0])
		} else {
			found = append(found, top)
		}
	}
	return found
}
