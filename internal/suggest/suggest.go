// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/ecsql/ecsql/internal/ident"
)

// Hint returns `; did you mean "x"?` for the candidate nearest to name, or "" if none is near.
func Hint(name string, candidates []string) string {
	folded := ident.Fold(norm.NFKC.String(name)) // Full-width letters and no-break spaces become plain ones.
	length := utf8.RuneCountInString(folded)
	if length > 200 {
		return ""
	}
	best, limit := "", min(length, 2+length/4, 4)
	for _, candidate := range candidates {
		if d := distance(folded, ident.Fold(norm.NFKC.String(candidate))); d < limit && candidate != name {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	if norm.NFC.String(best) == norm.NFC.String(name) {
		return fmt.Sprintf("; did you mean %q, which encodes its accents otherwise (%+[1]q, not %+q)?", best, name)
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the edits between two names, and two swapped letters as one.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return d
}
