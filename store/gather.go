package store

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/state"
)

// Handles returns the loaded entities that meet a condition, in ascending order, as a [Sight] needs them. It overwrites
// buffer, which may be nil, up to its capacity.
func (s *Snapshot) Handles(buffer []Handle, c Condition) ([]Handle, error) {
	v, err := s.version()
	if err != nil {
		return nil, err
	}
	defer v.Release()
	if err := c.test.Valid(v.Catalog); err != nil {
		return nil, err
	}
	handles, err := v.Gather(buffer[:0], c.test)
	if err != nil {
		return nil, err
	}
	return slices.Compact(state.SortHandles(handles)), nil
}
