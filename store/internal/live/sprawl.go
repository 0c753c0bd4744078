package live

import (
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// sprawls guesses whether SQLite would make huge expressions of a statement. It merges a subquery by copying a column's
// expression to each place that names it, so thirty that each select x + x make a billion terms, and nothing can
// interrupt that. Such a statement is prepared with its subqueries kept apart, which gives the same rows.
func sprawls(tokens []sqltext.Token) bool {
	const maxTerms = 1 << 18
	selects := 0
	for _, t := range tokens {
		if t.Is("SELECT") {
			selects++
		}
	}
	if selects < 3 {
		return false
	}
	w := weigher{tokens: tokens, terms: map[string]float64{}}
	w.group(nil)
	return w.most > maxTerms
}

// A weigher counts the terms that each name would stand for. It knows no scopes, so it may count too many.
type weigher struct {
	tokens []sqltext.Token
	next   int
	terms  map[string]float64
	most   float64
	depth  int
}

func (w *weigher) nested(columns []string) []string {
	const maxDepth = 1000 // which SQLite refuses
	if w.depth == maxDepth {
		w.next = len(w.tokens)
	}
	w.depth++
	defer func() { w.depth-- }()
	return w.group(columns)
}

// group reads up to a closing bracket, and returns the names in it outside its subqueries. Columns are those that a CTE
// gives to its results.
func (w *weigher) group(columns []string) (names []string) {
	var results [][]string // the names in each
	var lastGroup []string
	selecting := false
	for ; w.next < len(w.tokens) && !w.tokens[w.next].Is(")"); w.next++ {
		var met []string
		switch t := w.tokens[w.next]; {
		case t.Is("("):
			w.next++
			lastGroup = w.nested(lastGroup)
			met = lastGroup
		case t.Is("SELECT") || selecting && t.Is(","):
			selecting = true
			results = append(results, nil)
		case t.Is("FROM"):
			selecting = false
		case t.IsAny("AS", "NOT", "MATERIALIZED"):
		case t.Kind == sqltext.Word || t.Kind == sqltext.Name:
			lastGroup = nil
			met = []string{strings.ToLower(t.Unquoted())}
		}
		if selecting {
			results[len(results)-1] = append(results[len(results)-1], met...)
		} else {
			names = append(names, met...)
		}
	}
	if results == nil {
		return names
	}
	w.define(results, columns)
	return nil
}

// define weighs the results of a SELECT, whose subqueries have been weighed. The last name of a result is its own.
func (w *weigher) define(results [][]string, columns []string) {
	defined := map[string]float64{}
	for i, names := range results {
		if len(names) == 0 {
			continue
		}
		own := names[len(names)-1]
		if i < len(columns) {
			own = columns[i]
		} else if len(names) > 1 {
			names = names[:len(names)-1]
		}
		for _, name := range names {
			defined[own] += max(w.terms[name], 1)
		}
	}
	for name, terms := range defined {
		w.terms[name] = max(w.terms[name], terms)
		w.most = max(w.most, terms)
	}
}
