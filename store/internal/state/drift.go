package state

import (
	"math"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// maxDrifts is how many versions may borrow one tree. It then catches up, in case the world has come to rest and a few
// updates would do again.
const maxDrifts = 64

// A drift lets a version use the quad tree of another. Where most entities move a little at each tick, measuring how far
// costs a tenth of a rebuild. It never changes.
type drift struct {
	tree     *spatial.Tree
	from, to uint64        // the revisions of the positions: the tree's and the version's
	slack    float64       // no entity is farther than this from its point in the tree, unless that is void
	void     []pages.Mask  // by page, the points whose entities have gone or strayed; nil if there is none
	strays   *spatial.Tree // the entities that have come or strayed, where they are now
}

// drift returns nil if the version's own tree is the better choice. The first to ask says how far an entity may have
// moved before it counts as a stray.
func (v *Version) drift(limit float64) *drift {
	if v.tree.Load() != nil {
		return nil
	}
	sp, positions := v.space, v.Map(v.Catalog.Position)
	if d := sp.drift.Load(); d != nil && d.to == positions.Rev {
		return d
	}
	sp.Lock()
	defer sp.Unlock()
	if d := sp.drift.Load(); d != nil && d.to == positions.Rev {
		return d
	}
	if sp.tree == nil || sp.rev == positions.Rev || !sp.rebuild || sp.drifts >= maxDrifts {
		return nil
	}
	d := sp.survey(&v.Snapshot, positions, limit)
	sp.drift.Store(d)
	sp.drifts++
	if d == nil {
		sp.drifts = maxDrifts
	}
	return d
}

// A surveyor compares a version's positions with those in the tree.
type surveyor struct {
	limit, farthest float64 // squares of distances
	strays          []spatial.Point
}

// survey returns nil if too many have strayed.
func (sp *space) survey(s *Snapshot, positions *pages.Map, limit float64) *drift {
	d := &drift{tree: sp.tree, from: sp.rev, to: positions.Rev}
	sv := surveyor{limit: limit * limit}
	for index := range max(positions.Pages(), len(sp.pages)) {
		old, p := &nothingPlaced, positions.Page(index)
		if index < len(sp.pages) && sp.pages[index] != nil {
			old = sp.pages[index]
		}
		if p != nil && p.Rev == old.rev {
			continue
		}
		if void := old.rows.Minus(sv.page(s, index, old, p)); !void.Empty() {
			if d.void == nil {
				d.void = make([]pages.Mask, len(sp.pages))
			}
			d.void[index] = void
		}
		if len(sv.strays) > positions.Len/32 {
			return nil
		}
	}
	d.slack = math.Sqrt(sv.farthest)
	var err error
	d.strays, err = spatial.New(sv.strays, spatial.Options{Capacity: sp.Capacity})
	if err != nil {
		return nil // The version's own tree will name the entity.
	}
	return d
}

// nothingPlaced has no row. It is never changed.
var nothingPlaced placed

// page returns the rows whose entities are still near their points, and notes the others as strays.
func (sv *surveyor) page(s *Snapshot, index int, old *placed, p *pages.Page) (near pages.Mask) {
	rows := p.Present()
	if rows.Empty() {
		return near
	}
	at, handles := pages.Array[[3]float64](p), pages.Array[schema.Handle](s.Handles.Page(index))
	near = rows.And(old.rows)
	for rest := near; !rest.Empty(); {
		from, to := rest.TakeRun()
		for i := from; i < to; i++ {
			was := &old.points[i]
			dx, dy := at[i][0]-was.X, at[i][1]-was.Y
			moved := dx*dx + dy*dy
			if !(moved <= sv.limit) || was.ID != int64(handles[i]) {
				near.Drop(uint8(i))
			} else if moved > sv.farthest {
				sv.farthest = moved
			}
		}
	}
	for i := range rows.Minus(near).All() {
		sv.strays = append(sv.strays, spatial.Point{X: at[i][0], Y: at[i][1], ID: int64(handles[i]), Tag: uint32(pages.SlotAt(index, i))})
	}
	return near
}
