package output

import (
	"bufio"
	"strings"
)

// A lineEncoder prints each value on a line of its own, for rows too wide for a table.
type lineEncoder struct {
	out     *bufio.Writer
	color   bool
	labels  []string // aligned, up to the equals sign
	started bool
}

func newLine(out *bufio.Writer, columns []string, color bool) *lineEncoder {
	e := &lineEncoder{out: out, color: color}
	width := 0
	for _, name := range columns {
		width = max(width, min(cellOf(name).width, widestColumn))
	}
	for _, name := range columns {
		c := cellOf(name)
		c.style = bold
		e.labels = append(e.labels, strings.Repeat(" ", max(width-c.width, 0))+c.styled(color)+" =")
	}
	return e
}

func (e *lineEncoder) row(values []any) {
	text := e.out.AvailableBuffer()
	if e.started {
		text = append(text, '\n')
	}
	e.started = true
	for i, value := range values {
		text = append(text, e.labels[i]...)
		if c := cellOf(value); c.text != "" {
			text = append(append(text, ' '), c.styled(e.color)...)
		}
		text = append(text, '\n')
	}
	_, _ = e.out.Write(text)
}

func (*lineEncoder) end(bool) {}
