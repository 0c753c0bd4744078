package complete

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/suggest"
)

// Hint returns what to add to SQLite's message about a statement, such as `; did you mean "hull"?`, or "". The offset
// is the place in the statement that the message is about.
//
// SQLite gives all these faults one code, and names what it missed only in its words. A message that is not recognised
// just goes without a hint.
func (n Names) Hint(statement, message string, offset int) string {
	if strings.Contains(message, "did you mean") {
		return ""
	}
	if _, name, ok := strings.Cut(message, "no such table: "); ok {
		return suggest.Hint(strings.TrimPrefix(name, "unloaded."), n.TableNames())
	}
	if _, name, ok := strings.Cut(message, "no such function: "); ok {
		return suggest.Hint(name, n.Functions)
	}
	tokens := slices.Collect(sqltext.Tokens(statement))
	for _, words := range []string{"no such column: ", "has no column named "} {
		if _, name, ok := strings.Cut(message, words); ok {
			return n.columnHint(n.scope(tokens), name)
		}
	}
	if strings.Contains(message, "syntax error") {
		return n.keywordHint(tokens, offset)
	}
	return ""
}

func (n Names) columnHint(s scope, name string) string {
	qualifier, column, qualified := strings.Cut(name, ".")
	if !qualified {
		qualifier, column = "", name
	} else if _, known := (Names{Tables: s}).table(qualifier); !known {
		return suggest.Hint(qualifier, Names{Tables: s}.TableNames())
	}
	var owners []string
	for _, table := range n.Tables {
		if slices.ContainsFunc(table.Columns, func(c string) bool { return strings.EqualFold(c, column) }) {
			owners = append(owners, table.Name)
		}
	}
	if len(owners) > 0 {
		return fmt.Sprintf("; it is a column of %s", strings.Join(owners, ", "))
	}
	return suggest.Hint(column, n.columns(s, qualifier))
}

// keywordHint looks at the word that SQLite stopped at, and at the one before, which it may have taken for an alias.
func (n Names) keywordHint(tokens []sqltext.Token, offset int) string {
	at := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Offset == offset })
	if at < 0 {
		return ""
	}
	if at == 0 {
		return suggest.Hint(strings.ToUpper(tokens[0].Text), strings.Fields(openers))
	}
	known := slices.Concat(n.TableNames(), n.columns(nil, ""))
	for _, token := range []sqltext.Token{tokens[at], tokens[at-1]} {
		switch named := token.IsAny(known...); {
		case named && isKeyword(token.Text):
			return fmt.Sprintf("; as a name, write %s", sqltext.Quote(token.Text))
		case !named && token.Kind == sqltext.Word && len(token.Text) > 3 && !isKeyword(token.Text):
			if hint := suggest.Hint(strings.ToUpper(token.Text), strings.Fields(keywords)); hint != "" {
				return hint
			}
		}
	}
	return ""
}
