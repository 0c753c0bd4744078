// Package complete knows which names can stand where in a statement, for the Tab key and for mistyped names.
package complete

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// Names is what a world offers to a statement.
type Names struct {
	Tables    []Table
	Unloaded  []string // the tables that can follow "unloaded."; none if no entity is unloaded
	Functions []string
	Templates []string
	Values    []string // of enums
}

// A Table is anything that can follow FROM.
type Table struct {
	Name    string
	Columns []string
}

// TableNames returns the name of each table.
func (n Names) TableNames() []string {
	names := make([]string, len(n.Tables))
	for i, t := range n.Tables {
		names[i] = t.Name
	}
	return names
}

func (n Names) table(name string) (Table, bool) {
	i := slices.IndexFunc(n.Tables, func(t Table) bool { return strings.EqualFold(t.Name, name) })
	if i < 0 {
		return Table{}, false
	}
	return n.Tables[i], true
}

// A scope is the tables that a statement names, by name and by alias.
type scope []Table

func (n Names) scope(tokens []sqltext.Token) scope {
	var s scope
	for i, token := range tokens {
		table, ok := n.table(token.Unquoted())
		if !ok || !isName(token) || !tableFollows(tokens[:i]) {
			continue
		}
		s = append(s, table)
		rest := tokens[i+1:]
		if len(rest) > 0 && rest[0].Is("(") { // near(x, y, r) n
			for depth := 0; len(rest) > 0; {
				depth += nesting(rest[0])
				rest = rest[1:]
				if depth == 0 {
					break
				}
			}
		}
		if len(rest) > 0 && rest[0].Is("AS") {
			rest = rest[1:]
		}
		if len(rest) > 0 && isName(rest[0]) && !isKeyword(rest[0].Text) {
			s = append(s, Table{rest[0].Unquoted(), table.Columns})
		}
	}
	return s
}

// columns returns the columns that can follow "qualifier.", or stand alone if that is empty. While a statement names no
// table, they are those of every table.
func (n Names) columns(s scope, qualifier string) []string {
	if qualifier != "" {
		table, _ := Names{Tables: slices.Concat(s, n.Tables)}.table(qualifier)
		return table.Columns
	}
	if len(s) == 0 {
		s = n.Tables
	}
	var columns []string
	for _, table := range s {
		columns = append(columns, table.Columns...)
	}
	return columns
}

// tableFollows reports whether the name of a table comes after the tokens.
func tableFollows(before []sqltext.Token) bool {
	if len(before) == 0 {
		return false
	}
	if afterUnloaded(before) {
		return tableFollows(before[:len(before)-2])
	}
	if last := before[len(before)-1]; !last.Is(",") {
		return last.IsAny("FROM", "JOIN", "INTO", "UPDATE")
	}
	depth := 0
	for _, token := range slices.Backward(before) {
		depth += nesting(token)
		if depth > 0 {
			return false
		}
		if depth == 0 && token.IsAny("FROM", "SELECT", "SET", "BY", "VALUES", "WITH", "LIMIT") {
			return token.Is("FROM")
		}
	}
	return false
}

// afterUnloaded reports whether the tokens end in "unloaded.".
func afterUnloaded(tokens []sqltext.Token) bool {
	n := len(tokens)
	return n >= 2 && tokens[n-1].Is(".") && strings.EqualFold(tokens[n-2].Unquoted(), "unloaded")
}

func nesting(t sqltext.Token) int {
	if t.Is("(") {
		return 1
	}
	if t.Is(")") {
		return -1
	}
	return 0
}

func isName(t sqltext.Token) bool { return t.Kind == sqltext.Word || t.Kind == sqltext.Name }
