package pages

import (
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/ecsql/ecsql/internal/cell"
)

// Limits are the values that the numbers in a layout's rows may have. They are checked a column of a page at a time.
type Limits struct {
	layout  *Layout
	ranges  []valueRange
	orders  []order
	vectors vectorLimits
}

// A valueRange holds the values of one field as one or two spans of their bits: a float's negative values lie apart
// from the others.
type valueRange struct {
	field *Field
	spans [2]span
}

// A span holds the bits w for which w-low, wrapping around at the field's size, is at most width.
type span struct{ low, width uint64 }

// An order says that one field is at most another.
type order struct{ low, high *Field }

// A Range is the lowest and the highest value of a field. A float is never -0 either.
type Range struct {
	Field     *Field
	Low, High cell.Cell
}

// NewLimits returns limits of ranges, and of pairs of fields of which the first is at most the second.
func NewLimits(l *Layout, ranges []Range, pairs [][2]*Field) *Limits {
	limits := &Limits{layout: l}
	for _, r := range ranges {
		limits.ranges = append(limits.ranges, valueRange{r.Field, spansOf(r)})
	}
	for _, pair := range pairs {
		limits.orders = append(limits.orders, order{pair[0], pair[1]})
	}
	limits.vectors = newVectorLimits(l, limits.ranges)
	return limits
}

func spansOf(r Range) [2]span {
	if !r.Field.isFloat() {
		whole := span{r.Low.Bits & r.Field.bitMask(), r.High.Bits - r.Low.Bits}
		return [2]span{whole, whole}
	}
	bitsOf, tiny := math.Float64bits, math.SmallestNonzeroFloat64
	if r.Field.kind == reflect.Float32 {
		bitsOf = func(f float64) uint64 { return uint64(math.Float32bits(float32(f))) }
		tiny = math.SmallestNonzeroFloat32
	}
	between := func(near, far float64) span { return span{bitsOf(near), bitsOf(far) - bitsOf(near)} }
	low, high := r.Low.Float(), r.High.Float()
	positive := between(max(low, 0), max(high, 0))
	negative := between(min(high, -tiny), low)
	switch {
	case low >= 0:
		return [2]span{positive, positive}
	case high < 0:
		return [2]span{negative, negative}
	}
	return [2]span{positive, negative}
}

func (f *Field) isFloat() bool   { return f.kind == reflect.Float64 || f.kind == reflect.Float32 }
func (f *Field) bitMask() uint64 { return ^uint64(0) >> (64 - 8*f.size) }

// Precheck looks at what was written to a page while that is still in the processor's cache, for Outside to remember.
func (l *Limits) Precheck(p *Page) {
	p.checked = 0
	if outside := l.outside(p, p.written.And(p.Mask)); outside.Empty() {
		p.checked = p.Rev
	}
}

// Outside returns rows of a page that break a limit: all that differ from an older version of it, and perhaps others.
func (l *Limits) Outside(old, p *Page) Mask {
	rows := p.WrittenSince(old).And(p.Mask)
	if unchecked := rows.Minus(p.written); p.checked == p.Rev && unchecked.Empty() {
		return Mask{}
	}
	return l.outside(p, rows)
}

func (l *Limits) outside(p *Page, rows Mask) (outside Mask) {
	size := l.layout.size
	if !l.surelyInRanges(p, &rows) {
		for i := range l.ranges {
			outside = outside.Or(l.ranges[i].outside(p.data, size, &rows))
		}
	}
	for _, o := range l.orders {
		outside = outside.Or(o.outside(p.data, size, &rows))
	}
	return outside
}

// surelyInRanges is the quick test of some rows of a page. It may be wrongly false.
func (l *Limits) surelyInRanges(p *Page, rows *Mask) bool {
	const worthVectors = Size / 4
	if rows.Count() >= worthVectors {
		return l.vectors.allInside(p)
	}
	return l.vectors.onlyFloat && plainRows(p.data, l.layout.size, rows)
}

// plainRows reports whether no float is infinite, NaN or -0 in some rows that have nothing but float64s.
func plainRows(data unsafe.Pointer, size uintptr, rows *Mask) bool {
	for w, word := range rows {
		for ; word != 0; word &= word - 1 {
			row := unsafe.Add(data, uintptr(w*64+bits.TrailingZeros64(word))*size)
			for at := uintptr(0); at < size; at += 8 {
				if v := *(*uint64)(unsafe.Add(row, at)); v == 1<<63 || v<<1 >= 0x7ff<<53 {
					return false
				}
			}
		}
	}
	return true
}

func (r *valueRange) outside(data unsafe.Pointer, stride uintptr, rows *Mask) Mask {
	column := unsafe.Add(data, r.field.Offset)
	switch r.field.size {
	case 8:
		return outsideSpans[uint64](column, stride, rows, &r.spans)
	case 4:
		return outsideSpans[uint32](column, stride, rows, &r.spans)
	case 2:
		return outsideSpans[uint16](column, stride, rows, &r.spans)
	}
	return outsideSpans[uint8](column, stride, rows, &r.spans)
}

func outsideSpans[W uint8 | uint16 | uint32 | uint64](column unsafe.Pointer, stride uintptr, rows *Mask, spans *[2]span) (outside Mask) {
	low, width := W(spans[0].low), W(spans[0].width)
	otherLow, otherWidth := W(spans[1].low), W(spans[1].width)
	for w, word := range rows {
		for ; word != 0; word &= word - 1 {
			i := uintptr(w*64 + bits.TrailingZeros64(word))
			v := *(*W)(unsafe.Add(column, i*stride))
			// Subtracting tests both spans without a branch on the value's sign, which no processor could predict.
			_, beyond := bits.Sub64(uint64(width), uint64(v-low), 0)
			_, beyondOther := bits.Sub64(uint64(otherWidth), uint64(v-otherLow), 0)
			if beyond&beyondOther != 0 {
				outside.Add(uint8(i))
			}
		}
	}
	return outside
}

func (o order) outside(data unsafe.Pointer, stride uintptr, rows *Mask) (outside Mask) {
	low, high := unsafe.Add(data, o.low.Offset), unsafe.Add(data, o.high.Offset)
	if o.low.kind == o.high.kind {
		switch o.low.kind {
		case reflect.Int64:
			return above[int64](low, high, stride, rows)
		case reflect.Int32:
			return above[int32](low, high, stride, rows)
		case reflect.Float64:
			return above[float64](low, high, stride, rows)
		case reflect.Float32:
			return above[float32](low, high, stride, rows)
		}
	}
	for i := range rows.All() {
		row := Row{unsafe.Add(data, uintptr(i)*stride)}
		if cell.Compare(o.low.class(), row.Cell(o.low), o.high.class(), row.Cell(o.high)) > 0 {
			outside.Add(i)
		}
	}
	return outside
}

func (f *Field) class() cell.Class {
	if f.isFloat() {
		return cell.Real
	}
	return cell.Integer
}

// above returns the rows whose value in one column is above that in another.
func above[N int32 | int64 | float32 | float64](a, b unsafe.Pointer, stride uintptr, rows *Mask) (found Mask) {
	for w, word := range rows {
		if word == ^uint64(0) && !anyAbove[N](a, b, uintptr(w)*64*stride, stride) {
			continue
		}
		for ; word != 0; word &= word - 1 {
			i := uintptr(w*64 + bits.TrailingZeros64(word))
			if *(*N)(unsafe.Add(a, i*stride)) > *(*N)(unsafe.Add(b, i*stride)) {
				found.Add(uint8(i))
			}
		}
	}
	return found
}

// anyAbove is the quick test of 64 neighbouring rows.
func anyAbove[N int32 | int64 | float32 | float64](a, b unsafe.Pointer, from, stride uintptr) bool {
	for at := from; at < from+64*stride; at += 2 * stride {
		if *(*N)(unsafe.Add(a, at)) > *(*N)(unsafe.Add(b, at)) || *(*N)(unsafe.Add(a, at+stride)) > *(*N)(unsafe.Add(b, at+stride)) {
			return true
		}
	}
	return false
}
