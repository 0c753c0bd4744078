package sqldiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// A statement names the table that it writes as main.NAME, and those that it reads without a prefix.
type statement struct {
	kind, text string
	target     string // empty for a SELECT
	ordered    bool
}

func (g *generator) from(joins int) (text string, scope []source) {
	scope = []source{g.source(pick(g, g.tables...))}
	text = scope[0].String()
	for range joins {
		s := g.source(pick(g, g.tables...))
		join := pick(g, "JOIN", "JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		text, scope = fmt.Sprintf("%s %s %s ON %s", text, join, s, g.correlation(s, scope, 0)), append(scope, s)
	}
	return text, scope
}

func (g *generator) query() statement {
	from, scope := g.from(pick(g, 0, 0, 0, 1, 1, 2))
	from = " FROM " + from
	if len(scope) == 1 || g.oneIn(2) {
		from += " WHERE " + g.predicate(scope, 2)
	}
	plain := func() string { text, _ := g.column(scope); return text }
	st := statement{kind: "SELECT"}
	switch g.IntN(8) {
	case 0:
		group := plain()
		st.text = fmt.Sprintf("SELECT %s, count(*), count(%s), min(%s), max(%s), sum(CAST(%s AS INT) %% 100)%s GROUP BY 1",
			group, plain(), plain(), plain(), plain(), from)
	case 1:
		st.text = fmt.Sprintf("SELECT count(*), count(DISTINCT %s), max(%s)%s", plain(), plain(), from)
	case 2:
		st.text = "SELECT DISTINCT " + g.list(1+g.IntN(2), plain) + from
	case 3:
		st.ordered = true
		st.text = fmt.Sprintf("SELECT %s, %s%s ORDER BY 1 %s, 2 LIMIT %d OFFSET %d", plain(), plain(), from, pick(g, "ASC", "DESC"), 1+g.IntN(9), g.IntN(3))
	case 4:
		outer := source{table{keys: []column{{"a", schema.TypeRef}, {"b", schema.TypeString}}}, "v"}
		st.text = fmt.Sprintf("WITH v AS (SELECT %s AS a, %s AS b%s) SELECT * FROM v WHERE v.a %s %s", plain(), plain(), from,
			pick(g, "=", "<", ">="), g.operand(schema.TypeInt, []source{outer}, 0))
	default:
		st.text = "SELECT " + scope[0].key() + ", " + plain() + ", " + g.operand(schema.TypeInt, scope, 1) + from
	}
	return st
}

// stored returns a value to write, which mostly fits. A float32 is always exact, since a plain table would not round it.
func (g *generator) stored(c column, scope []source) string {
	switch {
	case c.kind == schema.TypeFloat32:
		return fmt.Sprintf(pick(g, "%s", "'%s'", "CAST(%s AS INT)"), g.literal(c.kind))
	case len(scope) > 0 && g.oneIn(3):
		return g.operand(c.kind, scope, 1)
	case g.oneIn(8):
		return g.odd(c.kind)
	}
	return g.literal(c.kind)
}

func (g *generator) write() statement {
	t := g.source(pick(g, g.tables...))
	target, scope := "main."+t.String(), []source{t}
	st := statement{target: t.name}
	switch n := g.IntN(10); {
	case n < 4 && t.name == "entity":
		st.kind, st.text = "INSERT", fmt.Sprintf("INSERT INTO main.entity (%s) VALUES (%d)", pick(g, "handle", "rowid"), 1000+g.aliases)
	case n < 1 || t.name == "entity":
		st.kind, st.text = "DELETE", fmt.Sprintf("DELETE FROM %s WHERE %s AND %s.handle %% 4 = %d", target, g.predicate(scope, 1), t.alias, g.IntN(4))
	case n < 4 || len(t.fields) == 0:
		st.kind, st.text = "INSERT", g.insert(t.table)
	case n < 5:
		free := fmt.Sprintf("(SELECT max(handle) FROM entity WHERE handle NOT IN (SELECT handle FROM %s))", sqltext.Quote(t.name))
		st.kind, st.text = "UPDATE of a key", fmt.Sprintf("UPDATE %s SET handle = coalesce(%s, 2) WHERE handle = %s",
			target, pick(g, free, free, g.value(schema.TypeRef)), g.literal(schema.TypeRef))
	case n < 8:
		st.kind, st.text = "UPDATE", fmt.Sprintf("UPDATE %s SET %s WHERE %s", target, g.assignments(t, scope), g.predicate(scope, 2))
	default:
		st.kind, st.text = "UPDATE FROM", g.updateFrom(t)
	}
	return st
}

func (g *generator) assignments(t source, scope []source) string {
	return g.list(1+g.IntN(2), func() string {
		c := pick(g, t.fields...)
		return sqltext.Quote(c.name) + " = " + g.stored(c, scope)
	})
}

// updateFrom either has one match for each row, or many and a value that depends on none.
func (g *generator) updateFrom(t source) string {
	s := g.source(pick(g, g.tables...))
	if g.oneIn(2) {
		return fmt.Sprintf("UPDATE main.%s SET %s FROM %s WHERE %s", t, g.assignments(t, []source{t}), s, g.correlation(s, []source{t}, 1))
	}
	c := pick(g, t.fields...)
	sums := source{table{keys: []column{{"k", schema.TypeRef}, {"v", c.kind}, {"n", schema.TypeInt}}}, "sums"}
	value := "sums.n"
	if c.kind != schema.TypeFloat32 {
		value = g.like(c.kind, []source{sums})
	}
	return fmt.Sprintf("UPDATE main.%s SET %s = %s FROM (SELECT %s AS k, max(%s) AS v, count(*) AS n FROM %s GROUP BY 1) AS sums WHERE sums.k = %s.handle",
		t, sqltext.Quote(c.name), value, s.at(pick(g, s.ofKind(schema.TypeRef)...)), g.like(c.kind, []source{s}), s, t.alias)
}

func (t table) ofKind(kind schema.Type) []column {
	return slices.DeleteFunc(t.columns(), func(c column) bool { return c.kind != kind })
}

// insert gives no NULL but to a ref, since there the live tables take the default.
func (g *generator) insert(t table) string {
	s := g.source(g.tables[len(g.tables)-1])
	names, values := []string{"handle"}, []string{s.alias + ".handle"}
	if len(t.keys) > 1 {
		names, values = append(names, "instance"), append(values, pick(g, "0", "1", "2", "7"))
	}
	for _, c := range t.fields {
		if g.oneIn(3) {
			continue
		}
		value := g.stored(c, []source{s})
		if c.kind != schema.TypeRef {
			value = fmt.Sprintf("coalesce(%s, %s)", value, g.literal(c.kind))
		}
		names, values = append(names, c.name), append(values, value)
	}
	where := fmt.Sprintf("%s.handle NOT IN (SELECT handle FROM %s) ORDER BY 1 %s LIMIT %d", s.alias, sqltext.Quote(t.name), pick(g, "ASC", "DESC"), 1+g.IntN(3))
	if g.oneIn(3) {
		where = s.alias + ".handle = " + g.literal(schema.TypeRef)
	}
	return fmt.Sprintf("INSERT INTO main.%s (%s) SELECT %s FROM %s WHERE %s", sqltext.Quote(t.name), sqltext.QuoteAll(names), strings.Join(values, ", "), s, where)
}

// population returns the statements that give the entities their first rows.
func (g *generator) population(t table) (script []string) {
	for n, h := range g.handles {
		rows := min(g.IntN(4), 1)
		if len(t.keys) > 1 {
			rows = g.IntN(3)
		}
		for instance := 0; instance < rows && (t.name != "weather" || len(script) == 0); instance++ {
			values := []string{fmt.Sprint(h), fmt.Sprint(instance)}[:len(t.keys)]
			for _, c := range t.fields {
				switch {
				case c.name == "code":
					values = append(values, fmt.Sprint(n))
				case c.name == "number":
					values = append(values, fmt.Sprint(n-1))
				case c.kind == schema.TypeRef && g.oneIn(4):
					values = append(values, "NULL")
				default:
					values = append(values, g.literal(c.kind))
				}
			}
			script = append(script, fmt.Sprintf("INSERT INTO %s VALUES (%s)", sqltext.Quote(t.name), strings.Join(values, ", ")))
		}
	}
	return script
}
