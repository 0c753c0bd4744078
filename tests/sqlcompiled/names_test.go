package sqlcompiled

import (
	"fmt"
	"slices"
	"strings"
)

// This file has the shapes in which a name must be resolved, or is made up.

// columnsOf returns the first column of each name, as a subquery has them.
func columnsOf(scope []source) (columns []column) {
	for _, s := range scope {
		for _, c := range s.columns {
			if !hasName(columns, c.name) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func hasName(columns []column, name string) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return c.name == name })
}

// starred returns a subquery with a star, which may repeat names or have a column without one, and may be of another.
func (g *generator) starred() source {
	enclosing := g.results
	defer func() { g.results = enclosing }()
	g.results = nil
	from, where, scope := g.tables(nil, pick(g.dice, 0, 0, 1))
	results, columns := "*", columnsOf(scope)
	if g.oneIn(3) {
		s := pick(g.dice, scope...)
		results = s.alias + ".*"
		columns = s.columns
	}
	if g.oneIn(4) {
		results += ", " + g.value(scope, integer, 1) + pick(g.dice, "", " AS handle", " AS level")
	}
	tail := g.where(where, scope, nil)
	if g.oneIn(5) {
		tail += g.orderBy(scope) + pick(g.dice, "", " LIMIT 30")
	}
	return g.aliased(source{table: "(SELECT " + results + " FROM " + from + tail + ")", columns: columns})
}

// constants returns a subquery of one row, whose names are those of other tables.
func (g *generator) constants() source {
	table := fmt.Sprintf("(SELECT %s AS level, %s AS x)", g.constant(integer), g.constant(float))
	return g.aliased(source{table: table, columns: []column{{"level", integer}, {"x", float}}})
}

// sharedNames returns those by which a source can be joined to others. Once the budget is spent, the first is a handle.
func (g *generator) sharedNames(s source, scope []source) (names []string) {
	theirs := columnsOf(scope)
	for _, c := range s.columns {
		if hasName(theirs, c.name) && (g.budget >= 1 || names != nil || c.kind == handle) {
			names = append(names, c.name)
		}
	}
	return names
}

// bareName now and then returns the name of a result, or that of a column which only one source has. Otherwise it is "".
func (g *generator) bareName(scope []source, k kind) string {
	if !g.oneIn(10) {
		return ""
	}
	var names []string
	for _, c := range slices.Concat(g.results, columnsOf(scope)) {
		holders := slices.DeleteFunc(slices.Clone(scope), func(s source) bool { return !hasName(s.columns, c.name) })
		if c.kind == k && len(holders) <= 1 {
			names = append(names, c.name, strings.ToUpper(c.name))
		}
	}
	if names == nil {
		return ""
	}
	return pick(g.dice, names...)
}

// The statements below are small, and have little but such shapes, which in a large one seldom decide the result.

// plain returns a component that has a ref.
func (g *generator) plain() source { return g.aliased(pick(g.dice, written[2:]...)) }

// layered returns a component under some subqueries.
func (g *generator) layered(depth int) source {
	switch {
	case depth == 0:
		return g.plain()
	case g.oneIn(6):
		return g.constants()
	case g.oneIn(3):
		holder, target := g.plain(), g.aliased(pick(g.dice, written...))
		table := fmt.Sprintf("(SELECT * FROM %s %s JOIN %s %s ON %[4]s.handle = %[2]s.%[5]s)",
			holder.table, holder.alias, target.table, target.alias, holder.columns[len(holder.columns)-1].name)
		return g.aliased(source{table: table, columns: columnsOf([]source{holder, target})})
	}
	inner := g.layered(depth - 1)
	scope := []source{inner}
	results, columns := g.projection(scope)
	tail := pick(g.dice, "", "", g.orderBy(scope), g.orderBy(scope), g.orderBy(scope)+" LIMIT 9")
	return g.aliased(source{table: fmt.Sprintf("(SELECT %s FROM %s %s%s)", results, inner.table, inner.alias, tail), columns: columns})
}

// projection returns a star, or results whose names may repeat, be missing, or be those of a component's columns.
func (g *generator) projection(scope []source) (string, []column) {
	if g.oneIn(3) {
		return "*", columnsOf(scope)
	}
	var (
		results []string
		named   source
	)
	for i := range 1 + g.IntN(3) {
		c := pick(g.dice, column{"handle", handle}, column{"handle", handle}, column{"level", integer}, column{"amount", integer})
		result := g.value(scope, c.kind, g.IntN(2))
		if i == 0 || !g.oneIn(3) {
			result += " AS " + c.name
			named.columns = append(named.columns, c)
		}
		results = append(results, result)
	}
	return strings.Join(results, ", "), columnsOf([]source{named})
}

func (g *generator) joinByName() string {
	g.nesting = 0
	left, right := g.layered(g.IntN(3)), g.layered(1+g.IntN(2))
	scope := []source{left, right}
	join := fmt.Sprintf("%s %s NATURAL %s %s %s", left.table, left.alias, pick(g.dice, "JOIN", "JOIN", "LEFT JOIN"), right.table, right.alias)
	if shared := g.sharedNames(right, scope[:1]); shared != nil && g.oneIn(2) {
		join = fmt.Sprintf("%s %s JOIN %s %s USING (%s)", left.table, left.alias, right.table, right.alias, shared[0])
	}
	c := pick(g.dice, g.leaf(scope, integer), g.leaf(scope, integer), "count(*)")
	where := pick(g.dice, "", "", " WHERE "+g.column(scope, handle, integer)+" > 1e300")
	return fmt.Sprintf("SELECT %s a, %s b, %s c FROM %s%s LIMIT 40", g.leaf(scope, handle), g.leaf(scope, integer), c, join, where)
}

// shadowing returns a query in which a result of a subquery has the name of an outer column, and its FROM uses that name.
func (g *generator) shadowing() string {
	inner := g.plain()
	name := pick(g.dice, "x", "y", "q")
	join := fmt.Sprintf(pick(g.dice, "JOIN price ON price.level < %s", "LEFT JOIN price ON price.level = %s", "JOIN near(%s, 0, 2)", "WHERE %s > 1"), name)
	return fmt.Sprintf("SELECT handle a, (SELECT count(*) FROM (SELECT %s AS %s FROM %s %s %s)) b, x c FROM (SELECT *, x AS q FROM position) LIMIT 4",
		g.leaf([]source{inner}, integer), name, inner.table, inner.alias, join)
}
