package loader

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/loader/internal/sheet"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// sheetKeys are the columns that are about the template itself. The others are about its components.
var sheetKeys = []string{"name", "description", "parent", "abstract", "patch"}

// A column says what the cells under one heading give: a key, a field, or else whether there is a component.
type column struct {
	key   string
	kind  *kind
	field int  // or wholeComponent
	alone bool // the heading is a component's name alone
}

const wholeComponent = -1

// A sheetReader makes a template of each row of a sheet.
type sheetReader struct {
	*catalog
	*source.Report
	sheet    *sheet.Sheet
	columns  map[int]column
	notation *sheet.Notation
}

// readSheet returns the templates of a sheet, and whether those are all that it has.
func readSheet(file source.File, c *catalog, r *source.Report) (drafts []*draft, whole bool) {
	isHeading := func(cell sheet.Cell) bool {
		component, _, _ := strings.Cut(cell.Heading(), ".")
		return slices.Contains(sheetKeys, cell.Heading()) || c.kind(component) != nil
	}
	table, whole := sheet.Read(file, "name", isHeading, r)
	if table == nil {
		return nil, false
	}
	s := sheetReader{catalog: c, Report: r, sheet: table, columns: map[int]column{}, notation: table.Notation()}
	s.readHeader()
	s.learnNotation()
	for _, cells := range table.Rows {
		if r.Full() {
			return nil, false
		}
		if d := s.readRow(cells); d != nil {
			drafts = append(drafts, d)
		}
	}
	return drafts, whole
}

func (s *sheetReader) readHeader() {
	first := map[column]sheet.Cell{}
	for _, cell := range s.sheet.Header {
		c, ok := s.readHeading(cell)
		if !ok {
			continue
		}
		same := column{key: c.key, kind: c.kind, field: c.field}
		if other, twice := first[same]; twice {
			s.Fail(s.sheet.At(cell), "%q is a heading twice; the first is in cell %s", cell.Word(), s.sheet.At(other).Cell)
			continue
		}
		first[same] = cell
		s.columns[cell.Column] = c
	}
}

func (s *sheetReader) readHeading(cell sheet.Cell) (column, bool) {
	heading := strings.Join(strings.Fields(cell.Text), "")
	switch k := s.kind(heading); {
	case slices.Contains(sheetKeys, cell.Heading()):
		return column{key: cell.Heading()}, true
	case strings.Contains(heading, "."):
		k, field, ok := s.findField(heading, s.sheet.At(cell), s.Report)
		return column{kind: k, field: field}, ok
	case k != nil && len(k.Fields) == 1:
		return column{kind: k, alone: true}, true
	case k != nil:
		return column{kind: k, field: wholeComponent, alone: true}, true
	case !s.excused[cell.Heading()]:
		s.reportHeading(heading, cell)
	}
	return column{}, false
}

// reportHeading refuses a heading that seems to be meant for something, and takes any other for that of a note.
func (s *sheetReader) reportHeading(heading string, cell sheet.Cell) {
	known := slices.Clone(sheetKeys)
	hint := ""
	for _, k := range s.kinds {
		known = append(append(known, k.Name), k.labels...)
		if i := k.field(heading); i >= 0 {
			hint = fmt.Sprintf("; did you mean %q?", k.labels[i])
		}
	}
	hint = cmp.Or(hint, suggest.Hint(heading, known))
	if hint != "" {
		s.Fail(s.sheet.At(cell), "the heading %s names no component%s", yamltext.QuoteShort(cell.Word()), hint)
		return
	}
	s.Warn(s.sheet.At(cell), "the heading %s names no component, so its column is not read; "+
		"write component.field, or start it with # to make it a note", yamltext.QuoteShort(cell.Word()))
}

func (s *sheetReader) learnNotation() {
	for _, cells := range s.sheet.Rows {
		for _, cell := range cells {
			if c := s.columns[cell.Column]; c.kind != nil && c.field != wholeComponent && isNumber(c.kind.Fields[c.field]) {
				s.notation.Learn(cell.Text)
			}
		}
	}
}

func (s *sheetReader) readRow(cells []sheet.Cell) *draft {
	d := &draft{at: s.sheet.At(cells[0]), keys: map[string]source.Place{}}
	for _, cell := range cells {
		switch c, read := s.columns[cell.Column]; {
		case !read:
		case cell.IsError():
			s.Fail(s.sheet.At(cell), "%s is the error of a formula; mend it in the spreadsheet", cell.Text)
			if c.key == "name" {
				return nil
			}
		case c.key != "":
			s.readKey(d, c.key, cell)
		default:
			s.readCell(d, c, cell)
		}
	}
	if d.Name == "" {
		s.Fail(d.at, "this row has no name; give it one, or start it with # to make it a note")
		return nil
	}
	d.at = d.keys["name"]
	if _, hasParent := d.keys["parent"]; totals.MatchString(d.Name) && !hasParent {
		s.Fail(d.at, "this looks like a row of totals; start it with # to make it a note or, if it is a template, give it a parent or none")
		return nil
	}
	slices.SortFunc(d.parts, func(a, b part) int { return cmp.Compare(a.kind.index, b.kind.index) }) // The columns' order means nothing.
	return d
}

var totals = regexp.MustCompile(`(?i)^(?:(?:grand |sub)?totals?|sum|summe|gesamt|average):?$`)

func (s *sheetReader) readKey(d *draft, key string, cell sheet.Cell) {
	d.keys[key] = s.sheet.At(cell)
	switch key {
	case "name":
		d.Name = cell.Word()
	case "description":
		d.Description = cell.Text
	case "parent":
		for _, name := range strings.FieldsFunc(cell.Text, func(c rune) bool { return strings.ContainsRune(",;[]\n", c) }) {
			name = strings.TrimSpace(name)
			if name != "" && !strings.EqualFold(name, "none") {
				d.Parents = append(d.Parents, name)
			}
		}
	case "abstract":
		d.Abstract, _ = s.readTick(cell, key)
	case "patch":
		d.patch, _ = s.readTick(cell, key)
	}
}

// readTick reads a cell that says yes or no.
func (s *sheetReader) readTick(cell sheet.Cell, label string) (ticked, ok bool) {
	switch strings.ToLower(cell.Word()) {
	case "x":
		return true, true
	case "none":
		return false, true
	}
	value, err := schema.Field{Type: schema.TypeBool}.Parse(cell.Text)
	if err != nil {
		s.Fail(s.sheet.At(cell), "%s: %v", label, err)
	}
	return value == true, err == nil
}

func (s *sheetReader) readCell(d *draft, c column, cell sheet.Cell) {
	at := s.sheet.At(cell)
	drop := c.alone && strings.EqualFold(cell.Word(), "none")
	if c.field == wholeComponent {
		ticked, ok := s.readTick(cell, c.kind.Name)
		if !ok {
			return
		}
		drop = !ticked
	}
	p := findPart(d.parts, c.kind)
	if p == nil {
		d.parts = append(d.parts, part{kind: c.kind, at: at, drop: drop})
		p = &d.parts[len(d.parts)-1]
	}
	if p.drop != drop {
		s.Fail(at, "this cell and %s disagree on whether the template has %s", p.at.Cell, c.kind.Name)
		return
	}
	if drop || c.field == wholeComponent {
		return
	}
	if len(p.rows) == 0 {
		p.rows = []row{{at: at}}
	}
	field := c.kind.Fields[c.field]
	a := assignment{field: c.field, at: at}
	if cell.Word() != yamltext.UnsetTag {
		var err error
		a.value, err = s.parse(cell, field)
		if err != nil {
			s.Fail(at, "%s: %v", c.kind.labels[c.field], err)
		}
	}
	a.lacksZ = field.Type == schema.TypeVec3 && a.value != nil && strings.Count(cell.Text, ",") == 1
	p.rows[0].fields = append(p.rows[0].fields, a)
}

func (s *sheetReader) parse(cell sheet.Cell, field schema.Field) (any, error) {
	switch text := cell.Word(); {
	case isNumber(field):
		plain, err := s.notation.Plain(text, !isFloat(field))
		if err != nil {
			return nil, err
		}
		return field.Parse(plain)
	case field.Type == schema.TypeList && strings.EqualFold(text, "none"):
		return field.Parse("")
	case field.Type == schema.TypeList && isNumber(field.Item()) && mayBeOneNumber(text):
		return nil, fmt.Errorf("%s is ambiguous; write decimal points, and a space after each comma", yamltext.QuoteShort(text))
	case field.Type == schema.TypeString || slices.Contains(field.Values, cell.Text):
		return field.Parse(cell.Text)
	default:
		return field.Parse(text)
	}
}
