package complete

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// SQL returns what can replace the word that ends at the cursor, and that word. Before and after are the text on either
// side of the cursor, the statement's earlier lines included.
func (n Names) SQL(before, after string) (word string, choices []string) {
	tokens := slices.Collect(sqltext.Tokens(before))
	if last := len(tokens) - 1; last >= 0 && tokens[last].End() == len(before) {
		if kind := tokens[last].Kind; kind == sqltext.Word || kind == sqltext.Unclosed {
			word = tokens[last].Text
			tokens = tokens[:last]
		}
	}
	for i, token := range slices.Backward(tokens) {
		if token.Is(";") {
			tokens = tokens[i+1:]
			break
		}
	}
	if strings.HasPrefix(word, "'") {
		return word, matching(word[1:], slices.Concat(n.Templates, n.Values), literal)
	}
	prefix, quoted := strings.CutPrefix(word, `"`)
	spell := identifier
	if quoted {
		spell = sqltext.Quote
	}
	switch {
	case len(tokens) == 0:
		return word, matchingKeywords(word, openers)
	case tableFollows(tokens) && afterUnloaded(tokens):
		return word, matching(prefix, n.Unloaded, spell)
	case tableFollows(tokens):
		return word, n.matchingTables(prefix, spell)
	}
	s := n.scope(slices.AppendSeq(slices.Clone(tokens), sqltext.Tokens(after)))
	if last := len(tokens) - 1; last > 0 && tokens[last].Is(".") {
		return word, matching(prefix, n.columns(s, tokens[last-1].Unquoted()), spell)
	}
	if endsOperand(tokens) {
		return word, matchingKeywords(word, keywords)
	}
	choices = matching(prefix, n.columns(s, ""), spell)
	if word == "" {
		return word, choices
	}
	if len(choices) == 0 { // The world's own names come first, so that the many functions do not get in their way.
		choices = slices.Concat(
			n.matchingTables(prefix, spell),
			matching(word, n.Functions, func(name string) string { return name + "(" }))
	}
	return word, append(choices, matchingKeywords(word, keywords)...)
}

// matchingTables offers the engine's own tables only where none of the game's fits, so that "e" stays "entity".
func (n Names) matchingTables(prefix string, spell func(string) string) []string {
	own := slices.DeleteFunc(n.TableNames(), func(name string) bool { return strings.HasPrefix(name, "ecs_") || name == "json_each" })
	choices := matching(prefix, own, spell)
	if len(n.Unloaded) > 0 {
		choices = append(choices, Words(prefix, []string{"unloaded."})...)
	}
	if len(choices) == 0 {
		return matching(prefix, n.TableNames(), spell)
	}
	return choices
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// endsOperand reports whether the tokens end in a value or a table, which only an operator or a keyword can follow.
func endsOperand(tokens []sqltext.Token) bool {
	last := tokens[len(tokens)-1]
	if last.Is("*") && len(tokens) > 1 {
		return tokens[len(tokens)-2].IsAny("SELECT", ",", ".")
	}
	return last.Is(")") || last.Kind != sqltext.Symbol && !isKeyword(last.Text) && !last.Is("PRAGMA")
}

// Words returns the words that start with prefix in any case, sorted.
func Words(prefix string, words []string) []string {
	return matching(prefix, words, func(word string) string { return word })
}

func matching(prefix string, names []string, spell func(string) string) []string {
	var found []string
	for _, name := range names {
		if strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix)) {
			found = append(found, spell(name))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// matchingKeywords answers in the case that the user types in.
func matchingKeywords(word, keywords string) []string {
	if word != strings.ToUpper(word) {
		keywords = strings.ToLower(keywords)
	}
	return matching(word, strings.Fields(keywords), func(keyword string) string { return keyword + " " })
}

// identifier quotes a name only if SQLite needs that.
func identifier(name string) string {
	for token := range sqltext.Tokens(name) {
		if token.Kind == sqltext.Word && token.Text == name && !isKeyword(name) && (name[0] < '0' || name[0] > '9') {
			return name
		}
	}
	return sqltext.Quote(name)
}
