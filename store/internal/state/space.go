package state

import (
	"cmp"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// TreeOptions say how a world builds its quad tree. Zero is the default of each.
type TreeOptions struct{ Capacity, Goroutines int }

// A space is the quad tree that was last asked for, with a copy of the positions in it. Comparing that copy with any
// snapshot, older or newer, gives the moves that lead to the snapshot's tree. Until somebody asks, it is empty.
type space struct {
	sync.Mutex
	TreeOptions
	tree  *spatial.Tree
	rev   uint64
	pages []*placed
	scans scans

	drift    atomic.Pointer[drift] // the last that was measured from the tree
	drifts   int                   // how many were
	fillings sync.Pool

	remove, insert []spatial.Point
	rebuild        bool // so many have moved that they are no longer listed
}

type placed struct {
	rev    uint64
	rows   pages.Mask
	points [pages.Size]spatial.Point
}

// Tree returns the quad tree of the positions. A point's ID is its handle and its Tag its slot.
func (s *Snapshot) Tree() (*spatial.Tree, error) {
	if s.tree != nil {
		if tree := s.tree.Load(); tree != nil {
			return tree, nil
		}
	}
	positions := s.settledPositions()
	s.space.Lock()
	defer s.space.Unlock()
	if err := s.space.catchUp(s, positions); err != nil {
		s.space.tree, s.space.pages = nil, nil
		return nil, err
	}
	if s.tree != nil {
		s.tree.Store(s.space.tree)
	}
	return s.space.tree, nil
}

func (sp *space) catchUp(s *Snapshot, positions *pages.Map) (err error) {
	if sp.tree != nil && sp.rev == positions.Rev {
		return nil
	}
	sp.rev = positions.Rev
	sp.drift.Store(nil)
	sp.drifts = 0
	sp.remove, sp.insert = sp.remove[:0], sp.insert[:0]
	sp.rebuild = sp.tree == nil
	if missing := positions.Pages() - len(sp.pages); missing > 0 {
		sp.pages = append(sp.pages, make([]*placed, missing)...)
	}
	for index, old := range sp.pages {
		p := positions.Page(index)
		if p == nil && old == nil || p != nil && old != nil && p.Rev == old.rev {
			continue
		}
		if err := sp.catchUpPage(s, index, p); err != nil {
			return err
		}
		sp.rebuild = sp.rebuild || len(sp.remove)+len(sp.insert) > 64+positions.Len/16
	}
	if sp.rebuild {
		sp.tree, err = spatial.New(sp.all(), spatial.Options{Capacity: sp.Capacity, Goroutines: cmp.Or(sp.Goroutines, runtime.GOMAXPROCS(0))})
	} else if len(sp.remove)+len(sp.insert) > 0 {
		sp.tree, err = sp.tree.Update(sp.remove, sp.insert)
	}
	return err
}

func (sp *space) catchUpPage(s *Snapshot, index int, p *pages.Page) error {
	if sp.pages[index] == nil {
		sp.pages[index] = &placed{}
	}
	old, rows := sp.pages[index], p.Present()
	for i := range old.rows.Minus(rows).All() {
		sp.remove = append(sp.remove, old.points[i])
	}
	if rows.Empty() {
		sp.pages[index] = nil
		return nil
	}
	at, handles := pages.Array[[3]float64](p), pages.Array[schema.Handle](s.Handles.Page(index))
	for i := range rows.All() {
		point := spatial.Point{X: at[i][0], Y: at[i][1], ID: int64(handles[i]), Tag: uint32(pages.SlotAt(index, i))}
		if !(math.Abs(point.X) <= math.MaxFloat64 && math.Abs(point.Y) <= math.MaxFloat64) {
			return s.notFinite(handles[i], point)
		}
		if had := old.rows.Has(i); !sp.rebuild && (!had || old.points[i] != point) {
			sp.insert = append(sp.insert, point)
			if had {
				sp.remove = append(sp.remove, old.points[i])
			}
		}
		old.points[i] = point
	}
	old.rev, old.rows = p.Rev, rows
	return nil
}

func (s *Snapshot) notFinite(h schema.Handle, point spatial.Point) error {
	column, v := s.Catalog.Position.Columns[0], point.X
	if math.Abs(point.X) <= math.MaxFloat64 {
		column, v = s.Catalog.Position.Columns[1], point.Y
	}
	return column.fault(ErrValue, h, "is %v, not a finite number", v)
}

func (sp *space) all() []spatial.Point {
	sp.insert = sp.insert[:0]
	for _, p := range sp.pages {
		if p == nil {
			continue
		}
		for from := p.rows.Next(0); from < pages.Size; {
			to := p.rows.NextGap(from)
			sp.insert = append(sp.insert, p.points[from:to]...)
			from = p.rows.Next(to)
		}
	}
	return sp.insert
}
