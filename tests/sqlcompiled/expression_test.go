package sqlcompiled

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// A kind is what the generator knows of a column's values.
type kind uint8

const (
	handle kind = iota
	integer
	float
	text
)

type column struct {
	name string
	kind kind
}

// A source is a table under an alias.
type source struct {
	table, alias string
	columns      []column
}

var (
	written = []source{
		{table: "position", columns: []column{{"handle", handle}, {"x", float}, {"y", float}, {"z", float}}},
		{table: "velocity", columns: []column{{"handle", handle}, {"x", float}, {"y", float}}},
		{table: "unit", columns: []column{
			{"handle", handle}, {"level", integer}, {"hp", integer}, {"speed", float}, {"ratio", float}, {"small", integer},
			{"ready", integer}, {"side", text}, {"name", text}, {"target", handle},
		}},
		{table: `"group"`, columns: []column{
			{"handle", handle}, {"big", integer}, {"wild", float}, {"score", integer}, {"mass", float}, {"title", text}, {"leader", handle},
		}},
		{table: "cargo", columns: []column{{"handle", handle}, {"instance", integer}, {"item", text}, {"amount", integer}, {"weight", float}, {"owner", handle}}},
	}
	others = []source{
		{table: "entity", columns: []column{{"handle", handle}, {"slot", integer}, {"template", text}}},
		{table: "frozen", columns: []column{{"handle", handle}}},
		{table: "weather", columns: []column{{"handle", handle}, {"rain", float}, {"day", integer}}},
		{table: "price", columns: []column{{"level", integer}, {"gold", float}, {"tier", text}}},
		{table: "bonus", columns: []column{{"side", text}, {"factor", float}, {"rank", integer}}},
		{table: "ladder", columns: []column{{"rank", integer}, {"name", text}}},
		{table: "mover", columns: []column{{"handle", handle}, {"px", float}, {"drift", float}}},
		{table: "load", columns: []column{{"handle", handle}, {"total", float}, {"pieces", integer}}},
	}
)

// A generator writes one statement at a time.
type generator struct {
	dice
	aliases int
	nesting int      // how many more subqueries the statement may have
	budget  float64  // of rows that its joins may make
	rows    float64  // in a table of the world
	results []column // of the query whose FROM is being written, if that may use their names
	ctes    []string
	args    []any
}

func (g *generator) aliased(s source) source {
	g.aliases++
	s.alias = "t" + strconv.Itoa(g.aliases)
	return s
}

func (g *generator) spell(s source, c column) string {
	return fmt.Sprintf(pick(g.dice, "%s.%s", "%s.%s", "%s.%s", `"%s"."%s"`, "%s . [%s]", "%s./* . */%s"), s.alias, c.name)
}

// column returns one of the given kinds, or "".
func (g *generator) column(scope []source, kinds ...kind) string {
	var found []string
	for _, s := range scope {
		for _, c := range s.columns {
			if slices.Contains(kinds, c.kind) {
				found = append(found, g.spell(s, c))
			}
		}
	}
	if found == nil {
		return ""
	}
	return pick(g.dice, found...)
}

func (g *generator) constant(k kind) string {
	var value any
	literal := ""
	switch k {
	case handle:
		value = pick(g.dice, 701+g.IntN(12), 701+g.IntN(12), 250+g.IntN(20), 0)
	case integer:
		value = g.IntN(9) - 2
	case float:
		value = g.float()
		literal = strconv.FormatFloat(value.(float64), pick[byte](g.dice, 'f', 'f', 'e'), pick(g.dice, 1, 3, 12, 17), 64)
	default:
		value = pick(g.dice, words...)
		literal = sqltext.QuoteString(value.(string))
	}
	switch {
	case g.oneIn(40):
		return "NULL"
	case g.oneIn(50) && k != text:
		return pick(g.dice, "9223372036854775807", "-9223372036854775808", "1e308", "4e-320", "0x10", "1_000", "- 0.0", ".5", "2.", "TRUE", "9007199254740993")
	case g.oneIn(12) && k != text:
		return map[kind]string{handle: ":tick", integer: ":tick", float: ":dt"}[k]
	case g.oneIn(6):
		name := "p" + strconv.Itoa(len(g.args))
		g.args = append(g.args, sql.Named(name, value))
		return ":" + name
	case literal == "":
		return fmt.Sprint(value)
	}
	return literal
}

func (g *generator) leaf(scope []source, k kind) string {
	if name := g.bareName(scope, k); name != "" {
		return name
	}
	if c := g.column(scope, k); c != "" && !g.oneIn(4) {
		return c
	}
	return g.constant(k)
}

// fill replaces, in a pattern, each N with any number, I with an integer, F with a float, T with text and P with a
// condition, where that letter follows a $.
func (g *generator) fill(pattern string, scope []source, depth int) string {
	parts := strings.Split(pattern, "$")
	for i, part := range parts[1:] {
		var filled string
		switch part[0] {
		case 'P':
			filled = "(" + g.condition(scope, depth) + ")"
		case 'N':
			filled = g.value(scope, pick(g.dice, integer, float), depth)
		default:
			filled = g.value(scope, map[byte]kind{'H': handle, 'I': integer, 'F': float, 'T': text}[part[0]], depth)
		}
		parts[i+1] = filled + part[1:]
	}
	return strings.Join(parts, " ")
}

var patterns = map[kind][]string{
	handle: {"coalesce($H, $H)", "iif($P, $H, $H)", "($H + 1)", "max($H, $H)", "($H * 1.0)", "nullif($H, $H)"},
	integer: {
		"$I + $I", "$I - $I", "$I * $I", "$I / $I", "$I % $I", "($I + $H) % $I", "($I - $I)", "- $I", "abs($I % 100)", "$P",
		"CAST($F AS INTEGER)", "min($I, $I)", "max($I, $I, $I)", "sign($N)", "coalesce($I, $H, 0)", "($I & $I)", "($I | $F)",
		"($I << $I)", "($I >> $I)", "~ $I", "CASE $I WHEN $I THEN $I WHEN $N THEN $I END", "CASE WHEN $P THEN $I ELSE $I END", "floor($I)",
	},
	float: {
		"$F + $N", "$N - $F", "$F * $N", "$N / $N", "$F + $F * $F", "($N + $N) * $N", "($N % $N)", "- $F", "abs($F)", "sqrt($N)",
		"iif($P, $F, $I)", "coalesce($F, $I)", "max($F, $I)", "min($N, $N)", "ifnull($F / $I, 0) * $I", "iif($P, $I, $F) / $I",
		"pow($N, 2)", "pow($N, $N)", "CAST($N AS REAL)", "CAST($N AS NUMERIC)", "noise($H, $N, $T)", "noise($N)", "round($N)", "round($F, $I)",
		"floor($F)", "ceil($N)", "trunc($F)", "sin($N)", "cos($F)", "tan($F)", "atan2($N, $N)", "exp($F)", "ln($N)", "log($F)",
		"log2($F)", "log($N, $N)", "mod($N, $N)", "degrees($F)", "radians($N)", "asin($F)", "acos($F)", "atan($F)", "sinh($F)",
		"cosh($F)", "tanh($F)", "asinh($F)", "acosh($F)", "atanh($F)", "pi() * $N", "nullif($N, $N)", "CASE WHEN $F THEN $N END",
	},
	text: {"iif($P, $T, $T)", "coalesce($T, $T)", "max($T, $T)", "nullif($T, $T)", "CASE $T WHEN $T THEN $T ELSE $T END"},
}

func (g *generator) value(scope []source, k kind, depth int) string {
	switch {
	case depth == 0 || g.oneIn(3):
		return g.leaf(scope, k)
	case g.oneIn(8) && g.nesting > 0:
		return g.scalar(scope, k)
	case g.oneIn(150): // These are not compiled.
		return g.fill(pick(g.dice, "length($T)", "($T + 1)", "($I || '')"), scope, 0)
	}
	return g.fill(pick(g.dice, patterns[k]...), scope, depth-1)
}

func (g *generator) condition(scope []source, depth int) string {
	switch {
	case depth > 0 && g.oneIn(3):
		return g.fill(pick(g.dice, "$P AND $P", "$P OR $P", "NOT $P", "$P IS NOT TRUE", "$P IS FALSE", "$P OR $P AND $P"), scope, depth-1)
	case depth > 0 && g.oneIn(4) && g.nesting > 0:
		return g.nestedCondition(scope)
	}
	op := pick(g.dice, "=", "<>", "<", "<=", ">", ">=", "<", ">", "!=", "==", "IS", "IS NOT")
	pattern := pick(g.dice, "$N ? $N", "$I ? $I", "$F ? $F", "$I ? $I", "$T ? $T", "$H ? $H", "$H IS NULL", "$F NOTNULL", "$N", "$I % 2 = 0",
		"$N BETWEEN $N AND $N", "$I NOT BETWEEN $I AND $I", "$I IN ($I, $I, $N)", "$H IN ($H, $H, $H)", "$T IN ($T, $T)", "$F NOT IN ($N, $F)")
	return g.fill(strings.Replace(pattern, "?", op, 1), scope, max(depth-1, 0))
}

// indexable returns a condition for which SQLite may change its plan.
func (g *generator) indexable(s source, outer []source) string {
	c := pick(g.dice, s.columns...)
	name := g.spell(s, c)
	known := func() string { return g.leaf(outer, c.kind) }
	switch g.IntN(7) {
	case 0:
		return fmt.Sprintf("%s IN (%s, %s, %s)", name, known(), known(), known())
	case 1:
		return fmt.Sprintf("%s BETWEEN %s AND %s", name, known(), known())
	case 2:
		return fmt.Sprintf("(%s = %s OR %s)", name, known(), g.indexable(s, outer))
	case 3:
		return fmt.Sprintf("%s %s %s", name, pick(g.dice, "<", ">", "<=", ">="), known())
	case 4:
		return fmt.Sprintf("(%s = %s OR %s = %[1]s)", name, known(), known())
	}
	return name + " = " + known()
}

func (g *generator) nestedCondition(scope []source) string {
	g.nesting--
	not := pick(g.dice, "", "", "NOT ")
	if g.oneIn(2) {
		from, _ := g.from(scope, true)
		return not + "EXISTS (SELECT " + pick(g.dice, "1", "*") + from + ")"
	}
	k := pick(g.dice, handle, handle, integer, float, text)
	from, inner := g.from(scope, g.oneIn(4))
	return fmt.Sprintf("%s %sIN (SELECT %s%s%s)", g.leaf(scope, k), not, g.value(inner, k, 1), from, pick(g.dice, "", "", "", " LIMIT 3"))
}

func (g *generator) scalar(scope []source, k kind) string {
	g.nesting--
	from, inner := g.from(scope, !g.oneIn(4))
	switch g.IntN(3) {
	case 0:
		return "(SELECT " + g.aggregate(inner, k) + from + ")"
	case 1:
		return "(SELECT " + g.value(slices.Concat(inner, scope), k, 1) + from + ")"
	}
	return "(SELECT " + g.value(inner, k, 1) + from + g.orderBy(inner) + pick(g.dice, "", " LIMIT 1", " LIMIT 1 OFFSET 1") + ")"
}

func (g *generator) aggregate(scope []source, k kind) string {
	nesting := g.nesting
	g.nesting = 0
	defer func() { g.nesting = nesting }()
	return g.fill(pick(g.dice, map[kind][]string{
		handle:  {"min($H)", "max($H)"},
		integer: {"count(*)", "count($H)", "sum($I % 1000)", "min($I)", "max($I)", "count($T) + 1"},
		float:   {"sum($F)", "avg($N)", "total($N)", "min($F)", "max($N)", "sum($F) / count(*)", "sum(coalesce($F, 1))"},
		text:    {"min($T)", "max($T)"},
	}[k]...), scope, g.IntN(2))
}
