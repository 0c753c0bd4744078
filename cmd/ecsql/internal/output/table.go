package output

import (
	"bufio"
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const (
	// The first rows are held back to measure the columns, up to these limits.
	heldRows  = 1000
	heldBytes = 1 << 20
	heldTime  = 500 * time.Millisecond // only when live, so that a script's output never depends on the clock

	// A longer value is printed whole, but does not make every other row as long.
	widestColumn = 200

	bold, dim, plain = "\x1b[1m", "\x1b[2m", "\x1b[0m"
)

// A tableEncoder aligns columns. One that meets a wider value after the held rows is wider from there on.
type tableEncoder struct {
	out     *bufio.Writer
	printer Printer
	header  []tableCell
	widths  []int

	since     time.Time
	held      [][]tableCell
	heldBytes int
	streaming bool
}

type tableCell struct {
	text, style string
	width       int
	right       bool
}

func (c tableCell) styled(color bool) string {
	if color && c.style != "" {
		return c.style + c.text + plain
	}
	return c.text
}

func newTable(out *bufio.Writer, columns []string, p Printer) *tableEncoder {
	e := &tableEncoder{out: out, printer: p, widths: make([]int, len(columns)), since: time.Now()}
	for _, name := range columns {
		c := cellOf(name)
		c.style = bold
		e.header = append(e.header, c)
	}
	e.measure(e.header)
	return e
}

func cellOf(value any) tableCell {
	switch v := value.(type) {
	case nil:
		return tableCell{text: "NULL", style: dim, width: len("NULL")}
	case string:
		text := Escape(v)
		return tableCell{text: text, width: runewidth.StringWidth(text)}
	}
	text := literal(value)
	_, blob := value.([]byte)
	return tableCell{text: text, width: len(text), right: !blob}
}

func (e *tableEncoder) measure(cells []tableCell) {
	for i, c := range cells {
		e.widths[i] = max(e.widths[i], min(c.width, widestColumn))
		e.heldBytes += len(c.text)
	}
}

func (e *tableEncoder) row(values []any) {
	cells := make([]tableCell, len(values))
	for i, value := range values {
		cells[i] = cellOf(value)
	}
	e.measure(cells)
	if e.streaming {
		e.print(cells)
		return
	}
	e.held = append(e.held, cells)
	if len(e.held) >= heldRows || e.heldBytes >= heldBytes || e.printer.Live && time.Since(e.since) > heldTime {
		e.release()
	}
}

func (e *tableEncoder) end(whole bool) {
	if !e.streaming && (whole || len(e.held) > 0) {
		e.release()
	}
}

// release prints the header and the held rows. A column is set to the right if it has numbers and no text.
func (e *tableEncoder) release() {
	rule := make([]tableCell, len(e.header))
	for i := range e.header {
		numbers, others := false, false
		for _, cells := range e.held {
			numbers = numbers || cells[i].right
			others = others || !cells[i].right && cells[i].style != dim
		}
		e.header[i].right = numbers && !others
		rule[i] = tableCell{text: strings.Repeat("-", e.widths[i]), style: dim, width: e.widths[i]}
	}
	e.print(e.header)
	e.print(rule)
	for _, cells := range e.held {
		e.print(cells)
	}
	e.held = nil
	e.streaming = true
}

func (e *tableEncoder) print(cells []tableCell) {
	line := e.out.AvailableBuffer()
	gap := 0 // spaces that are written only if something follows them
	for i, c := range cells {
		padding := max(e.widths[i]-c.width, 0)
		if e.header[i].right {
			gap += padding
			padding = 0
		}
		if c.text != "" {
			line = append(line, bytes.Repeat([]byte{' '}, gap)...)
			gap = 0
			line = append(line, c.styled(e.printer.Color)...)
		}
		gap += padding + 2
	}
	_, _ = e.out.Write(append(line, '\n'))
}

// Escape returns text on one line, with a backslash escape for whatever would steer a terminal and for bytes that are
// not UTF-8.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&escaped, `\x%02x`, text[0])
		case steers(r):
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
