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

var everyRow = func() (rows [Size]uint8) {
	for i := range rows {
		rows[i] = uint8(i)
	}
	return rows
}()

// Pack appends some rows of a page, at least one, to buf: field by field, little-endian. The fields must be numbers.
func (l *Layout) Pack(buf []byte, p *Page, rows Mask) []byte {
	var indexes [Size]uint8
	some := everyRow[:]
	if !rows.Full() {
		some = indexes[:0]
		for i := range rows.All() {
			some = append(some, i)
		}
	}
	for _, f := range l.Fields {
		switch base := unsafe.Add(p.data, f.Offset); f.size {
		case 8:
			buf = packField[uint64](buf, base, l.size, some)
		case 4:
			buf = packField[uint32](buf, base, l.size, some)
		case 2:
			buf = packField[uint16](buf, base, l.size, some)
		default:
			buf = packField[uint8](buf, base, l.size, some)
		}
	}
	return buf
}

// packField writes eight bytes for each value, and lets the next overwrite those that a smaller one does not need.
func packField[W uint8 | uint16 | uint32 | uint64](buf []byte, base unsafe.Pointer, stride uintptr, rows []uint8) []byte {
	first := *(*W)(unsafe.Add(base, uintptr(rows[0])*stride))
	size, how := int(unsafe.Sizeof(first)), byte(packedOnce)
	for _, i := range rows {
		if *(*W)(unsafe.Add(base, uintptr(i)*stride)) != first {
			how = packedEach
			break
		}
	}
	if how == packedOnce {
		rows = rows[:1]
	}
	buf = append(slices.Grow(buf, 1+len(rows)*size+8), how)
	out := unsafe.Pointer(&buf[:len(buf)+1][len(buf)])
	for n, i := range rows {
		value := *(*W)(unsafe.Add(base, uintptr(i)*stride))
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(out, n*size))[:], uint64(value))
	}
	return buf[:len(buf)+len(rows)*size]
}

// Unpack reads what Pack wrote for the given rows, stores those that are also in keep, and returns the rest of buf.
func (l *Layout) Unpack(buf []byte, p *Page, rows, keep Mask) ([]byte, error) {
	for _, f := range l.Fields {
		if len(buf) == 0 || buf[0] > packedEach {
			return nil, errors.New("a field is missing or packed in an unknown way")
		}
		step := int(buf[0]) * int(f.size)
		length := int(f.size) + step*(rows.Count()-1)
		buf = buf[1:]
		if rows.Empty() || len(buf) < length {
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
