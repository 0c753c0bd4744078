package sqlparse

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// maxTokens keeps the work on a statement, and the depth of its tree, small. Longer ones are data, and not rules.
const maxTokens = 10_000

// A parser walks the tokens of one statement.
type parser struct {
	tokens     []sqltext.Token // ending with an empty one
	next       int
	parameters []string // in SQLite's numbering
}

var (
	number    = regexp.MustCompile(`^(0[xX][0-9a-fA-F_]+|([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9_]+)?)`)
	operators = []string{"<=", ">=", "<>", "!=", "==", "<<", ">>", "||", "->"}
)

// newParser joins the pieces in which package sqltext gives numbers and operators.
func newParser(text string) *parser {
	p := &parser{}
	end := 0
	for t := range sqltext.Tokens(text) {
		if t.Offset < end || t.Kind == sqltext.Unclosed {
			continue
		}
		rest := text[t.Offset:]
		if startsNumber(rest) {
			t.Kind, t.Text = sqltext.Word, number.FindString(rest)
		} else if len(rest) > 1 && slices.Contains(operators, rest[:2]) {
			t.Text = rest[:2]
		}
		if len(p.tokens) == maxTokens {
			Decline(t.Offset, "a statement of more than "+strconv.Itoa(maxTokens)+" tokens")
		}
		p.tokens = append(p.tokens, t)
		end = t.End()
	}
	p.tokens = append(p.tokens, sqltext.Token{Kind: sqltext.Symbol, Offset: end})
	return p
}

func startsNumber(text string) bool {
	text = strings.TrimPrefix(text, ".")
	return text != "" && text[0] >= '0' && text[0] <= '9'
}

func (p *parser) peek() sqltext.Token { return p.ahead(0) }

func (p *parser) ahead(n int) sqltext.Token { return p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (p *parser) advance() sqltext.Token {
	t := p.peek()
	p.next = min(p.next+1, len(p.tokens)-1)
	return t
}

// end is the offset after the last token that was taken.
func (p *parser) end() int { return p.tokens[p.next-1].End() }

// take passes the words if they all come next.
func (p *parser) take(words ...string) bool {
	for i, word := range words {
		if !p.ahead(i).Is(word) {
			return false
		}
	}
	p.next += len(words)
	return true
}

func (p *parser) expect(words ...string) {
	if !p.take(words...) {
		p.unexpected()
	}
}

// unexpected declines what starts at the next token.
func (p *parser) unexpected() {
	t := p.peek()
	switch word := strings.ToUpper(t.Text); word {
	case "OVER", "WINDOW":
		Decline(t.Offset, "a window function")
	case "RIGHT", "FULL":
		Decline(t.Offset, word+" JOIN")
	case "||", "->":
		Decline(t.Offset, "the operator "+word)
	case "":
		Decline(t.Offset, "the end of the statement")
	default:
		Decline(t.Offset, word)
	}
}

// reserved are the keywords that can follow an expression or a table, or start one, and so are not taken for names.
var reserved = strings.Fields(`ALL AND AS BETWEEN CASE COLLATE CROSS CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP DEFAULT
	DISTINCT ELSE ESCAPE EXCEPT EXISTS FROM FULL GLOB GROUP HAVING IN INDEXED INNER INTERSECT IS ISNULL JOIN LEFT LIKE
	LIMIT MATCH NATURAL NOT NOTNULL NULL ON ORDER OUTER REGEXP RETURNING RIGHT SELECT SET THEN UNION USING VALUES WHEN
	WHERE WINDOW`)

func isName(t sqltext.Token) bool {
	return t.Kind == sqltext.Name || t.Kind == sqltext.Word && !startsNumber(t.Text) && !t.IsAny(reserved...)
}

// name takes any word, so it is for places where a name must come.
func (p *parser) name() Name {
	if t := p.peek(); t.Kind == sqltext.Symbol || t.Kind == sqltext.Parameter || startsNumber(t.Text) {
		p.unexpected()
	}
	t := p.advance()
	return Name{t.Unquoted(), Span{t.Offset, t.End()}}
}

// names reads a list in brackets, if one comes.
func (p *parser) names() []Name {
	if !p.take("(") {
		return nil
	}
	names := list(p, p.name)
	p.expect(")")
	return names
}

func (p *parser) alias() Name {
	if p.take("AS") || isName(p.peek()) || p.peek().Kind == sqltext.String {
		return p.name()
	}
	return Name{}
}

func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.take(",") {
		items = append(items, item())
	}
	return items
}

// parameterIndex numbers a parameter as SQLite does, but from 0. A statement has numbered ones alone, or none.
func (p *parser) parameterIndex(text string) int {
	if n, err := strconv.Atoi(text[1:]); err == nil && text[0] == '?' {
		return n - 1
	}
	if i := slices.Index(p.parameters, text); i >= 0 && text != "?" {
		return i
	}
	p.parameters = append(p.parameters, text)
	return len(p.parameters) - 1
}
