package pages

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/ecsql/ecsql/internal/cell"
)

// A Field is one value in a row.
type Field struct {
	Offset uintptr
	Type   reflect.Type
	kind   reflect.Kind // Invalid for a type that no cell can hold
	size   uintptr
}

// A Layout describes rows. It belongs to one Editor, which keeps its spare pages here.
type Layout struct {
	Type    reflect.Type
	Fields  []Field
	Journal *Journal // of a table that has indexes

	size     uintptr
	array    reflect.Type // the rows of a page
	slice    reflect.Type // and of a list
	pointers bool         // the collector must see copies
	dense    bool         // equal rows have equal bytes, a whole number of words
	element  *Layout      // of a list
	spare    spares
}

// NewLayout returns the layout of a struct with fields of the given types. The positions in opaque hold values that are
// only ever copied; the other types must be a codec's.
func NewLayout(types []reflect.Type, opaque map[int]bool) *Layout {
	fields := make([]reflect.StructField, len(types))
	for i, t := range types {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: t}
	}
	l := layoutOf(reflect.StructOf(fields))
	var used uintptr
	for i, t := range types {
		f := Field{l.Type.Field(i).Offset, t, t.Kind(), t.Size()}
		switch {
		case opaque[i]:
			f.kind = reflect.Invalid
			l.pointers = true
		case f.kind == reflect.String:
			l.pointers = true
		}
		l.Fields = append(l.Fields, f)
		used += f.size
	}
	l.dense = !l.pointers && used == l.size && l.size%8 == 0 && l.Type.Align() == 8
	return l
}

// ListOf returns the layout whose every row is an immutable list of rows of l.
func ListOf(l *Layout) *Layout {
	list := layoutOf(reflect.SliceOf(l.Type))
	list.element = l
	list.pointers = true
	return list
}

func layoutOf(t reflect.Type) *Layout {
	return &Layout{Type: t, size: t.Size(), array: reflect.ArrayOf(Size, t), slice: reflect.SliceOf(t)}
}

// A Row points at a row.
type Row struct{ p unsafe.Pointer }

// Row returns row i of a page.
func (l *Layout) Row(p *Page, i uint8) Row { return Row{unsafe.Add(p.data, uintptr(i)*l.size)} }

// Cell reads a field.
func (r Row) Cell(f *Field) cell.Cell {
	switch p := unsafe.Add(r.p, f.Offset); f.kind {
	case reflect.Int64, reflect.Float64:
		return cell.Cell{Bits: *(*uint64)(p)}
	case reflect.String:
		return cell.Cell{Text: *(*string)(p)}
	case reflect.Int32:
		return cell.OfInt(int64(*(*int32)(p)))
	case reflect.Float32:
		return cell.OfFloat(float64(*(*float32)(p)))
	case reflect.Uint16:
		return cell.Cell{Bits: uint64(*(*uint16)(p))}
	default:
		return cell.Cell{Bits: uint64(*(*uint8)(p))}
	}
}

// SetCell writes a field.
func (r Row) SetCell(f *Field, c cell.Cell) {
	switch p := unsafe.Add(r.p, f.Offset); f.kind {
	case reflect.Int64, reflect.Float64:
		*(*uint64)(p) = c.Bits
	case reflect.String:
		*(*string)(p) = c.Text
	case reflect.Int32:
		*(*int32)(p) = int32(c.Int())
	case reflect.Float32:
		*(*float32)(p) = float32(math.Float64frombits(c.Bits))
	case reflect.Uint16:
		*(*uint16)(p) = uint16(c.Bits)
	default:
		*(*uint8)(p) = uint8(c.Bits)
	}
}

// Value returns a field, of any type, in place.
func (r Row) Value(f *Field) reflect.Value {
	return reflect.NewAt(f.Type, unsafe.Add(r.p, f.Offset)).Elem()
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// Copy sets dst to src.
func (l *Layout) Copy(dst, src Row) { l.move(l.Type, dst.p, src.p) }

func (l *Layout) move(t reflect.Type, dst, src unsafe.Pointer) {
	if l.pointers {
		reflect.NewAt(t, dst).Elem().Set(reflect.NewAt(t, src).Elem())
	} else {
		copy(bytesAt(dst, t.Size()), bytesAt(src, t.Size()))
	}
}

func (l *Layout) zero(t reflect.Type, p unsafe.Pointer) {
	if l.pointers {
		reflect.NewAt(t, p).Elem().SetZero()
	} else {
		clear(bytesAt(p, t.Size()))
	}
}

// zeroRow is on the path of every added and removed row, where a call of clear would cost more than the work.
func (l *Layout) zeroRow(r Row) {
	if !l.dense {
		l.zero(l.Type, r.p)
		return
	}
	for at := uintptr(0); at < l.size; at += 8 {
		*(*uint64)(unsafe.Add(r.p, at)) = 0
	}
}

// copyRows copies some rows from one page to another.
func (l *Layout) copyRows(dst, src *Page, rows *Mask) {
	for i := range rows.All() {
		to, from := l.Row(dst, i), l.Row(src, i)
		if !l.dense {
			l.Copy(to, from)
			continue
		}
		for at := uintptr(0); at < l.size; at += 8 {
			*(*uint64)(unsafe.Add(to.p, at)) = *(*uint64)(unsafe.Add(from.p, at))
		}
	}
}
