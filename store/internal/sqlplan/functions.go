package sqlplan

import (
	"math"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// floatFunctions take floats and give one.
var floatFunctions = strings.Fields(`acos acosh asin asinh atan atan2 atanh cos cosh degrees exp ln log log10 log2 mod
	pow power radians sin sinh sqrt tan tanh`)

// call types a function's call. SQLite has checked the number of its arguments.
func (p *planner) call(at int, name string, args []*Expr) *Expr {
	switch name {
	case "count", "sum", "total", "avg":
		return p.aggregate(at, name, args)
	case "min", "max":
		if len(args) == 1 {
			return p.aggregate(at, name, args)
		}
		return p.make(node{Op: Call, Name: name, Kind: p.unify(at, args)}, args...)
	case "coalesce", "ifnull":
		return p.make(node{Op: Coalesce, Kind: p.unify(at, args)}, args...)
	case "iif", "if":
		if len(args)%2 == 0 {
			args = append(args, p.null())
		}
		return p.cases(at, args...)
	case "nullif":
		return p.cases(at, p.compare(at, Equal, args[0], args[1]), p.null(), args[0])
	case "likely", "unlikely", "likelihood":
		return args[0]
	case "pi":
		return p.constant(sqlvalue.OfFloat(math.Pi))
	case "noise":
		return p.make(node{Op: Call, Name: name, Kind: sqlvalue.Float}, args...)
	}
	return p.mathCall(at, name, args)
}

func (p *planner) mathCall(at int, name string, args []*Expr) *Expr {
	result := node{Op: Call, Name: name, Kind: sqlvalue.Float}
	switch {
	case name == "abs":
		result.Kind = args[0].Kind
	case name == "ceil" || name == "ceiling" || name == "floor" || name == "trunc":
		if args[0].Kind == sqlvalue.Int {
			return args[0]
		}
		result.Kind = args[0].Kind
	case name == "sign":
		result.Kind = sqlvalue.Int
	case name != "round" && !slices.Contains(floatFunctions, name):
		sqlparse.Decline(at, "the function "+name)
	}
	numeric(at, args...)
	for i, arg := range args {
		if result.Kind == sqlvalue.Float || name == "sign" {
			args[i] = p.convert(arg, sqlvalue.Float)
		}
	}
	if result.Kind == sqlvalue.Null {
		return p.null()
	}
	return p.make(result, args...)
}

func (p *planner) aggregate(at int, name string, args []*Expr) *Expr {
	result := node{Op: Aggregate, Name: name, Kind: sqlvalue.Float}
	switch name {
	case "count":
		result.Kind = sqlvalue.Int
	case "min", "max":
		result.Kind = args[0].Kind
	case "sum":
		result.Kind = args[0].Kind
		numeric(at, args...)
	default:
		numeric(at, args...)
	}
	e := p.make(result, args...)
	if e.captured && e.uses == 0 {
		sqlparse.Decline(at, "an aggregate of an outer query")
	}
	return e
}

func (p *planner) operator(at int, operator string, args []*Expr) *Expr {
	a, b := args[0], args[len(args)-1]
	switch operator {
	case "NOT":
		return p.predicate(Not, p.truth(at, a))
	case "AND":
		if zero := p.integer(0); a == zero || b == zero { // SQLite's parser drops the other side, with the names in it.
			sqlparse.Decline(at, "AND 0")
		}
		return p.predicate(And, p.truth(at, a), p.truth(at, b))
	case "OR":
		return p.predicate(Or, p.truth(at, a), p.truth(at, b))
	case "IS":
		if b.Kind == sqlvalue.Null {
			return p.predicate(IsNull, a)
		}
		return p.compare(at, Is, a, b)
	case "=":
		return p.compare(at, Equal, a, b)
	case "<>":
		return p.predicate(Not, p.compare(at, Equal, a, b))
	case "<":
		return p.compare(at, Less, a, b)
	case "<=":
		return p.compare(at, LessOrEqual, a, b)
	case ">":
		return p.compare(at, Less, b, a)
	case ">=":
		return p.compare(at, LessOrEqual, b, a)
	case "+":
		if len(args) == 1 {
			return a
		}
		return p.arithmetic(at, Add, a, b)
	case "-":
		if len(args) == 1 {
			a = p.integer(0) // So it is in SQLite, where the negative of 0.0 is therefore 0.0.
		}
		return p.arithmetic(at, Subtract, a, b)
	case "*":
		return p.arithmetic(at, Multiply, a, b)
	case "/":
		return p.arithmetic(at, Divide, a, b)
	case "%":
		return p.arithmetic(at, Remainder, a, b)
	}
	return p.make(node{Op: Call, Name: operator, Kind: sqlvalue.Int}, p.toInt(at, a), p.toInt(at, b))
}
