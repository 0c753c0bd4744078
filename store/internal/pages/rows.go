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
	rows := Rows{n, reflect.MakeSlice(reflect.SliceOf(l.Type), n, n).UnsafePointer(), l.size}
	for i := range min(n, from.Len) {
		l.Copy(rows.At(i), from.At(i))
	}
	return rows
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

// Slice returns rows as the Go type that has their layout.
func Slice[T any](r Rows) []T { return unsafe.Slice((*T)(r.p), r.Len) }

// RowsOf is the reverse of Slice.
func RowsOf[T any](s []T) Rows {
	return Rows{len(s), unsafe.Pointer(unsafe.SliceData(s)), unsafe.Sizeof(s[0])}
}

// A Lane hands the rows of one page to a loop's body.
type Lane struct {
	data    unsafe.Pointer
	size    uintptr
	pointer bool
}

// Lane returns a lane that is at no page yet; pointer says whether the body takes pointers to rows or copies of them.
func (l *Layout) Lane(pointer bool) Lane { return Lane{nil, l.size, pointer} }

// Aim moves the lane to a page.
func (l *Lane) Aim(p *Page) { l.data = p.data }

// At returns row i as A, which is a pointer to the row's type if the lane says so, and else that type.
func At[A any](l *Lane, i int) A {
	if unsafe.Sizeof(*(*A)(nil)) != unsafe.Sizeof(l.data) { // The compiler settles this, and then knows the size.
		return *(*A)(unsafe.Add(l.data, uintptr(i)*unsafe.Sizeof(*(*A)(nil))))
	}
	p := unsafe.Add(l.data, uintptr(i)*l.size)
	if l.pointer {
		q := p
		return *(*A)(unsafe.Pointer(&q))
	}
	return *(*A)(p)
}

// Run returns the rows from one index up to another as A, which is a slice of the row's type or a struct of only that.
func Run[A any](l *Lane, from, to int) A {
	header := sliceHeader{unsafe.Add(l.data, uintptr(from)*l.size), to - from, to - from}
	return *(*A)(unsafe.Pointer(&header))
}
