package sqlcompiled

import (
	"fmt"
	"slices"
	"strings"
)

// A statement that reads has the columns a, b and c.
type statement struct {
	text   string
	args   []any
	writes bool
}

func (g *generator) statement() statement {
	*g = generator{dice: g.dice, rows: g.rows, budget: 20_000 / g.rows}
	g.nesting = min(pick(g.dice, 0, 0, 1, 1, 2), int(g.budget/g.rows)+g.IntN(4)/3)
	st := statement{writes: g.oneIn(2)}
	switch {
	case st.writes:
		st.text = pick(g.dice, g.update, g.update, g.updateFrom, g.updateFrom, g.insert, g.spawn, g.remove)()
	case g.oneIn(3):
		st.text = pick(g.dice, g.joinByName, g.joinByName, g.joinByName, g.shadowing)()
	default:
		st.text, _ = g.query(nil)
		st.text = fmt.Sprintf(pick(g.dice, "%s", "%s", "%s", "%s", "SELECT * FROM (%s)", "SELECT q.* FROM (%s) q WHERE b > 0"), st.text)
	}
	if g.ctes != nil {
		st.text = "WITH " + strings.Join(g.ctes, ", ") + " " + st.text
	}
	st.args = g.args
	return st
}

// query returns a SELECT, and its columns.
func (g *generator) query(outer []source) (string, []column) {
	columns := []column{{"a", pick(g.dice, handle, handle, integer, text)}, {"b", pick(g.dice, integer, float)}, {"c", pick(g.dice, float, float, text)}}
	shape := g.IntN(6)
	enclosing := g.results
	defer func() { g.results = enclosing }()
	g.results = nil
	if shape > 2 && g.oneIn(4) {
		g.results = columns
	}
	from, scope := g.from(outer, false)
	g.results = nil
	values := make([]any, len(columns))
	for i, c := range columns {
		values[i] = g.value(scope, c.kind, g.IntN(3))
	}
	tail := ""
	switch shape {
	case 0:
		for i, c := range columns {
			values[i] = g.aggregate(scope, c.kind)
		}
	case 1, 2:
		values[0], values[1] = g.value(scope, columns[0].kind, g.IntN(2)), g.aggregate(scope, columns[1].kind)
		if !g.oneIn(4) {
			values[2] = g.aggregate(scope, columns[2].kind)
		}
		tail = " GROUP BY " + pick(g.dice, "1", "a", "1, "+g.leaf(scope, float)+" > 0") + pick(g.dice, "", "", " HAVING b > 1", " HAVING count(*) > 1") +
			pick(g.dice, "", "", " ORDER BY b DESC", " ORDER BY 2 LIMIT 4", " ORDER BY a DESC LIMIT 5", " ORDER BY count(*), c DESC NULLS FIRST LIMIT 9")
	case 3:
		tail = g.orderBy(scope) + pick(g.dice, "", " LIMIT 5", " LIMIT 1", " LIMIT 7 OFFSET 2", " LIMIT 2, 300", " LIMIT "+g.constant(integer))
	case 4:
		tail = pick(g.dice, "", "", " LIMIT 6", " ORDER BY b, a DESC LIMIT 20")
	}
	return fmt.Sprintf("SELECT %s AS a, %s b, %s AS \"c\"", values...) + from + tail, columns
}

func (g *generator) orderBy(scope []source) string {
	var terms []string
	for range pick(g.dice, 1, 1, 2) {
		term := g.column(scope[:1+g.IntN(len(scope))], handle, integer, float, text)
		if g.oneIn(5) {
			term = g.fill(term+" IS NULL OR $P", scope, 0)
		}
		terms = append(terms, term+pick(g.dice, "", "", " DESC", " DESC", " ASC NULLS LAST"))
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

// table returns any item of a FROM clause but a search.
func (g *generator) table(outer []source) source {
	switch {
	case g.oneIn(8):
		return g.starred()
	case g.oneIn(50):
		return g.constants()
	}
	if g.nesting == 0 || !g.oneIn(4) {
		return g.aliased(pick(g.dice, pick(g.dice, written, written, others)...))
	}
	g.nesting--
	if g.oneIn(2) {
		text, columns := g.query(outer)
		return g.aliased(source{table: "(" + text + ")", columns: columns})
	}
	text, columns := g.query(nil)
	name := fmt.Sprint("cte", len(g.ctes))
	g.ctes = append(g.ctes, name+pick(g.dice, " AS ", " AS ", "(a, b, c) AS ", " AS MATERIALIZED ")+"("+text+")")
	return g.aliased(source{table: name, columns: columns})
}

func (g *generator) search(scope []source) source {
	call := pick(g.dice, "near($F, $F, "+pick(g.dice, "3", "6.5", "0")+")", "nearest($F, $N, "+pick(g.dice, "1", "3", "9", "2.0")+")")
	return g.aliased(source{table: g.fill(call, scope, 0), columns: []column{{"handle", handle}, {"distance", float}}})
}

// link returns a condition that ties a source to those before it. Once the budget is spent, it does so by handle.
func (g *generator) link(s source, scope []source) string {
	g.budget /= g.rows / 4
	if theirs := g.column(scope, handle); g.budget < 1 && theirs != "" && s.columns[0].kind == handle {
		return g.spell(s, s.columns[0]) + " = " + theirs
	}
	for _, k := range pick(g.dice, []kind{handle, integer, text}, []kind{handle, text, integer}, []kind{handle, integer, text}, []kind{integer, handle, text}) {
		own, theirs := g.column([]source{s}, k), g.column(scope, k)
		if k == handle && s.columns[0].kind == handle && !g.oneIn(4) {
			own = g.spell(s, s.columns[0])
		}
		if own != "" && theirs != "" {
			return pick(g.dice, own+" = "+theirs, theirs+" = "+own)
		}
	}
	return g.indexable(s, scope)
}

// tables returns a join without its FROM, and what its WHERE must add.
func (g *generator) tables(outer []source, joins int) (text string, where []string, scope []source) {
	first := g.table(outer)
	if g.oneIn(12) {
		first = g.search(outer)
	}
	text, scope = first.table+" "+first.alias, []source{first}
	for range joins {
		s := g.table(outer)
		if g.oneIn(10) {
			s = g.search(scope)
			text += fmt.Sprintf(" %s %s AS %s", pick(g.dice, "JOIN", ",", "LEFT JOIN"), s.table, s.alias)
			scope = append(scope, s)
			continue
		} else if g.oneIn(12) && strings.HasPrefix(first.table, "cte") {
			s = g.aliased(first)
		}
		join, on := pick(g.dice, "JOIN", "JOIN", "INNER JOIN", "CROSS JOIN", ",", "LEFT JOIN", "LEFT OUTER JOIN"), g.link(s, scope)
		if g.oneIn(4) {
			on += " AND " + pick(g.dice, g.indexable(s, scope), "("+g.condition(append(scope, s), 1)+")")
		}
		if g.results != nil {
			c := pick(g.dice, g.results...)
			on += fmt.Sprintf(" AND %s %s %s", c.name, pick(g.dice, ">", "<=", "IS NOT"), g.leaf(scope, c.kind))
		}
		shared := g.sharedNames(s, scope)
		switch {
		case join == ",":
			where, on = append(where, on), ""
		case len(shared) > 0 && g.oneIn(3):
			on = "USING (" + strings.Join(shared[:1+g.IntN(len(shared))], ", ") + ")"
		case len(shared) > 0 && g.oneIn(6):
			join = "NATURAL " + join
			on = ""
		default:
			on = "ON " + on
		}
		text += fmt.Sprintf(" %s %s %s %s", join, s.table, s.alias, on)
		scope = append(scope, s)
	}
	return text, where, scope
}

// from returns a FROM clause with its WHERE, which ties it to the outer query if it is correlated.
func (g *generator) from(outer []source, correlated bool) (string, []source) {
	if !correlated {
		outer = nil
	}
	text, where, scope := g.tables(outer, pick(g.dice, 0, 0, 0, 1, 1, 2)/(1+len(outer)/2))
	if correlated {
		where = append(where, g.link(scope[0], outer))
	}
	return " FROM " + text + g.where(where, scope, outer), scope
}

func (g *generator) where(terms []string, scope, outer []source) string {
	if g.oneIn(3) {
		terms = append(terms, g.indexable(pick(g.dice, scope...), outer))
	}
	if g.oneIn(2) {
		terms = append(terms, "("+g.condition(slices.Concat(scope, outer), 2)+")")
	}
	if terms == nil {
		return ""
	}
	return " WHERE " + strings.Join(terms, " AND ")
}

// stored returns a value that mostly fits a column.
func (g *generator) stored(c column, scope []source) string {
	switch value := g.value(scope, c.kind, g.IntN(3)); {
	case g.oneIn(15):
		return g.value(scope, pick(g.dice, integer, float, text), 1)
	case c.name == "side":
		return g.fill("iif($P, 'red', 'Green')", scope, 1)
	case c.name == "ready":
		return g.fill("$P IS TRUE", scope, 1)
	case c.kind == handle || g.oneIn(3):
		return value
	default:
		return "coalesce(" + value + ", " + g.leaf(nil, c.kind) + ")"
	}
}

func (g *generator) assignments(target source, scope []source) string {
	first, second := pick(g.dice, target.columns[1:]...), pick(g.dice, target.columns[1:]...)
	if g.oneIn(30) {
		first = target.columns[0]
	}
	switch g.IntN(4) {
	case 0:
		return fmt.Sprintf("(%s, %s) = (%s, %s)", first.name, second.name, g.stored(first, scope), g.stored(second, scope))
	case 1:
		return fmt.Sprintf("%s = %s, %q = %s", first.name, g.stored(first, scope), second.name, g.stored(second, scope))
	}
	return first.name + " = " + g.stored(first, scope)
}

func (g *generator) update() string {
	t := g.aliased(pick(g.dice, written...))
	scope := []source{t}
	if g.oneIn(25) {
		return fmt.Sprintf("UPDATE velocity AS %s SET (x, y) = (SELECT p.y, p.z FROM position p WHERE p.handle = %[1]s.handle) WHERE %s",
			t.alias, "handle IN (SELECT handle FROM position)")
	}
	return fmt.Sprintf("UPDATE %s AS %s SET %s%s", t.table, t.alias, g.assignments(t, scope), g.where(nil, scope, nil))
}

// updateFrom often has several matches for a row.
func (g *generator) updateFrom() string {
	t := g.aliased(pick(g.dice, written...))
	from, where, scope := g.tables(nil, pick(g.dice, 0, 0, 1))
	where = append(where, g.link(t, scope))
	scope = append(scope, t)
	return fmt.Sprintf("UPDATE %s AS %s SET %s FROM %s%s", t.table, t.alias, g.assignments(t, scope), from, g.where(where, scope, nil))
}

func (g *generator) insert() string {
	t := pick(g.dice, written...)
	s := g.aliased(pick(g.dice, written...))
	scope := []source{s}
	names, values := []string{"handle"}, []string{s.alias + ".handle"}
	for _, c := range t.columns[1:] {
		if g.oneIn(2) && c.name != "instance" {
			names, values = append(names, c.name), append(values, g.stored(c, scope))
		}
	}
	lacking := fmt.Sprintf(pick(g.dice, "%s.handle NOT IN (SELECT handle FROM %s)", "NOT EXISTS (SELECT 1 FROM %[2]s o WHERE o.handle = %[1]s.handle)"), s.alias, t.table)
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s %s%s LIMIT 6",
		t.table, strings.Join(names, ", "), strings.Join(values, ", "), s.table, s.alias, g.where([]string{lacking}, scope, nil))
}

func (g *generator) spawn() string {
	from, scope := g.from(nil, false)
	return "INSERT INTO entity (template, x, y) SELECT " + g.fill("iif($P, 'pawn', NULL), $F, $N", scope, 1) + from +
		pick(g.dice, "", g.orderBy(scope)) + " LIMIT 3"
}

func (g *generator) remove() string {
	t := g.aliased(pick(g.dice, pick(g.dice, written...), others[0]))
	few := fmt.Sprintf("noise(%s.handle, %d) < 0.06", t.alias, g.IntN(1000))
	return fmt.Sprintf("DELETE FROM %s AS %s%s", t.table, t.alias, g.where([]string{few}, []source{t}, nil))
}
