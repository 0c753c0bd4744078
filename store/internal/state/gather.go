package state

import (
	"math/bits"
	"slices"

	"github.com/ecsql/ecsql/schema"
)

// A Gatherer finds the entities that meet a condition, in one version after another. It is quickest if the condition's
// areas move little from one call to the next. It holds no version, and the zero value is ready.
type Gatherer struct {
	vicinities []vicinity // one for each area, in the order in which they come up
	used       int
}

// Gather returns the loaded entities that meet a valid condition, by handle. It overwrites buffer up to its capacity.
func (g *Gatherer) Gather(buffer []Member, v *Version, c *Condition) ([]Member, error) {
	g.used = 0
	members, err := g.gather(buffer[:0], v, c)
	if err != nil || ascend(members) {
		return members, err
	}
	return slices.Compact(sortMembers(members)), nil
}

// gather appends them in any order, and perhaps more than once.
func (g *Gatherer) gather(members []Member, v *Version, c *Condition) (_ []Member, err error) {
	switch {
	case c != nil && c.Op == Or:
		for i := 0; i < len(c.Parts) && err == nil; i++ {
			members, err = g.gather(members, v, c.Parts[i])
		}
		return members, err
	case c != nil && (c.Op == InBox || c.Op == InCircle):
		return g.nextVicinity().find(members, v, c)
	case c != nil && c.Op == Only:
		for _, h := range c.Handles {
			if slot, alive := v.Slot(h); alive {
				members = append(members, Member{h, slot})
			}
		}
		return members, nil
	}
	chunks, err := v.Match(nil, nil, c)
	for _, chunk := range chunks {
		members = v.Members(members, chunk.Page, chunk.Rows)
	}
	return members, err
}

func (g *Gatherer) nextVicinity() *vicinity {
	if g.used == len(g.vicinities) {
		g.vicinities = append(g.vicinities, vicinity{})
	}
	g.used++
	return &g.vicinities[g.used-1]
}

func ascend(members []Member) bool {
	var previous schema.Handle
	for _, m := range members {
		if m.Handle <= previous {
			return false
		}
		previous = m.Handle
	}
	return true
}

// sortMembers is ByHandle by one byte after another, which mispredicts no branch and so is several times as fast as
// comparing. It borrows the slice's spare capacity, which it may grow.
func sortMembers(members []Member) []Member {
	n := len(members)
	if n < 32 {
		return ByHandle(members)
	}
	var varying schema.Handle
	for _, m := range members {
		varying |= m.Handle ^ members[0].Handle
	}
	members = slices.Grow(members, n)
	from, to := members, members[n:2*n]
	for shift := 0; shift < bits.Len64(uint64(varying)); shift += 8 {
		var ends [256]int32
		for _, m := range from {
			ends[uint8(m.Handle>>shift)]++
		}
		var sum int32
		for i := range ends {
			sum += ends[i]
			ends[i] = sum
		}
		for _, m := range slices.Backward(from) {
			end := &ends[uint8(m.Handle>>shift)]
			*end--
			to[*end] = m
		}
		from, to = to, from
	}
	copy(members, from)
	return members
}
