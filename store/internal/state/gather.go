package state

import (
	"math/bits"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Gather appends the entities that meet a valid condition, in no order and perhaps more than once. Unlike Match it
// reads no row for an area, since the tree of a version has the handles and is exact.
func (v *Version) Gather(handles []schema.Handle, c *Condition) (_ []schema.Handle, err error) {
	switch {
	case c != nil && c.Op == Or:
		for i := 0; i < len(c.Parts) && err == nil; i++ {
			handles, err = v.Gather(handles, c.Parts[i])
		}
		return handles, err
	case c != nil && (c.Op == InBox || c.Op == InCircle):
		return v.gatherArea(handles, c)
	case c != nil && c.Op == Only:
		for _, h := range c.Handles {
			if v.Alive(h) {
				handles = append(handles, h)
			}
		}
		return handles, nil
	}
	chunks, err := v.Match(nil, nil, c)
	for _, chunk := range chunks {
		for i := range chunk.Rows.All() {
			handles = append(handles, v.Handle(pages.SlotAt(chunk.Page, i)))
		}
	}
	return handles, err
}

func (v *Version) gatherArea(handles []schema.Handle, c *Condition) ([]schema.Handle, error) {
	tree, err := v.Tree()
	if err != nil {
		return handles, err
	}
	if c.Op == InBox {
		for p := range tree.Root().InBox(c.Box, nil) {
			handles = append(handles, schema.Handle(p.ID))
		}
		return handles, nil
	}
	for p := range tree.Root().InRadius(c.X, c.Y, c.Radius, nil) {
		handles = append(handles, schema.Handle(p.ID))
	}
	return handles, nil
}

// SortHandles sorts by one byte after another, which mispredicts no branch and so is several times as fast as comparing.
// It borrows the slice's spare capacity, which it may grow.
func SortHandles(handles []schema.Handle) []schema.Handle {
	n := len(handles)
	if n < 32 {
		slices.Sort(handles)
		return handles
	}
	var varying schema.Handle
	for _, h := range handles {
		varying |= h ^ handles[0]
	}
	handles = slices.Grow(handles, n)
	from, to := handles, handles[n:2*n]
	for shift := 0; shift < bits.Len64(uint64(varying)); shift += 8 {
		var ends [256]int32
		for _, h := range from {
			ends[uint8(h>>shift)]++
		}
		var sum int32
		for i := range ends {
			sum += ends[i]
			ends[i] = sum
		}
		for _, h := range slices.Backward(from) {
			end := &ends[uint8(h>>shift)]
			*end--
			to[*end] = h
		}
		from, to = to, from
	}
	copy(handles, from)
	return handles
}
