package patch

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// docs/patch-format.md describes the bytes.
const (
	magic         = "ecsp"
	formatVersion = 1

	hasTemplates = 1 << 3 // beside the bits of a Form
	hasLedger    = 1 << 4
	shapeIsList  = 1 << 0
	shapeIsPart  = 1 << 1
	kindBits     = 2
	statusBits   = 2
)

// Which rows a vector has values for.
const (
	noRows = iota
	allRows
	someRows
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// An Encoder writes a series of patches, which one Decoder must read in the same order: it spells out each shape and
// each template's name only once. A new one writes a patch that stands alone.
type Encoder struct {
	shapes    []*Shape
	templates map[string]int
	buf       []byte
}

// Append appends the bytes of a patch.
func (e *Encoder) Append(buf []byte, p *Patch) []byte {
	start := len(buf)
	e.buf = slices.Grow(buf, p.usualLength())
	e.header(p)
	e.entities(p)
	e.number(len(p.Tables))
	for i := range p.Tables {
		e.table(&p.Tables[i])
	}
	buf, e.buf = e.buf, nil
	return binary.LittleEndian.AppendUint32(buf, checksum(buf[start:]))
}

// usualLength saves growing the buffer step by step.
func (p *Patch) usualLength() int {
	length := 128 + 8*len(p.Entities)
	for i := range p.Tables {
		t := &p.Tables[i]
		length += 2 * len(t.Rows)
		for j := range t.Before {
			length += 8 * t.Before[j].len()
		}
		for j := range t.After {
			length += 8 * t.After[j].len()
		}
	}
	return length
}

func (e *Encoder) number(n int) { e.buf = binary.AppendUvarint(e.buf, uint64(n)) }

func (e *Encoder) text(s string) {
	e.number(len(s))
	e.buf = append(e.buf, s...)
}

func (e *Encoder) header(p *Patch) {
	flags := byte(p.Form)
	if p.Templates != nil {
		flags |= hasTemplates
	}
	if len(p.Ledger) > 0 {
		flags |= hasLedger
	}
	e.buf = append(e.buf, magic...)
	e.buf = append(e.buf, formatVersion, flags)
	e.counters(p.Before, p.Form)
	e.counters(p.After, p.Form)
	if p.Templates != nil {
		e.text(p.Templates.Before)
		e.text(p.Templates.After)
	}
	if len(p.Ledger) > 0 {
		e.ledger(p.Ledger)
	}
}

func (e *Encoder) counters(c state.Counters, form Form) {
	e.buf = binary.AppendUvarint(e.buf, uint64(c.Version))
	e.buf = binary.AppendUvarint(e.buf, uint64(c.Tick))
	if form.Has(Placed) {
		e.buf = binary.AppendUvarint(e.buf, uint64(c.NextHandle))
		e.buf = binary.AppendVarint(e.buf, c.Seed)
	}
}

func (e *Encoder) entities(p *Patch) {
	e.number(len(p.Entities))
	var previous schema.Handle
	for _, entity := range p.Entities {
		e.buf = binary.AppendUvarint(e.buf, uint64(entity.Handle-previous))
		e.buf = append(e.buf, byte(entity.Before.Status<<statusBits|entity.After.Status))
		if !p.Form.Has(ForwardOnly) {
			e.life(entity.Before, p.Form)
		}
		e.life(entity.After, p.Form)
		previous = entity.Handle
	}
}

func (e *Encoder) life(l Life, form Form) {
	if l.Status != Absent {
		e.template(l.Template)
	}
	if l.Status == Loaded && form.Has(Placed) {
		e.number(int(l.Slot))
	}
}

// template writes 0 for none, and else a number from 1. The name follows a number that is new.
func (e *Encoder) template(name string) {
	if n, known := e.templates[name]; known || name == "" {
		e.number(n)
		return
	}
	if e.templates == nil {
		e.templates = map[string]int{}
	}
	e.templates[name] = len(e.templates) + 1
	e.number(len(e.templates))
	e.text(name)
}

// shape writes a number from 0. The shape follows a number that is new.
func (e *Encoder) shape(s *Shape) {
	if n := slices.Index(e.shapes, s); n >= 0 {
		e.number(n)
		return
	}
	e.number(len(e.shapes))
	e.shapes = append(e.shapes, s)
	e.text(s.Name)
	var flags byte
	if s.Multiple {
		flags |= shapeIsList
	}
	if s.Partial {
		flags |= shapeIsPart
	}
	e.buf = append(e.buf, flags)
	e.number(len(s.stored()))
	for _, c := range s.stored() {
		e.column(c)
	}
}

func (e *Encoder) column(c Column) {
	e.text(c.Name)
	if c.Field == c.Name {
		e.text("")
	} else {
		e.text(c.Field)
	}
	e.text(c.Codec.Name)
	e.number(len(c.Codec.Values))
	for _, value := range c.Codec.Values {
		e.text(value)
	}
}

func (e *Encoder) table(t *Table) {
	e.shape(t.Shape)
	e.number(len(t.Rows))
	buf := e.buf
	var previous schema.Handle
	for _, row := range t.Rows {
		buf = binary.AppendUvarint(buf, uint64(row.Handle-previous)<<kindBits|uint64(row.Kind))
		if t.Multiple {
			buf = binary.AppendUvarint(buf, uint64(row.Instance))
		}
		previous = row.Handle
	}
	e.buf = buf
	for i, c := range t.stored() {
		if t.Before != nil {
			e.vector(&t.Before[i], &c, len(t.Rows))
		}
		e.vector(&t.After[i], &c, len(t.Rows))
	}
}

func (e *Encoder) vector(v *Vector, c *Column, rows int) {
	switch v.len() {
	case 0:
		e.buf = append(e.buf, noRows)
	case rows:
		e.buf = append(e.buf, allRows)
	default:
		e.buf = append(e.buf, someRows)
		e.bitmap(v.rows, rows)
	}
	for _, text := range v.texts {
		if c.Codec.Class == cell.List { // How memory packs a list is no part of the format.
			text = c.Codec.Format(cell.Cell{Text: text})
		}
		e.text(text)
	}
	e.buf = appendNumbers(e.buf, v.numbers, c.encoding)
}

func (e *Encoder) bitmap(words []uint64, rows int) {
	for i := range (rows + 7) / 8 {
		var bits byte
		if i/8 < len(words) {
			bits = byte(words[i/8] >> (i % 8 * 8))
		}
		e.buf = append(e.buf, bits)
	}
}

func appendNumbers(buf []byte, numbers []uint64, how encoding) []byte {
	switch how {
	case asFloat64:
		for _, bits := range numbers {
			buf = binary.LittleEndian.AppendUint64(buf, bits)
		}
	case asFloat32:
		for _, bits := range numbers {
			buf = binary.LittleEndian.AppendUint32(buf, math.Float32bits(float32(math.Float64frombits(bits))))
		}
	default:
		for _, bits := range numbers {
			buf = binary.AppendVarint(buf, int64(bits))
		}
	}
	return buf
}
