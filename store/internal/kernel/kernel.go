// Package kernel does arithmetic on a column of a page at a time: with AVX2 where the processor has it, and else in Go.
// Both give the same bits, but for the payload of a NaN, and neither fuses a multiply and an add.
//
// A function that takes a count n may also work on the values after the first n, up to a multiple of four.
package kernel

import (
	"math"
	"unsafe"
)

// Size is the length of a vector.
const Size = 256

// A Vector holds integers, or the bits of floats.
type Vector [Size]int64

// Floats returns the same memory as floats.
func (v *Vector) Floats() *[Size]float64 { return (*[Size]float64)(unsafe.Pointer(v)) }

// A Mask has a bit for each value of a vector.
type Mask = [Size / 64]uint64

// A Set is the kernels for one kind of processor. None writes a vector that it reads.
type Set struct {
	Add, Subtract, Multiply func(dst, a, b *Vector, n int)
	// Divide gives NaN where b is zero.
	Divide func(dst, a, b *Vector, n int)
	// MultiplyAdd gives a*b + c, rounded twice.
	MultiplyAdd func(dst, a, b, c *Vector, n int)
	Sqrt        func(dst, a *Vector, n int)

	// These compare floats. Only Unordered holds where either is NaN.
	Less, LessOrEqual, Equal, NotEqual, Unordered func(a, b *Vector, n int) Mask

	// These compare integers.
	LessInt, EqualInt func(a, b *Vector, n int) Mask
	// AddInt reports whether no sum overflowed.
	AddInt func(dst, a, b *Vector, n int) bool
	// RemainderInt gives a % b, if every a is from 0 and every b from 1, and both are below 1<<52. Else it returns false.
	RemainderInt func(dst, a, b *Vector, n int) bool
	// Count gives first, first+1 and so on.
	Count func(dst *Vector, first int64, n int)

	// Load and Store move exactly n words that lie stride bytes apart.
	Load  func(dst *Vector, src unsafe.Pointer, stride uintptr, n int)
	Store func(dst unsafe.Pointer, src *int64, stride uintptr, n int)
}

// Best is the fastest set for this processor.
var Best = fastest()

var portable = Set{
	Add: add, Subtract: subtract, Multiply: multiply, Divide: divide, MultiplyAdd: multiplyAdd, Sqrt: sqrt,
	Less: less, LessOrEqual: lessOrEqual, Equal: equal, NotEqual: notEqual, Unordered: unordered,
	LessInt: lessInt, EqualInt: equalInt, AddInt: addInt, RemainderInt: remainderInt, Count: count, Load: load, Store: store,
}

func add(dst, a, b *Vector, n int) {
	for i := range dst[:n] {
		dst.Floats()[i] = a.Floats()[i] + b.Floats()[i]
	}
}

func subtract(dst, a, b *Vector, n int) {
	for i := range dst[:n] {
		dst.Floats()[i] = a.Floats()[i] - b.Floats()[i]
	}
}

func multiply(dst, a, b *Vector, n int) {
	for i := range dst[:n] {
		dst.Floats()[i] = a.Floats()[i] * b.Floats()[i]
	}
}

func divide(dst, a, b *Vector, n int) {
	for i, divisor := range b.Floats()[:n] {
		if divisor == 0 {
			divisor = math.NaN()
		}
		dst.Floats()[i] = a.Floats()[i] / divisor
	}
}

func multiplyAdd(dst, a, b, c *Vector, n int) {
	for i := range dst[:n] {
		dst.Floats()[i] = float64(a.Floats()[i]*b.Floats()[i]) + c.Floats()[i] // The conversion forbids fusing.
	}
}

func sqrt(dst, a *Vector, n int) {
	for i := range dst[:n] {
		dst.Floats()[i] = math.Sqrt(a.Floats()[i])
	}
}

// Bit returns a mask's word with the bit of value i set if holds is. It needs no branch.
func Bit(i int, holds bool) uint64 {
	var bit uint64
	if holds {
		bit = 1
	}
	return bit << (i & 63)
}

func less(a, b *Vector, n int) (m Mask) {
	for i, x := range a.Floats()[:n] {
		m[i>>6] |= Bit(i, x < b.Floats()[i])
	}
	return m
}

func lessOrEqual(a, b *Vector, n int) (m Mask) {
	for i, x := range a.Floats()[:n] {
		m[i>>6] |= Bit(i, x <= b.Floats()[i])
	}
	return m
}

func equal(a, b *Vector, n int) (m Mask) {
	for i, x := range a.Floats()[:n] {
		m[i>>6] |= Bit(i, x == b.Floats()[i])
	}
	return m
}

func notEqual(a, b *Vector, n int) (m Mask) {
	for i, x := range a.Floats()[:n] {
		m[i>>6] |= Bit(i, x < b.Floats()[i] || x > b.Floats()[i])
	}
	return m
}

func unordered(a, b *Vector, n int) (m Mask) {
	for i, x := range a.Floats()[:n] {
		m[i>>6] |= Bit(i, math.IsNaN(x) || math.IsNaN(b.Floats()[i]))
	}
	return m
}

func lessInt(a, b *Vector, n int) (m Mask) {
	for i, x := range a[:n] {
		m[i>>6] |= Bit(i, x < b[i])
	}
	return m
}

func equalInt(a, b *Vector, n int) (m Mask) {
	for i, x := range a[:n] {
		m[i>>6] |= Bit(i, x == b[i])
	}
	return m
}

func addInt(dst, a, b *Vector, n int) bool {
	var overflow int64
	for i, x := range a[:n] {
		sum := x + b[i]
		overflow |= (sum ^ x) & (sum ^ b[i])
		dst[i] = sum
	}
	return overflow >= 0
}

func remainderInt(dst, a, b *Vector, n int) bool {
	for i, x := range a[:n] {
		if uint64(x|b[i]|(b[i]-1))>>52 != 0 {
			return false
		}
		dst[i] = x % b[i]
	}
	return true
}

func count(dst *Vector, first int64, n int) {
	for i := range dst[:n] {
		dst[i] = first + int64(i)
	}
}

func load(dst *Vector, src unsafe.Pointer, stride uintptr, n int) {
	for i := range dst[:n] {
		dst[i] = *(*int64)(unsafe.Add(src, uintptr(i)*stride))
	}
}

func store(dst unsafe.Pointer, src *int64, stride uintptr, n int) {
	for i, word := range unsafe.Slice(src, n) {
		*(*int64)(unsafe.Add(dst, uintptr(i)*stride)) = word
	}
}
