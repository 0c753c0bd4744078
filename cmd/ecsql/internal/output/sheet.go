package output

import (
	"bufio"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A sheetEncoder prints CSV for a spreadsheet, which ignores quotes when it decides what a cell is. Text that it would
// take for a formula, a number, a date or a truth value gets an apostrophe before it. So does text that starts with
// one, so that removing the first apostrophe of a cell always gives the value back.
type sheetEncoder struct {
	csvEncoder
	guarded []any
}

func newSheet(out *bufio.Writer, columns []string, continues bool) *sheetEncoder {
	if !continues {
		_, _ = out.WriteString("\ufeff") // Without it, Excel reads UTF-8 as the local code page.
	}
	e := &sheetEncoder{csvEncoder: csvEncoder{out}}
	e.row(headerOf(columns))
	return e
}

func (e *sheetEncoder) row(values []any) {
	e.guarded = e.guarded[:0]
	for _, value := range values {
		if text, ok := value.(string); ok && sheetConverts(text) {
			value = "'" + text
		}
		e.guarded = append(e.guarded, value)
	}
	e.csvEncoder.row(e.guarded)
}

// sheetConverts errs on the safe side: it passes only text that starts with a letter.
func sheetConverts(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return text != "" && !unicode.IsLetter(first) || strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}
