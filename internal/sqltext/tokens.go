// Package sqltext reads SQL as text: its tokens, its statements and its names. It leaves the grammar to SQLite.
package sqltext

import (
	"iter"
	"slices"
	"strings"
)

// A Kind classifies a token.
type Kind uint8

// The kinds of token.
const (
	Word      Kind = iota // a keyword, a bare name or a number
	Name                  // a quoted name
	String                // a string literal
	Parameter             // ?, ?1, :a, @a or $a
	Symbol                // any other single character
	Unclosed              // a string, name or comment that runs to the end of the text
)

// A Token is a piece of SQL other than space or a comment.
type Token struct {
	Kind   Kind
	Text   string
	Offset int
}

// Is reports whether the token is the given keyword or symbol. The lengths keep ſ from passing for s.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// IsAny reports whether the token is one of the given keywords or symbols.
func (t Token) IsAny(texts ...string) bool { return slices.ContainsFunc(texts, t.Is) }

// End is the offset just after the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Unquoted returns the name that the token spells.
func (t Token) Unquoted() string {
	if t.Kind != Name && t.Kind != String {
		return t.Text
	}
	quote, inner := t.Text[:1], t.Text[1:len(t.Text)-1]
	if quote == "[" {
		return inner
	}
	return strings.ReplaceAll(inner, quote+quote, quote)
}

// Quote returns name as a quoted identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteString returns text as a string literal.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteAll returns names as a list of quoted identifiers.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Tokens returns the tokens of sql.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(sql); {
			if n := blank(sql[at:]); n > 0 {
				at += n
				continue
			}
			kind, n := scan(sql[at:])
			if !yield(Token{kind, sql[at : at+n], at}) {
				return
			}
			at += n
		}
	}
}

// blank returns the length of the space or the closed comment that s starts with.
func blank(s string) int {
	switch {
	case strings.IndexByte(" \t\n\f\r", s[0]) >= 0:
		return len(s) - len(strings.TrimLeft(s, " \t\n\v\f\r")) // To SQLite, \v is space only after other space.
	case strings.HasPrefix(s, "\ufeff"):
		return len("\ufeff")
	case strings.HasPrefix(s, "--"):
		line, _, _ := strings.Cut(s, "\n")
		return len(line)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return end + 4
		}
	}
	return 0
}

func scan(s string) (Kind, int) {
	switch c := s[0]; {
	case strings.HasPrefix(s, "/*"):
		return Unclosed, len(s)
	case c == '\'':
		return quoted(s, String, c)
	case c == '"' || c == '`':
		return quoted(s, Name, c)
	case c == '[':
		return quoted(s, Name, ']')
	case c == '?':
		return Parameter, len(s) - len(strings.TrimLeft(s[1:], "0123456789"))
	case (c == ':' || c == '@' || c == '$' || c == '#') && named(s) > 0:
		return Parameter, named(s)
	case word(s) > 0:
		return Word, word(s)
	}
	return Symbol, 1
}

func quoted(s string, kind Kind, closer byte) (Kind, int) {
	for i := 1; i < len(s); i++ {
		if s[i] != closer {
			continue
		}
		if closer == ']' || i+1 == len(s) || s[i+1] != closer {
			return kind, i + 1
		}
		i++
	}
	return Unclosed, len(s)
}

// named returns the length of the named parameter that s starts with, or 0. As in Tcl, a name may hold :: and end with
// anything but space in brackets, where a quote or a semicolon is not one.
func named(s string) int {
	n, letters := 1, 0
	for {
		if w := word(s[n:]); w > 0 {
			n, letters = n+w, letters+w
		} else if strings.HasPrefix(s[n:], "::") {
			n += 2
		} else if letters == 0 {
			return 0
		} else {
			break
		}
	}
	if !strings.HasPrefix(s[n:], "(") {
		return n
	}
	end := strings.IndexAny(s[n:], ") \t\n\v\f\r")
	if end < 0 {
		return len(s)
	}
	n += end
	if s[n] == ')' {
		n++
	}
	return n
}

func word(s string) int {
	for i := range len(s) {
		c := s[i]
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && c < 0x80 && c != '_' && c != '$' && (c < '0' || c > '9') {
			return i
		}
	}
	return len(s)
}
