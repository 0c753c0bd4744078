package subsystems

import (
	"cmp"
	"math"
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

// A Neighbourhood finds the neighbours of a group's members, far more cheaply than a query of the tree for each.
type Neighbourhood struct {
	// Points holds the group's members, at the same indexes, and then the worker's entities across its borders that may
	// be in reach. Read what the work needs of each into a slice of the scratch once, and index that by Neighbour.Index.
	Points []store.Point

	members       int
	reach, margin float64 // the margin is a little more, so that rounding hides no neighbour
	x, y          axis
	starts        []int32 // by cell of the grid, row by row: where its spots start
	spots         []spot
	candidates    []int32
	found         []Neighbour
}

// A Neighbour is an entity within reach of another.
type Neighbour struct {
	store.Point
	Index    int // in Neighbourhood.Points
	Distance float64
}

type spot struct {
	x, y  float64
	index int32
}

// Neighbourhood gathers the worker's entities that are within reach of any member, whichever groups hold them. The
// result is good until the next call.
func (g *Group) Neighbourhood(reach float64) *Neighbourhood {
	if math.IsNaN(reach) || reach < 0 {
		g.Fail(sentinel.Errorf(store.ErrValue, "the reach of a neighbourhood is %v, but must be 0 or more", reach))
		reach = 0
	}
	n := &g.near
	n.members = len(g.Members)
	n.reach = reach
	n.margin = float64(reach * (1 + 1e-9))
	n.Points = append(n.Points[:0], g.Members...)
	area, cell := bounds(g.Members), g.Node.Cell()
	area = spatial.Box{MinX: area.MinX - n.margin, MinY: area.MinY - n.margin, MaxX: area.MaxX + n.margin, MaxY: area.MaxY + n.margin}
	root := g.Space(g.where)
	for _, strip := range outside(area, cell) {
		for p := range root.InBox(strip) {
			n.Points = append(n.Points, p)
		}
	}
	n.buildGrid()
	return n
}

func bounds(points []store.Point) spatial.Box {
	b := spatial.Box{MinX: math.Inf(1), MinY: math.Inf(1), MaxX: math.Inf(-1), MaxY: math.Inf(-1)}
	for _, p := range points {
		b = spatial.Box{MinX: min(b.MinX, p.X), MinY: min(b.MinY, p.Y), MaxX: max(b.MaxX, p.X), MaxY: max(b.MaxY, p.Y)}
	}
	return b
}

// outside cuts what an area has beyond a cell into four boxes that share no point. Those that are empty are inverted.
func outside(area, cell spatial.Box) [4]spatial.Box {
	below := func(edge float64) float64 { return math.Nextafter(edge, math.Inf(-1)) }
	left, right, down, up := area, area, area, area
	left.MaxX, right.MinX = below(cell.MinX), cell.MaxX
	down.MinX, down.MaxX = max(area.MinX, cell.MinX), min(area.MaxX, below(cell.MaxX))
	up.MinX, up.MaxX = down.MinX, down.MaxX
	down.MaxY, up.MinY = below(cell.MinY), cell.MaxY
	return [...]spatial.Box{left, right, down, up}
}

// An axis maps coordinates to the columns, or the rows, of a grid. It never maps a higher one to a lower cell, whatever
// rounds or overflows, and the search relies on nothing else.
type axis struct {
	origin, scale float64
	cells         int
}

func newAxis(low, high, cellSize float64, most int) axis {
	cells := 1
	if fit := (high - low) / cellSize; fit > 1 {
		cells = int(min(fit, float64(most)))
	}
	return axis{low, float64(cells) / (high - low), cells}
}

func (a axis) cell(v float64) int {
	if at := (v - a.origin) * a.scale; at >= float64(a.cells) {
		return a.cells - 1
	} else if at > 0 {
		return int(at)
	}
	return 0
}

// buildGrid sorts the points by cell, by counting. Narrow columns cost a search nothing, since it takes a run of them at
// once, and spare it candidates.
func (n *Neighbourhood) buildGrid() {
	b := bounds(n.Points)
	side := int(math.Sqrt(float64(len(n.Points)))) + 1
	n.x = newAxis(b.MinX, b.MaxX, n.reach/2, 4*side)
	n.y = newAxis(b.MinY, b.MaxY, 2*n.reach, side)
	cells := n.x.cells * n.y.cells
	n.starts = slices.Grow(n.starts[:0], cells+1)[:cells+1]
	n.spots = slices.Grow(n.spots[:0], len(n.Points))[:len(n.Points)]
	n.candidates = slices.Grow(n.candidates[:0], len(n.Points))[:len(n.Points)]
	clear(n.starts)
	for _, p := range n.Points {
		n.starts[n.y.cell(p.Y)*n.x.cells+n.x.cell(p.X)]++
	}
	for i := range cells {
		n.starts[i+1] += n.starts[i]
	}
	for i, p := range n.Points {
		start := &n.starts[n.y.cell(p.Y)*n.x.cells+n.x.cell(p.X)]
		*start--
		n.spots[*start] = spot{p.X, p.Y, int32(i)}
	}
}

// Of returns every other entity within reach of the member at an index, by handle. So neither the neighbours nor their
// order depend on how the entities are grouped. The slice is good until the next call.
func (n *Neighbourhood) Of(member int) []Neighbour {
	p := n.Points[:n.members:n.members][member]
	n.found = n.found[:0]
	for _, i := range n.candidatesAt(p.X, p.Y) {
		if int(i) == member {
			continue
		}
		other := n.Points[i]
		if distance := spatial.Distance(p.X, p.Y, other.X, other.Y); distance <= n.reach {
			n.found = append(n.found, Neighbour{other, int(i), distance})
		}
	}
	if len(n.found) > 1 {
		slices.SortFunc(n.found, func(a, b Neighbour) int { return cmp.Compare(a.Handle, b.Handle) })
	}
	return n.found
}

// candidatesAt returns the indexes of the points within reach of a place, and perhaps of a few more.
func (n *Neighbourhood) candidatesAt(x, y float64) []int32 {
	first, last := n.x.cell(x-n.margin), n.x.cell(x+n.margin)
	limit := float64(n.margin*n.margin) + 1e-300 // Tiny squares lose their precision, so they all pass.
	count := 0
	for row, top := n.y.cell(y-n.margin), n.y.cell(y+n.margin); row <= top; row++ {
		starts := n.starts[row*n.x.cells:]
		for _, s := range n.spots[starts[first]:starts[last+1]] {
			// Writing first and counting after compiles without a branch that would often be mispredicted.
			n.candidates[count] = s.index
			if dx, dy := s.x-x, s.y-y; float64(dx*dx)+float64(dy*dy) <= limit {
				count++
			}
		}
	}
	return n.candidates[:count]
}
