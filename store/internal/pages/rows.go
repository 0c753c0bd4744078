package pages

import (
	"reflect"
	"unsafe"
)

// Rows is what one entity has of one component: no row, one, or the instances of a list.
type Rows struct {
	Len  int
	p    unsafe.Pointer
	size uintptr
}

type sliceHeader struct {
	p        unsafe.Pointer
	len, cap int
}

// At returns row i.
func (r Rows) At(i int) Row {
	if uint(i) >= uint(r.Len) {
		panic("pages: row out of range")
	}
	return Row{unsafe.Add(r.p, uintptr(i)*r.size)}
}

// One returns row i alone.
func (r Rows) One(i int) Rows { return Rows{1, r.At(i).p, r.size} }

// from returns the rows from an index on.
func (r Rows) from(i int) Rows {
	if i == r.Len {
		return Rows{}
	}
	return Rows{r.Len - i, r.At(i).p, r.size}
}

// Rows returns the list that a row holds, or else the row itself.
func (l *Layout) Rows(r Row) Rows {
	if l.element == nil {
		return Rows{1, r.p, l.size}
	}
	list := (*sliceHeader)(r.p)
	return Rows{list.len, list.p, l.element.size}
}

// Make returns n rows that are in no page, starting with copies of the first rows of from.
func (l *Layout) Make(n int, from Rows) Rows {
	rows := Rows{n, reflect.MakeSlice(l.slice, n, n).UnsafePointer(), l.size}
	if from.Len > 0 {
		l.copyMany(rows, from)
	}
	return rows
}

// copyMany copies as many rows as both have.
func (l *Layout) copyMany(dst, src Rows) {
	n := min(dst.Len, src.Len)
	if l.pointers {
		reflect.Copy(reflect.SliceAt(l.Type, dst.p, n), reflect.SliceAt(l.Type, src.p, n))
	} else {
		copy(bytesAt(dst.p, uintptr(n)*l.size), bytesAt(src.p, uintptr(n)*l.size))
	}
}

// RowsAt returns what row i of a page holds, which is nothing if the page is nil or lacks it.
func (l *Layout) RowsAt(p *Page, i uint8) Rows {
	if p == nil || !p.Mask.Has(i) {
		return Rows{}
	}
	return l.Rows(l.Row(p, i))
}

// Assign stores rows in dst: a copy of the only one, or else the list itself, which must not change from then on.
func (l *Layout) Assign(dst Row, rows Rows) {
	if l.element == nil {
		l.Copy(dst, rows.At(0))
	} else {
		*(*sliceHeader)(dst.p) = sliceHeader{rows.p, rows.Len, rows.Len}
	}
}

// As returns a row as the Go type that has its layout.
func As[T any](r Row) *T { return (*T)(r.p) }

// Array returns the rows of a page as the Go type that has their layout.
func Array[T any](p *Page) *[Size]T { return (*[Size]T)(p.data) }

// Holds reports whether an array is the rows of a page.
func Holds[T any](p *Page, rows *[Size]T) bool { return p.data == unsafe.Pointer(rows) }

// Slice returns rows as the Go type that has their layout.
func Slice[T any](r Rows) []T { return unsafe.Slice((*T)(r.p), r.Len) }

// RowsOf is the reverse of Slice.
func RowsOf[T any](s []T) Rows {
	return Rows{len(s), unsafe.Pointer(unsafe.SliceData(s)), unsafe.Sizeof(s[0])}
}
