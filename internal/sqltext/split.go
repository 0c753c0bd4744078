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
	const longestHead = 6 // EXPLAIN QUERY PLAN CREATE TEMP TRIGGER
	var (
		statements []Statement
		head       []Token // the first few tokens of the statement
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
		if len(head) < longestHead {
			head = append(head, t)
		}
		prev, last = last, t
	}
	finish(false)
	return statements
}

// A trigger's body holds semicolons, and ends at "; END".
func isTrigger(head []Token) bool {
	take := func(word string) bool {
		found := len(head) > 0 && head[0].Is(word)
		if found {
			head = head[1:]
		}
		return found
	}
	_ = take("EXPLAIN") && take("QUERY") && take("PLAN")
	return take("CREATE") && (take("TRIGGER") || (take("TEMP") || take("TEMPORARY")) && take("TRIGGER"))
}

// Place returns the line and the column, both from 1, of an offset in text.
func Place(text string, offset int) (line, column int) {
	before := strings.TrimPrefix(text[:min(max(offset, 0), len(text))], "\ufeff")
	start := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[start:]) + 1
}

// PlaceWithin turns a line and a column in the statement that starts at an offset of a script into those of the script.
func PlaceWithin(script string, offset, line, column int) (int, int) {
	firstLine, firstColumn := Place(script, offset)
	if line > 1 {
		return firstLine + line - 1, column
	}
	return firstLine, firstColumn + max(column, 1) - 1
}
