package pages

import (
	"reflect"
	"unsafe"
)

// Equal reports whether two rows hold the same. Floats are compared by their bits and opaque values by identity.
func (l *Layout) Equal(a, b Row) bool {
	if l.dense {
		return sameWords(a.p, b.p, l.size)
	}
	if l.element != nil {
		return l.element.EqualRows(l.Rows(a), l.Rows(b))
	}
	for i := range l.Fields {
		if !l.Fields[i].Equal(a, b) {
			return false
		}
	}
	return true
}

// Equal reports whether two rows hold the same in the field.
func (f *Field) Equal(a, b Row) bool {
	if f.size == 0 { // It may lie at the very end of a page.
		return true
	}
	x, y := unsafe.Add(a.p, f.Offset), unsafe.Add(b.p, f.Offset)
	switch {
	case f.kind == reflect.String:
		return *(*string)(x) == *(*string)(y)
	case f.kind == reflect.Invalid:
		return string(bytesAt(x, f.size)) == string(bytesAt(y, f.size))
	case f.size == 8:
		return *(*uint64)(x) == *(*uint64)(y)
	case f.size == 4:
		return *(*uint32)(x) == *(*uint32)(y)
	case f.size == 2:
		return *(*uint16)(x) == *(*uint16)(y)
	}
	return *(*uint8)(x) == *(*uint8)(y)
}

func sameWords(a, b unsafe.Pointer, size uintptr) bool {
	for at := uintptr(0); at < size; at += 8 {
		if *(*uint64)(unsafe.Add(a, at)) != *(*uint64)(unsafe.Add(b, at)) {
			return false
		}
	}
	return true
}

// EqualRows is Equal for any number of rows.
func (l *Layout) EqualRows(a, b Rows) bool {
	return a.Len == b.Len && l.commonPrefix(a, b) == a.Len
}

func (l *Layout) commonPrefix(a, b Rows) int {
	most := min(a.Len, b.Len)
	if a.p == b.p {
		return most
	}
	n := 0
	for n < most && l.Equal(a.At(n), b.At(n)) {
		n++
	}
	return n
}

// Trim returns what is left of two lists without the rows that both start with, and those that both end with.
func (l *Layout) Trim(a, b Rows) (Rows, Rows) {
	start := l.commonPrefix(a, b)
	for a.Len > start && b.Len > start && l.Equal(a.At(a.Len-1), b.At(b.Len-1)) {
		a.Len--
		b.Len--
	}
	return a.from(start), b.from(start)
}

// Differ returns those of the given rows that are not equal in two pages.
func (l *Layout) Differ(a, b *Page, among Mask) Mask {
	if among.Empty() || a == b {
		return Mask{}
	}
	among = among.And(b.WrittenSince(a))
	if l.dense && among.Count() > Size/8 {
		return l.differDensely(a, b).And(among)
	}
	for i := range among.All() {
		if l.Equal(l.Row(a, i), l.Row(b, i)) {
			among.Drop(i)
		}
	}
	return among
}

// differDensely compares a stretch of rows at once, which is far faster where few have changed.
func (l *Layout) differDensely(a, b *Page) (differ Mask) {
	const stretch = 16
	x, y := a.data, b.data
	size := l.size
	for first := uintptr(0); first < Size; first += stretch {
		if string(bytesAt(unsafe.Add(x, first*size), stretch*size)) == string(bytesAt(unsafe.Add(y, first*size), stretch*size)) {
			continue
		}
		var bits uint64
		for i := first; i < first+stretch; i++ {
			if !sameWords(unsafe.Add(x, i*size), unsafe.Add(y, i*size), size) {
				bits |= 1 << (i & 63)
			}
		}
		differ[first/64] |= bits
	}
	return differ
}

// DifferIn is Differ for one field.
func (l *Layout) DifferIn(f *Field, a, b *Page, among Mask) (differ Mask) {
	if among.Empty() {
		return differ
	}
	for i := range among.And(b.WrittenSince(a)).All() {
		if !f.Equal(l.Row(a, i), l.Row(b, i)) {
			differ.Add(i)
		}
	}
	return differ
}
