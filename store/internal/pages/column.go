package pages

import (
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/ecsql/ecsql/store/internal/kernel"
)

// This file moves one numeric field of many rows at once. A value is the Bits of its cell.

func (f *Field) isWord() bool { return f.kind == reflect.Int64 || f.kind == reflect.Float64 }

// LoadRun reads a field of n neighbouring rows of a page.
func (l *Layout) LoadRun(dst *kernel.Vector, f *Field, p *Page, first uint8, n int) {
	row := l.Row(p, first)
	if f.isWord() {
		kernel.Best.Load(dst, unsafe.Add(row.p, f.Offset), l.size, n)
		return
	}
	switch at := unsafe.Add(row.p, f.Offset); f.kind {
	case reflect.Float32:
		for i := range dst[:n] {
			dst[i] = int64(math.Float64bits(float64(*(*float32)(unsafe.Add(at, uintptr(i)*l.size)))))
		}
	case reflect.Int32:
		widen[int32](dst[:n], at, l.size)
	case reflect.Uint16:
		widen[uint16](dst[:n], at, l.size)
	default:
		widen[uint8](dst[:n], at, l.size)
	}
}

func widen[T int32 | uint16 | uint8](dst []int64, src unsafe.Pointer, stride uintptr) {
	for i := range dst {
		dst[i] = int64(*(*T)(unsafe.Add(src, uintptr(i)*stride)))
	}
}

// LoadSome reads a field of the rows at some slots of one page.
func (l *Layout) LoadSome(dst *kernel.Vector, f *Field, p *Page, slots []int64) {
	out := dst[:len(slots)]
	if !f.isWord() {
		for i, slot := range slots {
			out[i] = l.Row(p, uint8(slot)).Cell(f).Int()
		}
		return
	}
	first, size := unsafe.Add(p.data, f.Offset), l.size
	for i, slot := range slots {
		out[i] = *(*int64)(unsafe.Add(first, uintptr(uint8(slot))*size))
	}
}

// Gather reads a field of the rows at any slots. They must be there, but a slot below zero gives zero.
func (m *Map) Gather(dst *kernel.Vector, f *Field, slots []int64) {
	out, word := dst[:len(slots)], f.isWord()
	for i, slot := range slots {
		if slot < 0 {
			out[i] = 0
			continue
		}
		row := m.Layout.Row(m.Page(Slot(slot).Page()), uint8(slot))
		if word {
			out[i] = *(*int64)(unsafe.Add(row.p, f.Offset))
		} else {
			out[i] = row.Cell(f).Int()
		}
	}
}

// Store writes a field of some rows of a page, in order.
func (l *Layout) Store(p *Page, f *Field, rows *Mask, values []int64) {
	if rows.Full() && f.isWord() {
		kernel.Best.Store(unsafe.Add(p.data, f.Offset), &values[:Size][0], l.size, Size)
		return
	}
	n := 0
	for i := range rows.All() {
		at := unsafe.Add(l.Row(p, i).p, f.Offset)
		switch v := values[n]; f.kind {
		case reflect.Int64, reflect.Float64:
			*(*int64)(at) = v
		case reflect.Float32:
			*(*float32)(at) = float32(math.Float64frombits(uint64(v)))
		case reflect.Int32:
			*(*int32)(at) = int32(v)
		case reflect.Uint16:
			*(*uint16)(at) = uint16(v)
		default:
			*(*uint8)(at) = uint8(v)
		}
		n++
	}
}

// LoadRows reads a field of up to 64 rows that may lie anywhere: those that have a bit in which. Its loop is so short
// that the processor waits for many of them at once.
func LoadRows(dst *[64]uint64, f *Field, rows *[64]Row, which uint64) {
	if !f.isWord() {
		for ; which != 0; which &= which - 1 {
			i := bits.TrailingZeros64(which)
			dst[i] = rows[i].Cell(f).Bits
		}
		return
	}
	for offset := f.Offset; which != 0; which &= which - 1 {
		i := bits.TrailingZeros64(which)
		dst[i] = *(*uint64)(unsafe.Add(rows[i].p, offset))
	}
}

// DifferRows reads a field of up to 64 rows that may lie anywhere, and returns a bit for each whose value is not that of
// the old row at its index.
func DifferRows(dst *[64]uint64, f *Field, old, rows []Row) (differ uint64) {
	word, offset := f.isWord(), f.Offset
	for i := len(rows) - 1; i >= 0; i-- {
		var was, is uint64
		if word {
			was, is = *(*uint64)(unsafe.Add(old[i].p, offset)), *(*uint64)(unsafe.Add(rows[i].p, offset))
		} else {
			was, is = old[i].Cell(f).Bits, rows[i].Cell(f).Bits
		}
		dst[i] = is
		_, changed := bits.Sub64(0, was^is, 0)
		differ = differ<<1 | changed
	}
	return differ
}
