package yamltext

import (
	"strconv"
	"strings"
	"unicode"
)

// Quote returns text as a YAML scalar, in quotes unless it is sure to read back the same without.
func Quote(text string, inBraces bool) string {
	punctuation := "_-./+ (),"
	if inBraces {
		punctuation = "_-./+ "
	}
	odd := strings.ContainsFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(punctuation, c)
	})
	if odd || text == "" || text == "-" || text != strings.TrimSpace(text) || strings.EqualFold(text, "null") ||
		text[0] == ',' || strings.HasPrefix(text, "- ") {
		return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) // Go's escapes are all YAML's too.
	}
	return text
}

// QuoteList returns names as a list in brackets.
func QuoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name, true)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
