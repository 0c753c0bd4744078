package patch

import (
	"math/bits"

	"github.com/ecsql/ecsql/internal/cell"
)

// A Vector is the values that some of a table's rows have in one column, on one side. It uses one of its three lists.
type Vector struct {
	rows     []uint64 // a bit for each row that has a value; it may end early
	numbers  []uint64
	texts    []string
	goValues []any
}

func (v *Vector) len() int { return len(v.numbers) + len(v.texts) + len(v.goValues) }

func (v *Vector) has(row int) bool {
	word := uint(row) / 64
	return word < uint(len(v.rows)) && v.rows[word]&(1<<(uint(row)%64)) != 0
}

// rank returns how many rows before this one have a value.
func (v *Vector) rank(row int) (n int) {
	for word, mask := range v.rows[:min(len(v.rows), row/64+1)] {
		if word == row/64 {
			mask &= 1<<(row%64) - 1
		}
		n += bits.OnesCount64(mask)
	}
	return n
}

// at returns the nth value.
func (v *Vector) at(n int) cell.Cell {
	if n < len(v.numbers) {
		return cell.Cell{Bits: v.numbers[n]}
	}
	return cell.Cell{Text: v.texts[n]}
}

// mark notes that a row, which follows all that have a value so far, has one.
func (v *Vector) mark(row int) {
	word := uint(row) / 64
	for uint(len(v.rows)) <= word {
		v.rows = append(v.rows, 0)
	}
	v.rows[word] |= 1 << (uint(row) % 64)
}

// markMany is mark for up to 64 rows from the first on, which have a bit each.
func (v *Vector) markMany(first int, rows uint64) {
	if rows == 0 {
		return
	}
	v.mark(first + bits.Len64(rows) - 1)
	word, shift := first/64, first%64
	v.rows[word] |= rows << shift
	if beyond := rows >> (64 - shift); beyond != 0 {
		v.rows[word+1] |= beyond
	}
}

// reset empties the vector, and keeps its memory.
func (v *Vector) reset() {
	clear(v.texts)
	*v = Vector{rows: v.rows[:0], numbers: v.numbers[:0], texts: v.texts[:0]}
}

// pick returns the values of some rows, given in order, as those of the rows 0, 1, 2…
func (v *Vector) pick(rows []int) (picked Vector) {
	if v.len() == 0 || len(rows) == 0 {
		return picked
	}
	row, n := rows[0], v.rank(rows[0])
	for to, wanted := range rows {
		for ; row < wanted; row++ {
			if v.has(row) {
				n++
			}
		}
		if !v.has(row) {
			continue
		}
		picked.mark(to)
		switch {
		case len(v.numbers) > 0:
			picked.numbers = append(picked.numbers, v.numbers[n])
		case len(v.texts) > 0:
			picked.texts = append(picked.texts, v.texts[n])
		default:
			picked.goValues = append(picked.goValues, v.goValues[n])
		}
	}
	return picked
}

// A cursor reads a vector. It must be asked about each row that has a value, in order.
type cursor struct {
	*Vector
	next int
}

// cursors returns one for each of n columns. Where there are no vectors, they find nothing.
func cursors(vectors []Vector, n int) []cursor {
	list := make([]cursor, n)
	none := &Vector{}
	for i := range list {
		list[i].Vector = none
		if vectors != nil {
			list[i].Vector = &vectors[i]
		}
	}
	return list
}

// take returns a row's value, or else zero.
func (c *cursor) take(row int) (value cell.Cell, found bool) {
	if !c.has(row) {
		return cell.Cell{}, false
	}
	c.next++
	return c.at(c.next - 1), true
}

func (c *cursor) takeGoValue(row int) (value any, found bool) {
	if !c.has(row) {
		return nil, false
	}
	c.next++
	return c.goValues[c.next-1], true
}

// skip passes over the rows from one up to another.
func (c *cursor) skip(from, to int) {
	for row := from; row < to; row++ {
		if c.has(row) {
			c.next++
		}
	}
}
