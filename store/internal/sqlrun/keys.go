package sqlrun

import (
	"encoding/binary"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// keepBetweenRuns bounds the items of each buffer that a program keeps, so that a burst does not hold its memory.
const keepBetweenRuns = 1 << 14

// emptied returns a buffer that holds nothing, and its room if that is modest.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > keepBetweenRuns {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// A keyIndex numbers distinct keys from 0, in the order in which it meets them. Those that SQL finds equal are one.
type keyIndex struct {
	ints    map[int64]int32
	others  map[string]int32
	encoded []byte
}

func (x *keyIndex) len() int { return len(x.ints) + len(x.others) }

func (x *keyIndex) reset() {
	clear(x.ints)
	clear(x.others)
}

func (x *keyIndex) release() {
	if x.len() > keepBetweenRuns {
		*x = keyIndex{}
	}
	x.reset()
}

// canonical turns a float that equals an integer into it.
func canonical(v sqlvalue.Value) sqlvalue.Value {
	if v.Kind != sqlvalue.Float {
		return v
	}
	if n, whole := cell.Whole(v.Float()); whole {
		return sqlvalue.OfInt(n)
	}
	return v
}

// lookUp leaves a key that is not one integer in encoded.
func (x *keyIndex) lookUp(key []sqlvalue.Value) (n int32, found, isInt bool) {
	if v := canonical(key[0]); len(key) == 1 && v.Kind == sqlvalue.Int {
		n, found = x.ints[v.Int()]
		return n, found, true
	}
	x.encoded = x.encoded[:0]
	for _, v := range key {
		v = canonical(v)
		x.encoded = append(x.encoded, byte(v.Kind))
		x.encoded = binary.AppendUvarint(x.encoded, v.Bits+uint64(len(v.Text)))
		x.encoded = append(x.encoded, v.Text...)
	}
	n, found = x.others[string(x.encoded)]
	return n, found, false
}

// find returns the number of a key, or -1.
func (x *keyIndex) find(key ...sqlvalue.Value) int {
	if n, found, _ := x.lookUp(key); found {
		return int(n)
	}
	return -1
}

// number returns that of a key, which it adds if it is new.
func (x *keyIndex) number(key ...sqlvalue.Value) int {
	n, found, isInt := x.lookUp(key)
	if found {
		return int(n)
	}
	if x.ints == nil {
		x.ints, x.others = map[int64]int32{}, map[string]int32{}
	}
	n = int32(x.len())
	if isInt {
		x.ints[canonical(key[0]).Int()] = n
	} else {
		x.others[string(x.encoded)] = n
	}
	return int(n)
}
