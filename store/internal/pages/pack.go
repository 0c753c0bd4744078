package pages

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

// How one field of a page's rows is packed.
const (
	packedOnce = 0 // all the rows have the one value that follows
	packedEach = 1 // a value for each row follows
)

// Pack appends some rows of a page, at least one, to buf: field by field, little-endian. The fields must be numbers.
func (l *Layout) Pack(buf []byte, p *Page, rows Mask) []byte {
	var starts [Size]uint32
	offsets := starts[:0]
	for i := range rows.All() {
		offsets = append(offsets, uint32(uintptr(i)*l.size))
	}
	for _, f := range l.Fields {
		base := unsafe.Add(p.data, f.Offset)
		if constant(base, f.size, offsets) {
			buf = gather(append(buf, packedOnce), base, f.size, offsets[:1])
		} else {
			buf = gather(append(buf, packedEach), base, f.size, offsets)
		}
	}
	return buf
}

func load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

func constant(base unsafe.Pointer, size uintptr, offsets []uint32) bool {
	first := load(unsafe.Add(base, offsets[0]), size)
	for _, at := range offsets {
		if load(unsafe.Add(base, at), size) != first {
			return false
		}
	}
	return true
}

// gather writes eight bytes for each value, and lets the next overwrite those that a smaller one does not need.
func gather(buf []byte, base unsafe.Pointer, size uintptr, offsets []uint32) []byte {
	start, length := len(buf), len(offsets)*int(size)
	buf = slices.Grow(buf, length+8)
	out := unsafe.Pointer(&buf[:start+1][start])
	for i, at := range offsets {
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(out, uintptr(i)*size))[:], load(unsafe.Add(base, at), size))
	}
	return buf[:start+length]
}

// Unpack reads what Pack wrote for the given rows, stores those that are also in keep, and returns the rest of buf.
func (l *Layout) Unpack(buf []byte, p *Page, rows, keep Mask) ([]byte, error) {
	for _, f := range l.Fields {
		if len(buf) == 0 || buf[0] > packedEach {
			return nil, errors.New("a field is missing or packed in an unknown way")
		}
		step := int(buf[0]) * int(f.size)
		length := int(f.size) + step*(rows.Count()-1)
		if buf = buf[1:]; rows.Empty() || len(buf) < length {
			return nil, errors.New("values are missing")
		}
		at := 0
		for i := range rows.All() {
			if keep.Has(i) {
				store(unsafe.Add(l.Row(p, i).p, f.Offset), buf[at:at+int(f.size)])
			}
			at += step
		}
		buf = buf[length:]
	}
	return buf, nil
}

func store(p unsafe.Pointer, value []byte) {
	switch len(value) {
	case 8:
		*(*uint64)(p) = binary.LittleEndian.Uint64(value)
	case 4:
		*(*uint32)(p) = binary.LittleEndian.Uint32(value)
	case 2:
		*(*uint16)(p) = binary.LittleEndian.Uint16(value)
	default:
		*(*uint8)(p) = value[0]
	}
}
