// Package screen refuses a file that could run code of its own, or whose tables a save would not keep whole.
package screen

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

// A stranger's file must not run SQL of its own while it is read, checked, copied or saved to, where nothing can cancel
// it. The screens read only sqlite_schema, so they come before every other query.

// names refuses objects that pass for others, and returns all but the guards.
func names(conn *sqlite.Conn) (objects []format.Extra, err error) {
	if err := conn.Select(&objects, "SELECT lower(type) AS type, name, coalesce(sql, '') AS sql FROM sqlite_schema"); err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(e format.Extra) bool { return e.Type == "trigger" && strings.HasPrefix(e.Name, format.GuardPrefix) })
	seen := map[string]bool{}
	for _, e := range objects {
		switch name := Fold(e.Name); {
		case e.Type == "trigger": // Their names are apart from the others'.
		case seen[name] || strings.ContainsRune(name, 0):
			return nil, format.Damaged("sqlite_schema has a forged row for %q", e.Name)
		case strings.HasPrefix(name, "pragma_"):
			return nil, format.Damaged("the %s %s hides one of SQLite's own; rename it", e.Type, e.Name)
		default:
			seen[name] = true
		}
	}
	return objects, nil
}

// code refuses objects that run code when a table is read or written.
func code(objects []format.Extra) error {
	for _, e := range objects {
		switch {
		case e.Type == "trigger":
			return format.Damaged("it has the trigger %s; a world cannot have triggers of its own, so drop it", e.Name)
		case e.SQL != "" && (len(sqltext.Split(e.SQL)) != 1 || !isPlainCreate(e.SQL)):
			return format.Damaged("%s is not an ordinary table, view or index; a world cannot have virtual tables", e.Name)
		case e.Type != "view":
			tokens := slices.Collect(sqltext.Tokens(e.SQL))
			if what := costly(tokens, e.Type == "index"); what != "" {
				return format.Damaged("the %s %s computes with %s; an index or a generated column may use only arithmetic, comparisons and %s",
					e.Type, e.Name, what, cheapFunctions)
			}
			if name := chained(tokens); name != "" {
				return format.Damaged("the table %s computes a column from another generated column, %s; write it in terms of stored ones", e.Name, name)
			}
		}
	}
	return nil
}

// Fold returns a name as SQLite compares it, which folds only ASCII.
func Fold(name string) string { return strings.Map(lowerASCII, name) }

func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func isPlainCreate(sql string) bool {
	lower := Fold(sql)
	return slices.ContainsFunc([]string{"table", "view", "index", "unique index"}, func(kind string) bool {
		return strings.HasPrefix(lower, "create "+kind+" ")
	})
}

// These take time in proportion to their arguments, and give nothing much longer.
const cheapFunctions = "abs, coalesce, ifnull, iif, length, lower, max, min, nullif, round, substr, upper"

// costly returns the first function or operator that could take long or make a value grow, among those that SQLite
// runs for each row of a table or an index. CHECKs are never run, and a DEFAULT only for a column that is left out.
func costly(tokens []sqltext.Token, index bool) string {
	const keywords = "and, or, not, in, is, between, case, when, then, else, cast, where"
	depth := 0
	from := -1 // the depth at which the expression that we are in began
	for i := 1; i < len(tokens); i++ {
		before, t := tokens[i-1], tokens[i]
		among := func(list string) bool {
			return slices.Contains(strings.Split(list, ", "), Fold(before.Unquoted()))
		}
		switch {
		case t.Is("(") && from < 0 && (index || before.Is("AS")):
			from = depth
		case from < 0:
		case t.Is("(") && before.Kind != sqltext.Symbol && !among(cheapFunctions) && !among(keywords):
			return before.Text + "()"
		case t.Is("LIKE") || t.Is("GLOB"):
			return t.Text
		case t.Is("|") && before.Is("|"), t.Is(">") && before.Is("-"):
			return before.Text + t.Text
		}
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
			if depth == from && !index {
				from = -1
			}
		}
	}
	return ""
}

// chained returns a generated column that another is computed from. SQLite expands each use anew, so a chain of them
// doubles the work at every link.
func chained(tokens []sqltext.Token) string {
	if !slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.Is("AS") }) {
		return ""
	}
	generated := map[string]bool{}
	var (
		used      []string // the names in the expressions of generated columns
		column    string   // whose definition we are in
		computing bool     // whether we are in its expression
		depth     int
	)
	for i := 1; i < len(tokens); i++ {
		before, t := tokens[i-1], tokens[i]
		name := Fold(t.Unquoted())
		switch {
		case depth == 1 && (before.Is("(") || before.Is(",")):
			column = name
		case depth == 1 && before.Is("AS") && t.Is("("):
			generated[column] = true
			computing = true
		case computing && (t.Kind == sqltext.Word || t.Kind == sqltext.Name):
			used = append(used, name)
		}
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
			computing = computing && depth > 1
		}
	}
	if i := slices.IndexFunc(used, func(name string) bool { return generated[name] }); i >= 0 {
		return used[i]
	}
	return ""
}
