package patch

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Decoder reads what one Encoder wrote, in order. It trusts nothing, and takes time and memory in proportion to its input.
type Decoder struct {
	shapes    []*Shape
	templates []string
	reader
}

// Decode reads one patch, which shares no memory with data. A patch that it refuses leaves the decoder as it was.
func (d *Decoder) Decode(data []byte) (*Patch, error) {
	body, err := unwrap(data)
	if err != nil {
		return nil, err
	}
	before := *d
	d.reader = reader{rest: body, size: len(data) - checksumSize}
	p := d.patch()
	if len(d.rest) > 0 {
		d.fail("%d bytes follow its end", len(d.rest))
	}
	if err := d.err; err != nil {
		*d = before
		return nil, err
	}
	d.reader = reader{}
	return p, nil
}

// Origin returns the counters that the bytes of a patch start from.
func Origin(data []byte) (state.Counters, error) {
	body, err := unwrap(data)
	if err != nil {
		return state.Counters{}, err
	}
	d := Decoder{reader: reader{rest: body, size: len(data) - checksumSize}}
	form := Form(d.byte())
	return d.counters(form), d.err
}

const checksumSize = 4

// unwrap returns what is between the version and the checksum.
func unwrap(data []byte) ([]byte, error) {
	const head = len(magic) + 1
	end := len(data) - checksumSize
	switch {
	case !bytes.HasPrefix([]byte(magic), data[:min(len(data), len(magic))]):
		return nil, sentinel.Errorf(ErrBadPatch, "this is not a patch: it does not start with %q", magic)
	case end < head:
		return nil, damaged("it is cut short, to %d bytes", len(data))
	case checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]):
		return nil, damaged("its checksum does not match, so it was cut short or changed")
	case data[len(magic)] != formatVersion:
		return nil, sentinel.Errorf(ErrBadPatch, "the patch has format %d, and this release reads format %d", data[len(magic)], formatVersion)
	}
	return data[head:end], nil
}

func (d *Decoder) patch() *Patch {
	flags := d.byte()
	p := &Patch{Form: Form(flags) & (ForwardOnly | Placed | Partial)}
	if flags&^(hasTemplates|hasLedger) != byte(p.Form) {
		d.fail("it has the unknown flags %#x", flags)
	}
	p.Before = d.counters(p.Form)
	p.After = d.counters(p.Form)
	if flags&hasTemplates != 0 {
		p.Templates = &Templates{Before: d.text(), After: d.text()}
	}
	if flags&hasLedger != 0 {
		p.Ledger = d.ledger()
	}
	p.Entities = d.entities(p.Form)
	for n := d.count(3, "components"); n > 0 && d.err == nil; n-- {
		t := d.table(p.Form)
		if last := len(p.Tables) - 1; last >= 0 && t.Name <= p.Tables[last].Name {
			d.fail("the component %.60q is out of order", t.Name)
		}
		p.Tables = append(p.Tables, t)
	}
	return p
}

func (d *Decoder) counters(form Form) (c state.Counters) {
	const limit = math.MaxInt64 / 2 // so that counting on cannot overflow
	c.Version = d.upTo(limit, "the version")
	c.Tick = d.upTo(limit, "the tick")
	if form.Has(Placed) {
		c.NextHandle = schema.Handle(d.upTo(int64(schema.MaxHandle)+1, "the next handle"))
		c.Seed = d.varint()
	}
	return c
}

func (d *Decoder) entities(form Form) []Entity {
	entities := make([]Entity, d.count(2, "entities"))
	var h schema.Handle
	for i := 0; i < len(entities) && d.err == nil; i++ {
		step := d.upTo(int64(schema.MaxHandle-h), "the step to a handle")
		statuses := d.byte()
		h += schema.Handle(step)
		if step == 0 || statuses == 0 || statuses>>(2*statusBits) != 0 {
			d.fail("entity %d is out of order, or has no known status", h)
		}
		e := &entities[i]
		e.Handle = h
		e.Before.Status, e.After.Status = Status(statuses>>statusBits), Status(statuses%(1<<statusBits))
		if !form.Has(ForwardOnly) {
			d.life(&e.Before, form)
		}
		d.life(&e.After, form)
	}
	return entities
}

func (d *Decoder) life(l *Life, form Form) {
	if l.Status != Absent {
		l.Template = d.template()
	}
	if l.Status == Loaded && form.Has(Placed) {
		l.Slot = pages.Slot(d.upTo(state.MaxSlots-1, "a slot"))
	}
}

func (d *Decoder) template() string {
	n := int(d.upTo(int64(len(d.templates))+1, "a template's number"))
	if n == 0 {
		return ""
	}
	if n > len(d.templates) {
		d.templates = append(d.templates, d.name())
	}
	return d.templates[n-1]
}

func (d *Decoder) shape() *Shape {
	n := int(d.upTo(int64(len(d.shapes)), "a component's number"))
	if n < len(d.shapes) {
		return d.shapes[n]
	}
	s := &Shape{Name: d.name()}
	flags := d.byte()
	if flags&^(shapeIsList|shapeIsPart) != 0 {
		d.fail("%.60q has the unknown flags %#x", s.Name, flags)
	}
	s.Multiple, s.Partial = flags&shapeIsList != 0, flags&shapeIsPart != 0
	for n := d.count(4, "columns"); n > 0 && d.err == nil; n-- {
		s.Columns = append(s.Columns, d.column(s.Name))
	}
	d.shapes = append(d.shapes, s)
	return s
}

func (d *Decoder) column(component string) Column {
	name := d.name()
	field := d.name()
	if field == "" {
		field = name
	}
	typeName := d.name()
	var values []string
	for n := d.count(1, "values of an enum"); n > 0 && d.err == nil; n-- {
		values = append(values, d.name())
	}
	codec := cell.For(typeName, values)
	if codec == nil {
		d.fail("%.60s.%.60s has the type %.60q, which this release does not know", component, name, typeName)
		return Column{}
	}
	c := newColumn(name, field, codec)
	if err := c.check(cell.Cell{}); err != nil { // Rows that come and go leave their zeros out.
		d.fail("%.60s.%.60s cannot have a value: zero is %v", component, name, err)
	}
	return c
}

func (d *Decoder) table(form Form) Table {
	t := Table{Shape: d.shape()}
	t.Rows = d.rows(t.Shape)
	if len(t.Columns) > len(d.rest) {
		d.fail("the values of %.60s are missing", t.Name)
	}
	if d.err != nil {
		return t
	}
	t.After = make([]Vector, len(t.Columns))
	if !form.Has(ForwardOnly) {
		t.Before = make([]Vector, len(t.Columns))
	}
	unmatched := kindsOf(t.Rows)
	for i := 0; i < len(t.Columns) && d.err == nil; i++ {
		if t.Before != nil {
			t.Before[i] = d.vector(&t, &t.Columns[i])
		}
		t.After[i] = d.vector(&t, &t.Columns[i])
		if !unmatched.fit(&t, i) {
			d.fail("%.60s.%.60s has values on the wrong side of a row", t.Name, t.Columns[i].Name)
		}
	}
	return t
}

// kinds has a bit for each row of a table that is added, and for each that is removed.
type kinds struct{ added, removed Vector }

func kindsOf(rows []Row) (k kinds) {
	for i, row := range rows {
		switch row.Kind {
		case Added:
			k.added.mark(i)
		case Removed:
			k.removed.mark(i)
		case Changed:
		}
	}
	return k
}

// fit reports whether the values of a column are on the sides that their rows have.
func (k *kinds) fit(t *Table, column int) bool {
	word := func(v *Vector, i int) uint64 {
		if i < len(v.rows) {
			return v.rows[i]
		}
		return 0
	}
	before, after := &Vector{}, &t.After[column]
	if t.Before != nil {
		before = &t.Before[column]
	}
	for i := range max(len(before.rows), len(after.rows)) {
		added, removed := word(&k.added, i), word(&k.removed, i)
		was, is := word(before, i), word(after, i)
		if was&added != 0 || is&removed != 0 || t.Before != nil && was&^removed != is&^added {
			return false
		}
	}
	return true
}

func (d *Decoder) rows(s *Shape) []Row {
	rows := make([]Row, d.count(1, "rows"))
	if len(rows) == 0 {
		d.fail("%.60s has no rows", s.Name)
	}
	var previous Row
	for i := 0; i < len(rows) && d.err == nil; i++ {
		head := d.uvarint()
		step := head >> kindBits
		row := Row{Handle: previous.Handle + schema.Handle(step), Kind: Kind(head % (1 << kindBits))}
		if s.Multiple {
			row.Instance = int32(d.upTo(math.MaxInt32-1, "an instance"))
		}
		if row.Kind > Removed || row.Handle < 1 || row.Handle > schema.MaxHandle || step == 0 && !follows(previous, row) {
			d.fail("a row of %.60s for entity %d is out of order, or of no known kind", s.Name, row.Handle)
		}
		rows[i], previous = row, row
	}
	return rows
}

// follows reports whether an instance can come after another of the same entity: only the end of a list comes or goes.
func follows(previous, row Row) bool {
	if previous.Kind == Changed {
		return row.Instance > previous.Instance
	}
	return row.Kind == previous.Kind && row.Instance == previous.Instance+1
}

func (d *Decoder) vector(t *Table, c *Column) (v Vector) {
	n := len(t.Rows)
	switch which := d.byte(); which {
	case noRows:
		return v
	case allRows:
	case someRows:
		v.rows, n = d.bitmap(n)
	default:
		d.fail("%.60s.%.60s is packed in the unknown way %d", t.Name, c.Name, which)
	}
	if n > len(d.rest) {
		d.fail("the values of %.60s.%.60s are missing", t.Name, c.Name)
		return Vector{}
	}
	if v.rows == nil {
		v.rows = fullBitmap(n)
	}
	d.values(&v, c, n)
	for i := 0; i < v.len() && d.err == nil; i++ {
		if err := c.check(v.at(i)); err != nil {
			d.fail("%.60s.%.60s is %v", t.Name, c.Name, err)
		}
	}
	return v
}

func fullBitmap(rows int) []uint64 {
	words := make([]uint64, (rows+63)/64)
	for i := range words {
		words[i] = math.MaxUint64 >> max(0, 64*(i+1)-rows)
	}
	return words
}

// bitmap reads a bit for each of some rows, and counts those that are set.
func (d *Decoder) bitmap(rows int) (words []uint64, set int) {
	data := d.bytes((rows + 7) / 8)
	words = make([]uint64, (len(data)+7)/8)
	for i, b := range data {
		words[i/8] |= uint64(b) << (i % 8 * 8)
		set += bits.OnesCount8(b)
	}
	if len(data) > 0 && rows%8 != 0 && data[len(data)-1]>>(rows%8) != 0 {
		d.fail("there are values for rows that there are not")
	}
	return words, set
}

func (d *Decoder) values(v *Vector, c *Column, n int) {
	switch c.encoding {
	case asText:
		v.texts = make([]string, n)
		for i := range v.texts {
			v.texts[i] = d.textOf(c)
		}
	case asFloat64:
		data := d.bytes(8 * n)
		v.numbers = make([]uint64, len(data)/8)
		for i := range v.numbers {
			v.numbers[i] = binary.LittleEndian.Uint64(data[8*i:])
		}
	case asFloat32:
		data := d.bytes(4 * n)
		v.numbers = make([]uint64, len(data)/4)
		for i := range v.numbers {
			v.numbers[i] = math.Float64bits(float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))))
		}
	default:
		v.numbers = make([]uint64, n)
		for i := range v.numbers {
			v.numbers[i] = uint64(d.varint())
		}
	}
}

func (d *Decoder) textOf(c *Column) string {
	text := d.text()
	if c.Codec.Class != cell.List || d.err != nil {
		return text
	}
	list, err := c.Codec.FromSQL(text)
	if err != nil {
		d.fail("%.60s: %v", c.Name, err)
	}
	return list.Text
}

// check refuses a value that the column's type cannot hold. The error reads on from "FIELD is ".
func (c *Column) check(v cell.Cell) error {
	n := v.Int()
	narrow := c.Codec.Memory.Kind() == reflect.Int32 && n != int64(int32(n))
	if narrow || c.Codec.Class == cell.Ref && (n < 0 || n > cell.MaxHandle) || c.Codec.Class == cell.Enum && v.Bits > math.MaxUint16 {
		return sentinel.Errorf(state.ErrValue, "%d, which is no %s", n, c.Codec.Name)
	}
	return c.Codec.Check(v)
}
