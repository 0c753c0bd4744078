package sheet

import (
	"encoding/csv"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A record is one row of the text.
type record struct {
	number    int // as a spreadsheet counts, with the blank lines
	width     int // cells, the empty ones too
	separator rune
	cells     []Cell // those that are not empty
	unclosed  *Cell  // the first that starts with a quote which does not end it
}

// records reads text row by row. A quote within a bare cell, as in 5" nail, is part of it.
func records(text string, separator rune) iter.Seq[record] {
	return func(yield func(record) bool) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma = separator
		reader.FieldsPerRecord = -1
		reader.LazyQuotes = true
		reader.TrimLeadingSpace = separator != '\t'
		reader.ReuseRecord = true
		at := cursor{text: text, line: 1, character: 1}
		number, lastLine := 0, 0
		for {
			fields, err := reader.Read()
			if err != nil { // With lazy quotes, the only error is the end.
				return
			}
			firstLine, _ := reader.FieldPos(0)
			number += firstLine - lastLine
			row := record{number: number, width: len(fields), separator: separator}
			for i, field := range fields {
				at.seek(reader.FieldPos(i))
				row.add(Cell{Text: field, Column: i, row: number, line: at.line, character: at.character}, text[at.offset:])
			}
			lastLine = at.line + strings.Count(fields[len(fields)-1], "\n")
			if !yield(row) {
				return
			}
		}
	}
}

// add takes a cell, given the text from where it starts.
func (r *record) add(c Cell, raw string) {
	if !strings.HasPrefix(raw, `"`) {
		c.Text = c.Word()
	} else if r.unclosed == nil && !strings.HasPrefix(raw[1:], strings.ReplaceAll(c.Text, `"`, `""`)+`"`) {
		r.unclosed = new(c)
	}
	if c.Word() != "" {
		r.cells = append(r.cells, c)
	}
}

// repeats reports whether the row is the header again, as in sheets that were joined.
func (r record) repeats(header record) bool {
	return slices.EqualFunc(r.cells, header.cells, func(a, b Cell) bool { return a.Column == b.Column && a.Text == b.Text })
}

var wholeNumber = regexp.MustCompile(`^[-+]?\d+$`)

// tornNumber finds a decimal comma without quotes, which has moved the rest of the row one column on. Where the row's
// last cell was empty, only its width shows that.
func (r record) tornNumber(header record) (Cell, bool) {
	if r.separator != ',' || r.width <= header.width {
		return Cell{}, false
	}
	for i := 1; i < len(r.cells); i++ {
		before, after := r.cells[i-1], r.cells[i]
		if after.character == before.character+len(before.Text)+1 && wholeNumber.MatchString(before.Text) && wholeNumber.MatchString(after.Text) {
			return before, true
		}
	}
	return Cell{}, false
}

// A cursor turns the lines and bytes that package csv counts into offsets and characters. It only moves forwards.
type cursor struct {
	text              string
	offset, lineStart int
	line, character   int
}

func (c *cursor) seek(line, byteColumn int) {
	for c.line < line {
		c.lineStart = c.offset + strings.IndexByte(c.text[c.offset:], '\n') + 1
		c.offset = c.lineStart
		c.line++
		c.character = 1
	}
	offset := min(max(c.lineStart+byteColumn-1, c.offset), len(c.text))
	c.character += utf8.RuneCountInString(c.text[c.offset:offset])
	c.offset = offset
}
