package cell

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
)

// A list in memory is one string, so that pages, diffs and patches treat it as they treat text. The empty list is "".
//
//	items of a fixed size:  item item item …               each lane little-endian, in the size of its Memory
//	strings:                count end end … text text …    uint32s, and each end counts from the first text
//
// Equal lists have equal bytes, and any item is found without reading those before it.

// MaxListBytes bounds a packed list, which keeps its JSON within what SQLite can store.
const MaxListBytes = 16 << 20

// Packed is the underlying type of every schema.List.
type Packed struct{ data string }

// PackedOf wraps the Text of a list's cell.
func PackedOf(data string) Packed { return Packed{data} }

// Data returns the Text of the list's cell.
func (p Packed) Data() string { return p.data }

// ReadBits reads a little-endian number of all the bytes of s.
func ReadBits(s string) (bits uint64) {
	if len(s) == 8 {
		return binary.LittleEndian.Uint64([]byte(s))
	}
	for i := range len(s) {
		bits |= uint64(s[i]) << (8 * i)
	}
	return bits
}

// AppendBits appends the low bytes of bits, as ReadBits reads them.
func AppendBits(data []byte, bits uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+size]
}

// AppendFloat appends a float of 4 or 8 bytes. As in a column, -0 becomes 0.
func AppendFloat(data []byte, f float64, size int) []byte {
	switch {
	case f == 0:
		return AppendBits(data, 0, size)
	case size == 4:
		return AppendBits(data, uint64(math.Float32bits(float32(f))), size)
	}
	return AppendBits(data, math.Float64bits(f), size)
}

// ReadFloat reads what AppendFloat wrote.
func ReadFloat(s string) float64 {
	if len(s) == 4 {
		return float64(math.Float32frombits(uint32(ReadBits(s))))
	}
	return math.Float64frombits(ReadBits(s))
}

// PackStrings packs a list of count strings.
func PackStrings(count int, at func(int) string) string {
	if count == 0 {
		return ""
	}
	data := AppendBits(nil, uint64(count), 4)
	end := 0
	for i := range count {
		end += len(at(i))
		data = AppendBits(data, uint64(end), 4)
	}
	for i := range count {
		data = append(data, at(i)...)
	}
	return string(data)
}

// CountStrings returns the length of a packed list of strings.
func CountStrings(data string) int { return int(ReadBits(data[:min(4, len(data))])) }

// StringAt returns one of a packed list of strings.
func StringAt(data string, i int) string {
	texts := data[4+4*CountStrings(data):]
	start := uint64(0)
	if i > 0 {
		start = ReadBits(data[4*i : 4*i+4])
	}
	return texts[start:ReadBits(data[4*i+4:4*i+8])]
}

func wellPackedStrings(data string) bool {
	count := CountStrings(data)
	if count <= 0 || count > len(data)/4-1 {
		return data == ""
	}
	last := uint64(0)
	for i := 1; i <= count; i++ {
		end := ReadBits(data[4*i : 4*i+4])
		if end < last {
			return false
		}
		last = end
	}
	return last == uint64(len(data)-4-4*count)
}

// wellPacked reports whether data is a list of the codec's items, which bytes from a patch may not be.
func (c *Codec) wellPacked(data string) bool {
	if c.Item.InText() {
		return wellPackedStrings(data)
	}
	return len(data)%(c.Item.Lanes*int(c.Item.Memory.Size())) == 0
}

// lanesOf returns the lanes of all the items of a list, one after the other. It gives none of a malformed list.
func (c *Codec) lanesOf(list Cell) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		data := list.Text
		if !c.wellPacked(data) {
			return
		}
		if c.Item.InText() {
			for i := range CountStrings(data) {
				if !yield(Cell{Text: StringAt(data, i)}) {
					return
				}
			}
			return
		}
		size := int(c.Item.Memory.Size())
		for data != "" && yield(c.Item.readLane(data[:size])) {
			data = data[size:]
		}
	}
}

func (c *Codec) readLane(s string) Cell {
	switch {
	case c.Class == Real:
		return OfFloat(ReadFloat(s))
	case len(s) == 4:
		return OfInt(int64(int32(ReadBits(s))))
	}
	return Cell{Bits: ReadBits(s)}
}

// Items returns the cells of each item of a list. They are good until the next.
func (c *Codec) Items(list Cell) iter.Seq[[]Cell] {
	return func(yield func([]Cell) bool) {
		item := make([]Cell, 0, c.Item.Lanes)
		for lane := range c.lanesOf(list) {
			item = append(item, lane)
			if len(item) < cap(item) {
				continue
			}
			if !yield(item) {
				return
			}
			item = item[:0]
		}
	}
}

// packLanes is the reverse of lanesOf.
func (c *Codec) packLanes(lanes []Cell) Cell {
	if c.Item.InText() {
		return Cell{Text: PackStrings(len(lanes), func(i int) string { return lanes[i].Text })}
	}
	size := int(c.Item.Memory.Size())
	data := make([]byte, 0, len(lanes)*size+8)
	for _, lane := range lanes {
		if c.Item.Class == Real {
			data = AppendFloat(data, lane.Float(), size)
		} else {
			data = AppendBits(data, lane.Bits, size)
		}
	}
	return Cell{Text: string(data)}
}

// packItems makes a list of count items, and says which of them is at fault.
func (c *Codec) packItems(count int, item func(int) ([]Cell, error)) (Cell, error) {
	lanes := make([]Cell, 0, count*c.Item.Lanes)
	for i := range count {
		cells, err := item(i)
		if err != nil {
			return Cell{}, fmt.Errorf("item %d: %w", i, err)
		}
		lanes = append(lanes, cells...)
	}
	return c.packLanes(lanes), nil
}

func (c *Codec) checkList(list Cell) error {
	if len(list.Text) > MaxListBytes {
		return fmt.Errorf("a list of %d bytes, over the limit of %d", len(list.Text), MaxListBytes)
	}
	if !c.wellPacked(list.Text) {
		return fmt.Errorf("not a %s", c.Name)
	}
	lane := 0
	for v := range c.lanesOf(list) {
		if err := c.Item.Check(v); err != nil {
			return fmt.Errorf("a list whose item %d is %w", lane/c.Item.Lanes, err)
		}
		lane++
	}
	return nil
}

// TemplateNames returns the names in a value of a type that NamesTemplates, without those that are none.
func (c *Codec) TemplateNames(v Cell) iter.Seq[string] {
	return func(yield func(string) bool) {
		if c.Class != List {
			if v.Text != "" {
				yield(v.Text)
			}
			return
		}
		for name := range c.lanesOf(v) {
			if name.Text != "" && !yield(name.Text) {
				return
			}
		}
	}
}
