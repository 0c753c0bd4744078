package sqldiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// A generator writes statements whose results do not depend on the order in which rows are visited.
type generator struct {
	*rand.Rand
	tables  []table
	handles []int64 // that the world started with
	aliases int
}

// A source is a table under an alias.
type source struct {
	table
	alias string
}

func (s source) String() string             { return sqltext.Quote(s.name) + " AS " + s.alias }
func (s source) at(c column) string         { return s.alias + "." + sqltext.Quote(c.name) }
func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }
func (g *generator) oneIn(n int) bool       { return g.IntN(n) == 0 }

func (g *generator) source(t table) source {
	g.aliases++
	return source{t, fmt.Sprint("t", g.aliases)}
}

func (g *generator) list(n int, item func() string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ", ")
}

// literal returns a value that fits a type. There are few, so that they often meet.
func (g *generator) literal(kind schema.Type) string {
	switch kind {
	case schema.TypeBool:
		return pick(g, "0", "1")
	case schema.TypeInt32:
		return pick(g, "-1", "0", "1", "2", "3", "10")
	case schema.TypeInt:
		return pick(g, "-1", "0", "1", "1", "2", "3", "10", "9007199254740993", "9223372036854775807", "-9223372036854775808")
	case schema.TypeFloat32:
		return pick(g, "-1.0", "0.0", "0.5", "1.0", "2.0", "2.5", "10.0")
	case schema.TypeFloat:
		return pick(g, "-1.0", "0.0", "0.1", "0.5", "1.0", "1.0", "2.0", "2.5", "3.0", "10.0", "9007199254740992.0", "-1e30", "1e-30")
	case schema.TypeString:
		return pick(g, "''", "'a'", "'A'", "'a '", "'b'", "'calm'", "'1'", "'1.0'", "'01'", "' 2'", "'2.5'", "'1e1'", "'é;'",
			"('a' || char(0) || 'b')")
	case schema.TypeBytes:
		return pick(g, "x''", "x'00'", "x'31'", "x'61'", "x'6100ff'")
	case schema.TypeEnum:
		return "'" + pick(g, moods...) + "'"
	}
	return fmt.Sprint(pick(g, g.handles...))
}

// odd returns a value of any type, or one that only resembles a value of the given type.
func (g *generator) odd(kind schema.Type) string {
	switch g.IntN(6) {
	case 0:
		return "NULL"
	case 1:
		return fmt.Sprintf("CAST(%s AS %s)", g.literal(kind), pick(g, "TEXT", "REAL", "INTEGER", "NUMERIC", "BLOB"))
	case 2:
		return fmt.Sprintf(pick(g, "(%s || '')", "(' ' || %s || ' ')", "(%s || '.0')", "(%s || 'x')", "(%s + 0.5)", "(%s * 1.0)"), g.literal(kind))
	case 3:
		return pick(g, "-0.0", "1e999", "-1e999", "9223372036854775808", "'9223372036854775808'", "'+1'", "'1.'", "'.5'", "'0x1'",
			"'1e'", "'-'", "'inf'", "'1_0'", "2147483648", "1e15", "1e-7", "(1.0 / 3)", "TRUE")
	}
	return g.literal(pick(g, schema.TypeInt, schema.TypeFloat, schema.TypeString, schema.TypeBytes, schema.TypeEnum, schema.TypeRef))
}

func (g *generator) value(kind schema.Type) string {
	if g.oneIn(3) {
		return g.odd(kind)
	}
	return g.literal(kind)
}

func (g *generator) column(scope []source) (string, schema.Type) {
	s := pick(g, scope...)
	c := pick(g, s.columns()...)
	return s.at(c), c.kind
}

// like returns a column of the scope, mostly one of the given type.
func (g *generator) like(kind schema.Type, scope []source) string {
	text, found := g.column(scope)
	for tries := g.IntN(12); found != kind && tries > 0; tries-- {
		text, found = g.column(scope)
	}
	return text
}

// operand returns something to compare a column of a type with.
func (g *generator) operand(kind schema.Type, scope []source, depth int) string {
	switch n := g.IntN(12); {
	case n < 6:
		return g.value(kind)
	case n < 9:
		return g.like(kind, scope)
	case n < 11 || depth == 0:
		return fmt.Sprintf(pick(g, "+%s", "(%s + 1)", "(%s * 0.5)", "(%s || '')", "upper(%s)", "nullif(%s, 1)", "coalesce(%s, 2)",
			"CAST(%s AS TEXT)", "CAST(%s AS NUMERIC)"), g.like(kind, scope))
	}
	s := g.source(pick(g, g.tables...))
	result, where := g.like(kind, []source{s}), g.correlation(s, scope, depth-1)
	if g.oneIn(2) {
		return fmt.Sprintf("(SELECT %s(%s) FROM %s WHERE %s)", pick(g, "min", "max", "count"), result, s, where)
	}
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1)", result, s, where, s.key())
}

func (s source) key() string {
	var keys []string
	for _, c := range s.keys {
		keys = append(keys, s.at(c))
	}
	return strings.Join(keys, ", ")
}

func (g *generator) collation() string {
	if g.oneIn(10) {
		return " COLLATE " + pick(g, "NOCASE", "BINARY")
	}
	return ""
}

// correlation ties a source to those before it.
func (g *generator) correlation(s source, outer []source, depth int) string {
	mine, kind := g.column([]source{s})
	if g.oneIn(3) {
		mine, kind = s.alias+".handle", schema.TypeRef
	}
	tie := fmt.Sprintf("%s %s %s%s", mine, pick(g, "=", "=", "=", "=", "=", "IS", "<", ">="), g.like(kind, outer), g.collation())
	if g.oneIn(3) {
		tie = "(" + tie + pick(g, " AND ", " AND ", " OR ") + g.predicate(append(slices.Clone(outer), s), depth) + ")"
	}
	return tie
}

func (g *generator) predicate(scope []source, depth int) string {
	if depth > 0 && g.oneIn(2) {
		return g.compound(scope, depth-1)
	}
	left, kind := g.column(scope)
	operand := func() string { return g.operand(kind, scope, depth) }
	compare := pick(g, "=", "=", "=", "=", "<", "<=", ">", ">=", "<>", "IS", "IS NOT")
	switch not := pick(g, "", "", "", "NOT "); g.IntN(14) {
	case 0:
		return fmt.Sprintf("%s %sBETWEEN %s AND %s", left, not, operand(), operand())
	case 1, 2:
		return fmt.Sprintf("%s%s %sIN (%s)", left, g.collation(), not, g.list(g.IntN(5), operand))
	case 3:
		return fmt.Sprintf("%s IS %sNULL", left, not)
	case 4:
		if kind == schema.TypeRef {
			left = "+" + left // On a real table, SQLite 3.54 loses an outer join's rows to a range on the rowid with LIKE.
		}
		return fmt.Sprintf("%s %s%s", left, not, pick(g, "LIKE 'a%'", "LIKE '1%'", "LIKE '-%'", "LIKE 'CALM'", "GLOB 'a*'", "GLOB '[0-2]*'"))
	case 5:
		second, other := g.column(scope)
		return fmt.Sprintf("(%s, %s) %s (%s, %s)", left, second, compare, operand(), g.operand(other, scope, 0))
	case 6:
		return g.wholeRow(pick(g, scope...), scope)
	case 7, 8:
		return fmt.Sprintf("%s %s %s%s", operand(), compare, left, g.collation())
	}
	return fmt.Sprintf("%s %s %s%s", left, compare, operand(), g.collation())
}

// wholeRow constrains several columns of one source, as its indexes of more than one column need.
func (g *generator) wholeRow(s source, scope []source) string {
	var terms []string
	add := func(name, operator string, kind schema.Type) {
		terms = append(terms, fmt.Sprintf("%s.%s %s %s", s.alias, name, operator, g.operand(kind, scope, 0)))
	}
	switch s.name {
	case "position":
		for _, axis := range pick(g, []string{"x"}, []string{"y"}, []string{"x", "y"}, []string{"x", "y", "z"}) {
			add(axis, pick(g, ">", ">="), schema.TypeFloat32)
			add(axis, pick(g, "<", "<="), schema.TypeFloat)
		}
	case "unit":
		add("home_x", "=", schema.TypeFloat)
		add("home_y", "=", schema.TypeFloat)
	case "seat":
		add("ship", "=", schema.TypeRef)
		add("number", "=", schema.TypeInt)
	case "cargo":
		add("handle", "=", schema.TypeRef)
		add("instance", pick(g, "=", ">"), schema.TypeInt32)
	default:
		add(pick(g, "handle", "rowid"), pick(g, "=", ">"), schema.TypeRef)
	}
	return "(" + strings.Join(terms, " AND ") + ")"
}

func (g *generator) compound(scope []source, depth int) string {
	s, not := g.source(pick(g, g.tables...)), pick(g, "", "", "NOT ")
	inner := []source{s}
	left, kind := g.column(scope)
	// Text IN a subquery of numbers is a known difference, which has a test of its own.
	member := func(kind schema.Type) string {
		text := g.like(kind, inner)
		if kind == schema.TypeString {
			return "CAST(" + text + " AS TEXT)"
		}
		return text
	}
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("%sEXISTS (SELECT 1 FROM %s WHERE %s)", not, s, g.correlation(s, scope, depth))
	case 1:
		return fmt.Sprintf("%s %sIN (SELECT %s FROM %s WHERE %s)", left, not, member(kind), s, g.predicate(inner, depth))
	case 2:
		second, other := g.column(scope)
		return fmt.Sprintf("(%s, %s) %sIN (SELECT %s, %s FROM %s)", left, second, not, member(kind), member(other), s)
	case 3:
		return "NOT (" + g.predicate(scope, depth) + ")"
	}
	return "(" + g.predicate(scope, depth) + pick(g, " AND ", " OR ") + g.predicate(scope, depth) + ")"
}
