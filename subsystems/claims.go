package subsystems

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

var (
	sqlComment = regexp.MustCompile(`--.*|(?s:/\*.*?\*/)`)
	sqlClaim   = regexp.MustCompile(`(?i)^--\s*owns\s*:(.*)`)
)

// claimsIn returns the components that the "-- owns:" comments of some SQL name.
func claimsIn(w *store.World, source, text string) (claims []string, err error) {
	for offset, comment := range commentsIn(text) {
		claim := sqlClaim.FindStringSubmatch(comment)
		if claim == nil {
			continue
		}
		for name := range strings.SplitSeq(claim[1], ",") {
			c, err := w.Component(strings.TrimSpace(name))
			if err != nil {
				line, column := sqltext.Place(text, offset)
				return nil, &store.SQLError{Name: source, Line: line, Column: column, Err: err}
			}
			claims = append(claims, c.Name())
		}
	}
	return claims, nil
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
