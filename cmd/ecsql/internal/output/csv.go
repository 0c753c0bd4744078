package output

import (
	"bufio"
	"errors"
	"strconv"
	"strings"
)

// A csvEncoder quotes any text that could pass for NULL, a number or a blob, which encoding/csv cannot be told to do.
type csvEncoder struct{ out *bufio.Writer }

func newCSV(out *bufio.Writer, columns []string) csvEncoder {
	e := csvEncoder{out}
	e.row(headerOf(columns))
	return e
}

func headerOf(columns []string) []any {
	header := make([]any, len(columns))
	for i, name := range columns {
		header[i] = name
	}
	return header
}

func (e csvEncoder) row(values []any) {
	line := e.out.AvailableBuffer()
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		if text, ok := value.(string); ok && needsQuotes(text) {
			line = append(line, `"`+strings.ReplaceAll(text, `"`, `""`)+`"`...)
		} else if ok {
			line = append(line, text...)
		} else if value != nil {
			line = append(line, literal(value)...)
		}
	}
	_, _ = e.out.Write(append(line, '\n'))
}

func (csvEncoder) end(bool) {}

func needsQuotes(text string) bool {
	if text == "" || text != strings.TrimSpace(text) || strings.ContainsAny(text, ",\"\r\n") || strings.HasPrefix(text, "x'") {
		return true
	}
	return isNumber(text)
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}
