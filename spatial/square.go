package spatial

import (
	"math"
	"math/bits"
)

// The layout of a float64.
const (
	fractionBits = 52
	minExponent  = -1074 // of the smallest positive value
)

// centre is where a node's quarters meet.
type centre struct{ x, y float64 }

// A quarter's number has these bits set if it is on the upper side of the centre.
const (
	upperX = 1
	upperY = 2
)

func (c centre) quarter(x, y float64) int {
	return bit(x >= c.x)*upperX | bit(y >= c.y)*upperY
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// centreOf returns where to split points whose bounds are b, which is not a
// spot. At least two quarters get some of them.
func centreOf(b Box) centre {
	if crossesAxis(b) {
		return centre{}
	}
	half := halfSide(b)
	return centre{middle(b.MinX, half), middle(b.MinY, half)}
}

func crossesAxis(b Box) bool {
	return b.MinX < 0 && b.MaxX >= 0 || b.MinY < 0 && b.MaxY >= 0
}

// halfSide returns the h for which the square that centreOf splits reaches 2^h from its centre.
func halfSide(b Box) int {
	if crossesAxis(b) {
		_, h := math.Frexp(max(-b.MinX, -b.MinY, b.MaxX, b.MaxY))
		return h
	}
	return max(partingExponent(b.MinX, b.MaxX), partingExponent(b.MinY, b.MaxY))
}

// magnitude returns the bits of |v|, one step nearer zero if v is negative.
// The step makes a negative cell, which includes its far edge, the mirror
// image of a positive one, which includes its near edge.
func magnitude(v float64) uint64 {
	if v < 0 {
		return math.Float64bits(-v) - 1
	}
	return math.Float64bits(v)
}

// lastPlace returns the exponent of the lowest bit of a magnitude.
func lastPlace(m uint64) int { return max(int(m>>fractionBits), 1) - 1 + minExponent }

// partingExponent returns the greatest h such that a multiple of 2^h parts two
// values of one sign, or less than any exponent if they are equal.
func partingExponent(a, b float64) int {
	if a == b {
		return minExponent - 1
	}
	m, n := magnitude(a), magnitude(b)
	return lastPlace(max(m, n)) + min(bits.Len64(m^n)-1, fractionBits)
}

// middle returns the middle of the aligned interval of length 2^(half+1) that
// holds v, rounded up to a float64, which parts all floats as the true one does.
func middle(v float64, half int) float64 {
	m := magnitude(v)
	switch shift := half - lastPlace(m); {
	case shift < 0:
		return math.Nextafter(v, math.Inf(1))
	case shift >= fractionBits:
		return math.Copysign(math.Ldexp(1, half), v)
	default:
		return math.Copysign(math.Float64frombits((m>>shift|1)<<shift), v)
	}
}
