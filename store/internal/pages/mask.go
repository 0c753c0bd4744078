package pages

import (
	"iter"
	"math/bits"
)

// A Mask has a bit for each row of a page.
type Mask [Size / 64]uint64

// everything has every row. It is never changed.
var everything = Mask{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

// Has reports whether row i is in the mask.
func (m *Mask) Has(i uint8) bool { return m[i>>6]&(1<<(i&63)) != 0 }

// Add puts row i in the mask.
func (m *Mask) Add(i uint8) { m[i>>6] |= 1 << (i & 63) }

// Drop takes row i out of the mask.
func (m *Mask) Drop(i uint8) { m[i>>6] &^= 1 << (i & 63) }

func (m *Mask) include(o *Mask) {
	m[0] |= o[0]
	m[1] |= o[1]
	m[2] |= o[2]
	m[3] |= o[3]
}

// DropBelow takes out the rows before i, which may be Size.
func (m *Mask) DropBelow(i int) {
	for w := range m {
		m[w] &^= 1<<max(i-w*64, 0) - 1 // A shift by 64 or more gives 0.
	}
}

// And returns the rows in both masks.
func (m Mask) And(o Mask) Mask { return Mask{m[0] & o[0], m[1] & o[1], m[2] & o[2], m[3] & o[3]} }

// Or returns the rows in either mask.
func (m Mask) Or(o Mask) Mask { return Mask{m[0] | o[0], m[1] | o[1], m[2] | o[2], m[3] | o[3]} }

// Minus returns the rows that are not in o.
func (m Mask) Minus(o Mask) Mask { return Mask{m[0] &^ o[0], m[1] &^ o[1], m[2] &^ o[2], m[3] &^ o[3]} }

// Empty reports whether the mask has no row.
func (m *Mask) Empty() bool { return m[0]|m[1]|m[2]|m[3] == 0 }

// Full reports whether the mask has every row.
func (m *Mask) Full() bool { return ^(m[0] & m[1] & m[2] & m[3]) == 0 }

// Count returns the number of rows.
func (m Mask) Count() int {
	return bits.OnesCount64(m[0]) + bits.OnesCount64(m[1]) + bits.OnesCount64(m[2]) + bits.OnesCount64(m[3])
}

// All returns the rows in order.
func (m Mask) All() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for w, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(uint8(w<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Next returns the first row at or after from, or Size if there is none.
func (m *Mask) Next(from int) int { return m.seek(from, 0) }

// NextGap returns the first row at or after from that is not in the mask, or Size.
func (m *Mask) NextGap(from int) int { return m.seek(from, ^uint64(0)) }

func (m *Mask) seek(from int, flip uint64) int {
	for ; from < Size; from = from&^63 + 64 {
		if word := (m[from>>6] ^ flip) >> (from & 63); word != 0 {
			return from + bits.TrailingZeros64(word)
		}
	}
	return Size
}

// TakeRun takes the first neighbouring rows, from one index up to another, out of a mask that is not empty.
func (m *Mask) TakeRun() (from, to int) {
	w := 0
	for m[w&3] == 0 {
		w++
	}
	word := m[w&3]
	from = w*64 + bits.TrailingZeros64(word)
	carried := word + word&-word // The carry runs through the lowest ones, and stops in the gap after them.
	m[w&3] = word & carried
	if carried != 0 {
		return from, w*64 + bits.TrailingZeros64(carried)
	}
	to = m.NextGap(w*64 + 64)
	m.DropBelow(to)
	return from, to
}

// Stretch returns the rows from one index up to another.
func Stretch(from, to int) Mask {
	rows, beyond := everything, everything
	rows.DropBelow(from)
	beyond.DropBelow(to)
	return rows.Minus(beyond)
}
