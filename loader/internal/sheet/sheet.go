// Package sheet reads a table as spreadsheets save it: it finds the separator and the header, and works out which mark
// the numbers have for a decimal point. It knows nothing of what the columns mean.
package sheet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
)

// A Sheet is a header and the rows below it. Neither has the cells that are empty, nor those of a row or a column that
// starts with #, which are notes.
type Sheet struct {
	Header []Cell
	Rows   [][]Cell

	file      source.File
	separator rune
}

// A Cell is a value with its place.
type Cell struct {
	Text   string // without the spaces around it, unless it was in quotes
	Column int    // from 0

	row, line, character int // from 1
}

// Word returns the text without the spaces around it.
func (c Cell) Word() string { return strings.TrimSpace(c.Text) }

// Heading returns the text without any spaces, folded as names are compared.
func (c Cell) Heading() string { return ident.Fold(strings.Join(strings.Fields(c.Text), "")) }

// At returns where a cell is, in the text and as a spreadsheet names it.
func (s *Sheet) At(c Cell) source.Place {
	at := s.file.Line(c.line, c.character)
	for n := c.Column + 1; n > 0; n = (n - 1) / 26 {
		at.Cell = string(rune('A'+(n-1)%26)) + at.Cell
	}
	at.Cell += strconv.Itoa(c.row)
	return at
}

// Read reads a sheet whose header has the column key. Of the rows that could be it, the header is the first with
// another cell for which isHeading is true; what stands above is a title. An empty file is a sheet without columns.
// It reports whether the sheet has all the rows of the file, and returns nil if it has none to show.
func Read(file source.File, key string, isHeading func(Cell) bool, r *source.Report) (*Sheet, bool) {
	text, ok := file.Text(r)
	if !ok {
		return nil, false
	}
	s := &Sheet{file: file}
	if strings.Trim(text, " \t\n,;") == "" {
		return s, true
	}
	header, found := findHeader(text, key, isHeading)
	if !found {
		r.Fail(file.Line(1, 1), "none of the first %d rows is a header, which has a column %q, and commas, semicolons or tabs between its cells", maxTitleRows, key)
		return nil, false
	}
	s.separator = header.separator
	s.Header = slices.DeleteFunc(slices.Clone(header.cells), isNote)
	columns := map[int]Cell{}
	for _, heading := range header.cells {
		columns[heading.Column] = heading
	}
	keyColumn := header.cells[slices.IndexFunc(header.cells, func(c Cell) bool { return c.Heading() == key })].Column
	whole := true
	for row := range records(text, header.separator) {
		switch {
		case r.Full():
			return nil, false
		case row.unclosed != nil:
			r.Fail(s.At(*row.unclosed), `the quote that starts this cell does not end it; within quotes, write a quote as ""`)
			return nil, false
		case row.number <= header.number || len(row.cells) == 0 || row.repeats(header):
		case row.isNote(keyColumn):
		default:
			whole = s.add(row, header, columns, r) && whole
		}
	}
	return s, whole
}

var formulaError = regexp.MustCompile(`^#(?:N/A|NV|[A-Z/0]+[!?])$`)

// IsError reports whether the cell holds what a spreadsheet shows for a formula that failed, such as #REF!.
func (c Cell) IsError() bool { return formulaError.MatchString(c.Text) }

func isNote(c Cell) bool { return strings.HasPrefix(c.Text, "#") && !c.IsError() }

// isNote looks at the row's key, or at its first cell if it has no key. Any other cell may be a colour.
func (r record) isNote(keyColumn int) bool {
	i := slices.IndexFunc(r.cells, func(c Cell) bool { return c.Column == keyColumn })
	return isNote(r.cells[max(i, 0)])
}

func (s *Sheet) add(row, header record, columns map[int]Cell, r *source.Report) bool {
	if torn, ok := row.tornNumber(header); ok {
		r.Fail(s.At(torn), "this row has more cells than the header, so this and the next may be one number; write a decimal point, or remove the extra commas")
		return false
	}
	var cells []Cell
	for _, c := range row.cells {
		heading, named := columns[c.Column]
		if !named {
			r.Fail(s.At(c), "%.60q is in a column without a heading; if it belongs to the cell before it, put both in quotes", c.Text)
			return false
		}
		if !isNote(heading) {
			cells = append(cells, c)
		}
	}
	if len(cells) > 0 {
		s.Rows = append(s.Rows, cells)
	}
	return true
}

const maxTitleRows = 100

func findHeader(text, key string, isHeading func(Cell) bool) (best record, found bool) {
	isKey := func(c Cell) bool { return c.Heading() == key }
	isOther := func(c Cell) bool { return !isKey(c) && isHeading(c) }
	for _, separator := range ",;\t" {
		for row := range records(text, separator) {
			if row.number > maxTitleRows {
				break
			}
			if !slices.ContainsFunc(row.cells, isKey) {
				continue
			}
			if slices.ContainsFunc(row.cells, isOther) {
				return row, true
			}
			if !found || len(row.cells) > len(best.cells) {
				best, found = row, true
			}
		}
	}
	return best, found
}
