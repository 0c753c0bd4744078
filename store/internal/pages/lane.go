package pages

import "unsafe"

// A Lane hands the rows of one page to a loop's body.
type Lane struct {
	data    unsafe.Pointer
	size    uintptr
	pointer bool
	rows    *Mask // those that there are pointers to
}

// nothing has no row. It is never changed.
var nothing Mask

// Lane returns a lane that is at no page yet; pointer says whether the body takes pointers to rows or copies of them.
func (l *Layout) Lane(pointer bool) Lane { return Lane{size: l.size, pointer: pointer} }

// Aim moves the lane to a page that has all the rows that will be asked for.
func (l *Lane) Aim(p *Page) { l.data = p.data }

// AimOptional moves a lane of pointers to a page, which may be nil. At then gives nil for the rows that it lacks.
func (l *Lane) AimOptional(p *Page) {
	if p == nil {
		l.data, l.rows = nil, &nothing
	} else {
		l.data, l.rows = p.data, &p.Mask
	}
}

// Reads reports whether the lane is aimed at a page's rows or its mask.
func (l *Lane) Reads(p *Page) bool { return l.data == p.data || l.rows == &p.Mask }

// At returns row i as A. If the lane says so, that is a pointer to the row's type or a struct of only that; otherwise it
// is the row's type.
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

// AtOptional is At for a lane that may have been aimed with AimOptional.
func AtOptional[A any](l *Lane, i int) (none A) {
	if l.rows != nil && !l.rows.Has(uint8(i)) {
		return none
	}
	return At[A](l, i)
}

// Run returns the rows from one index up to another as A, which is a slice of the row's type or a struct of only that.
func Run[A any](l *Lane, from, to int) A {
	header := sliceHeader{unsafe.Add(l.data, uintptr(from)*l.size), to - from, to - from}
	return *(*A)(unsafe.Pointer(&header))
}
