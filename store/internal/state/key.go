package state

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A key holds the values of an index's columns so that keys sort as SQL sorts the values.
type key struct {
	head uint64 // the first value, or the start of it
	tail string // the rest
}

func (k key) compare(o key) int {
	if k.head != o.head {
		return cmp.Compare(k.head, o.head)
	}
	return strings.Compare(k.tail, o.tail)
}

// In the tail of a key of several columns, each value after the first starts with nextColumn.
const (
	nextColumn      = "\x01"
	afterAllColumns = "\x02"
)

// Comparable returns a cell in the form in which equal values are equal.
func (c *Column) Comparable(v cell.Cell) cell.Cell {
	if v.Bits == 1<<63 && c.Codec.Class == cell.Real {
		return cell.Cell{}
	}
	return v
}

// rank returns a number that sorts as a value does, or for text as its first eight bytes do.
func (c *Column) rank(v cell.Cell) uint64 {
	const sign = 1 << 63
	v = c.Comparable(v)
	switch {
	case c.Codec.InText():
		var start [8]byte
		copy(start[:], v.Text)
		return binary.BigEndian.Uint64(start[:])
	case c.Codec.Class == cell.Enum && v.Bits < uint64(len(c.enumRanks)):
		return uint64(c.enumRanks[v.Bits])
	case c.Codec.Class == cell.Real && v.Bits&sign != 0:
		return ^v.Bits
	}
	return v.Bits ^ sign
}

// compare orders two values of the column as an index does.
func (c *Column) compare(a, b cell.Cell) int {
	return key{c.rank(a), a.Text}.compare(key{c.rank(b), b.Text})
}

// ranksByName returns the place of each of an enum's values among their names, which is how SQL sorts them.
func ranksByName(values []string) []int32 {
	sorted := slices.Sorted(slices.Values(values))
	ranks := make([]int32, len(values))
	for i, name := range values {
		rank, _ := slices.BinarySearch(sorted, name)
		ranks[i] = int32(rank)
	}
	return ranks
}

// key returns that of values for the first columns, at least one.
func (ix *Index) key(values []cell.Cell) key {
	k := key{ix.Columns[0].rank(values[0]), values[0].Text}
	if len(ix.Columns) == 1 {
		return k
	}
	tail := make([]byte, 0, 64)
	for i, v := range values {
		if i > 0 {
			tail = append(tail, nextColumn...)
		}
		if c := ix.Columns[i]; c.Codec.InText() {
			tail = append(tail, strings.ReplaceAll(v.Text, "\x00", "\x00\xff")...)
			tail = append(tail, 0, 0)
		} else if i > 0 {
			tail = binary.BigEndian.AppendUint64(tail, c.rank(v))
		}
	}
	k.tail = string(tail)
	return k
}

func (ix *Index) cells(buf []cell.Cell, row pages.Row) []cell.Cell {
	for _, c := range ix.Columns {
		buf = append(buf, row.Cell(c.Field))
	}
	return buf
}

func (ix *Index) rowKey(row pages.Row) key {
	var buf [4]cell.Cell
	return ix.key(ix.cells(buf[:0], row))
}

// lists reports whether the index has a row. That of a ref leaves out those that are none, which are often most.
func (ix *Index) lists(row pages.Row) bool {
	c := ix.Columns[0]
	return len(ix.Columns) > 1 || !c.isNone(row.Cell(c.Field))
}

func (c *Column) isNone(v cell.Cell) bool { return v.Bits == 0 && c.Codec.Class == cell.Ref }

// hasNone reports whether a ref among values for the first columns is none. As in SQL, such values equal no others.
func (ix *Index) hasNone(values []cell.Cell) bool {
	for i, v := range values {
		if ix.Columns[i].isNone(v) {
			return true
		}
	}
	return false
}
