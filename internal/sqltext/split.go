package sqltext

import (
	"strings"
	"unicode/utf8"
)

// A Statement is one statement of a script, from its first token to its last, without the semicolon.
type Statement struct {
	Text   string
	Offset int  // in the script
	Closed bool // whether a semicolon ends it
}

// Split cuts a script into its statements, leaving out the empty ones.
func Split(script string) []Statement {
	var (
		statements []Statement
		head       []Token // the first three tokens of the statement
		last, prev Token
	)
	finish := func(closed bool) {
		if len(head) > 0 && (head[0].Kind != Unclosed || head[0].Text[0] != '/') {
			statements = append(statements, Statement{script[head[0].Offset:last.End()], head[0].Offset, closed})
		}
		head = head[:0]
	}
	for t := range Tokens(script) {
		if t.Is(";") && (!isTrigger(head) || prev.Is(";") && last.Is("END")) {
			finish(true)
			continue
		}
		if len(head) < 3 {
			head = append(head, t)
		}
		prev, last = last, t
	}
	finish(false)
	return statements
}

// A trigger's body holds semicolons, and ends at "; END".
func isTrigger(head []Token) bool {
	return len(head) == 3 && head[0].Is("CREATE") &&
		(head[1].Is("TRIGGER") || (head[1].Is("TEMP") || head[1].Is("TEMPORARY")) && head[2].Is("TRIGGER"))
}

// Place returns the line and the column, both from 1, of an offset in text.
func Place(text string, offset int) (line, column int) {
	before := strings.TrimPrefix(text[:min(max(offset, 0), len(text))], "\ufeff")
	start := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[start:]) + 1
}
