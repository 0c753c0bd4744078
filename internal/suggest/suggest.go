// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Fold returns the form in which names are compared: without case and underscores.
func Fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// Hint returns `; did you mean "x"?` for the candidate nearest to name, or "" if none is near.
func Hint(name string, candidates []string) string {
	folded := Fold(name)
	length := utf8.RuneCountInString(folded)
	if length > 200 {
		return ""
	}
	best, limit := "", min(length, 2+length/4, 4)
	if length >= 4 {
		limit = max(limit, 3) // Two swapped letters count as two edits.
	}
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(folded, Fold(candidate)); d < limit && candidate != name {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
