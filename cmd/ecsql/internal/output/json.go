package output

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A jsonEncoder prints an array of objects, one to a line.
type jsonEncoder struct {
	out     *bufio.Writer
	keys    []string // quoted
	started bool
	line    bytes.Buffer
	quoter  *json.Encoder // writes to line
}

func newJSON(out *bufio.Writer, columns []string) *jsonEncoder {
	e := &jsonEncoder{out: out}
	e.quoter = json.NewEncoder(&e.line)
	e.quoter.SetEscapeHTML(false)
	for _, name := range distinct(columns) {
		e.text(name)
		e.keys = append(e.keys, e.line.String())
		e.line.Reset()
	}
	return e
}

// distinct numbers repeated names as SQLite does in a subquery, since most readers keep only one value for a key.
func distinct(columns []string) []string {
	var names []string
	for _, column := range columns {
		name := column
		for n := 1; slices.Contains(names, name) || name != column && slices.Contains(columns, name); n++ {
			name = fmt.Sprintf("%s:%d", column, n)
		}
		names = append(names, name)
	}
	return names
}

func (e *jsonEncoder) row(values []any) {
	if e.started {
		e.line.WriteString(",\n {")
	} else {
		e.line.WriteString("[{")
	}
	e.started = true
	for i, value := range values {
		if i > 0 {
			e.line.WriteByte(',')
		}
		e.line.WriteString(e.keys[i])
		e.line.WriteByte(':')
		e.value(value)
	}
	e.line.WriteByte('}')
	_, _ = e.out.Write(e.line.Bytes())
	e.line.Reset()
}

func (e *jsonEncoder) value(value any) {
	switch v := value.(type) {
	case nil:
		e.line.WriteString("null")
	case string:
		if utf8.ValidString(v) {
			e.text(v)
		} else {
			e.value([]byte(v))
		}
	case []byte:
		fmt.Fprintf(&e.line, `{"base64":"%s"}`, base64.StdEncoding.EncodeToString(v))
	case float64:
		if math.IsInf(v, 0) {
			e.line.WriteString(strings.Replace(literal(v), "Inf", "9e999", 1))
		} else {
			e.line.WriteString(literal(v))
		}
	default:
		e.line.WriteString(literal(v))
	}
}

func (e *jsonEncoder) text(text string) {
	_ = e.quoter.Encode(text) // A string into a buffer cannot fail.
	e.line.Truncate(e.line.Len() - len("\n"))
}

func (e *jsonEncoder) end(whole bool) {
	switch {
	case whole && e.started:
		_, _ = e.out.WriteString("]\n")
	case whole:
		_, _ = e.out.WriteString("[]\n")
	case e.started:
		_ = e.out.WriteByte('\n')
	}
}

// WriteJSON prints a JSON value on a line, with an escape in place of whatever in its strings would steer a terminal.
func WriteJSON(out io.Writer, value json.RawMessage) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return err
	}
	var line strings.Builder
	for _, r := range compact.String() {
		if steers(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	_, err := fmt.Fprintln(out, line.String())
	return err
}
