package subsystems

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/store"
)

var (
	sqlComment   = regexp.MustCompile(`--.*|(?s:/\*.*?\*/)`)
	sqlClaim     = regexp.MustCompile(`(?i)^--\s*owns\s*:(.*)`)
	sqlDirective = regexp.MustCompile(`(?i)^--[\s\pZ]*ecsql[\s\pZ]*:([\s\pZ]*)(\w+)(?::[\s\pZ])?[\s\pZ]*(.*)`)

	directiveWords = []string{"every", "when", "isolated"}
)

// An sqlSource is the text of an SQL subsystem.
type sqlSource struct {
	world      *store.World
	name, text string
}

// applyDirectives gives a part what the comments of its SQL ask for.
func (src sqlSource) applyDirectives(p *part) error {
	for offset, comment := range commentsIn(src.text) {
		var err error
		if claim := sqlClaim.FindStringSubmatch(comment); claim != nil {
			err = src.claim(p, claim[1])
		} else if directive := sqlDirective.FindStringSubmatch(comment); directive != nil {
			spaced, word, rest := directive[1] != "", strings.ToLower(directive[2]), directive[3]
			if spaced && !slices.Contains(directiveWords, word) {
				continue // It is prose, such as "-- ecsql: a pond of fish".
			}
			err = src.direct(p, word, rest, offset+len(comment)-len(rest))
		}
		if err != nil {
			return src.locate(err, offset)
		}
	}
	return nil
}

// locate gives an error a place, unless it has one.
func (src sqlSource) locate(err error, offset int) error {
	if _, located := errors.AsType[*store.SQLError](err); located {
		return err
	}
	line, column := sqltext.Place(src.text, offset)
	return &store.SQLError{Name: src.name, Line: line, Column: column, Err: err}
}

func (src sqlSource) claim(p *part, names string) error {
	for name := range strings.SplitSeq(names, ",") {
		c, err := src.world.Component(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		p.claims = append(p.claims, c.Name())
	}
	return nil
}

// direct applies one directive, the rest of whose line starts at an offset.
func (src sqlSource) direct(p *part, word, rest string, offset int) error {
	value, _, _ := strings.Cut(rest, "--")
	value = strings.TrimSuffix(strings.TrimSpace(value), ";")
	switch word {
	case "every":
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < 1 {
			return misuse("ecsql:every needs a whole number of ticks, 1 or more, and not %q", value)
		}
		if p.every != 0 {
			return misuse("ecsql:every is given twice; it is for the whole file, so put statements of another rhythm in another")
		}
		p.every = n
	case "isolated":
		if value != "" {
			return misuse("ecsql:isolated takes nothing after it, but has %q", value)
		}
		p.isolated = true
	case "when":
		holds, err := src.condition(rest, offset)
		if err != nil {
			return err
		}
		p.when = append(p.when, holds)
	default:
		return misuse("ecsql:%s is not a directive, as every, when and isolated are%s", word, suggest.Hint(word, directiveWords))
	}
	return nil
}

// condition prepares an expression that stands at an offset. It holds where a WHERE would.
func (src sqlSource) condition(text string, offset int) (func(*Tick) (bool, error), error) {
	expression, err := oneExpression(text)
	if err != nil {
		return nil, err
	}
	const opening = "SELECT ("
	query := opening + expression + ") IS TRUE"
	relocate := func(err error) error {
		fault, ok := errors.AsType[*store.SQLError](err)
		if !ok {
			return err
		}
		line, column := sqltext.Place(src.text, offset)
		return &store.SQLError{Name: src.name, Line: line, Column: column + max(fault.Column-1-len(opening), 0), Err: fault.Err}
	}
	if _, err := src.world.Prepare(src.name, query); err != nil {
		return nil, relocate(err)
	}
	return func(t *Tick) (holds bool, err error) {
		// In a Try the fault does not stick as it is, with its place in the query.
		err = t.Try(func(tx *store.Tx) error { return tx.Get(&holds, query) })
		return holds, relocate(err)
	}, nil
}

// oneExpression returns a text up to the end of its last token but for a semicolon, if that can stand in brackets.
func oneExpression(text string) (string, error) {
	tokens := slices.Collect(sqltext.Tokens(text))
	if n := len(tokens); n > 0 && tokens[n-1].Is(";") {
		tokens = tokens[:n-1]
	}
	fault := misuse("ecsql:when needs one whole expression on its line, such as EXISTS (SELECT 1 FROM position)")
	depth := 0
	for _, t := range tokens {
		switch {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
		if depth < 0 || t.Is(";") || t.Kind == sqltext.Unclosed {
			return "", fault
		}
	}
	if len(tokens) == 0 || depth != 0 {
		return "", fault
	}
	return text[:tokens[len(tokens)-1].End()], nil
}

// commentsIn returns the comments of some SQL with their offsets. It looks between the tokens, so not into strings.
func commentsIn(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		gap := 0
		for _, token := range append(slices.Collect(sqltext.Tokens(text)), sqltext.Token{Offset: len(text)}) {
			for _, at := range sqlComment.FindAllStringIndex(text[gap:token.Offset], -1) {
				if !yield(gap+at[0], text[gap+at[0]:gap+at[1]]) {
					return
				}
			}
			gap = token.End()
		}
	}
}
