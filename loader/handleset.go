package loader

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
)

// A handleSet holds millions of handles in about two bytes each: for each run of 65,536, the sorted low bits of those
// that are in it.
type handleSet map[schema.Handle][]uint16

const handleSetBits = 16

func (s handleSet) add(h schema.Handle) {
	run := s[h>>handleSetBits]
	i, found := slices.BinarySearch(run, uint16(h))
	if !found {
		s[h>>handleSetBits] = slices.Insert(run, i, uint16(h))
	}
}

func (s handleSet) has(h schema.Handle) bool {
	_, found := slices.BinarySearch(s[h>>handleSetBits], uint16(h))
	return found
}

// every reports whether test holds for all the handles.
func (s handleSet) every(test func(schema.Handle) bool) bool {
	for high, run := range s {
		for _, low := range run {
			if !test(high<<handleSetBits | schema.Handle(low)) {
				return false
			}
		}
	}
	return true
}
