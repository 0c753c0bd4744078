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
