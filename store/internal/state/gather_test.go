package state

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A crowd is entities in a square of 100 units, which keep their headings.
type crowd struct {
	fixture
	*rand.Rand
	unit, origin float64
}

func newCrowd(t *testing.T, unit, origin float64) *crowd {
	c := &crowd{Rand: rand.New(rand.NewPCG(1, 2)), unit: unit, origin: origin}
	c.fixture = newFixture(t, 600, func(f fixture, d *Draft, slot pages.Slot) { set(f, d, f.Catalog.Position, slot, c.anywhere()) })
	return c
}

func (c *crowd) anywhere() [3]float64 {
	return [3]float64{c.origin + 100*c.Float64()*c.unit, c.origin + 100*c.Float64()*c.unit}
}

func (c *crowd) walk(d *Draft, speed float64) {
	t := c.Catalog.Position
	for _, m := range d.Sorted(d.Map(t)) {
		at := *pages.As[[3]float64](d.Rows(t, m.Slot).At(0))
		dx, dy := math.Sincos(float64(m.Handle))
		set(c.fixture, d, t, m.Slot, [3]float64{at[0] + dx*speed*c.unit, at[1] + dy*speed*c.unit})
	}
}

// stir makes one entity jump and one lose its position, and gives another's slot and place to a newcomer.
func (c *crowd) stir(d *Draft) {
	t := c.Catalog.Position
	placed := d.Sorted(d.Map(t))
	c.Shuffle(len(placed), func(i, j int) { placed[i], placed[j] = placed[j], placed[i] })
	set(c.fixture, d, t, placed[0].Slot, c.anywhere())
	d.remove(t, placed[1].Slot)
	at := *pages.As[[3]float64](d.Rows(t, placed[2].Slot).At(0))
	c.must(d.Discard(placed[2].Handle))
	for _, at := range [][3]float64{at, c.anywhere(), c.anywhere()} {
		slot, err := d.Spawn(d.NextHandle+schema.Handle(c.Int64N(1<<c.IntN(40))), "")
		c.must(err)
		set(c.fixture, d, t, slot, at)
	}
}

func (c *crowd) circle(x, y, radius float64) *Condition {
	return &Condition{Op: InCircle, X: c.origin + x*c.unit, Y: c.origin + y*c.unit, Radius: radius * c.unit}
}

func (c *crowd) box(x, y, reach float64) *Condition {
	at := func(v float64) float64 { return c.origin + v*c.unit }
	return &Condition{Op: InBox, Box: spatial.Box{MinX: at(x - reach), MinY: at(y - reach), MaxX: at(x + 2*reach), MaxY: at(y + reach)}}
}

func (c *crowd) check(g *Gatherer, v *Version, cond *Condition) {
	c.Helper()
	got, err := g.Gather(nil, v, cond)
	c.must(err)
	want := slices.DeleteFunc(v.Sorted(&v.Handles), func(m Member) bool { return !v.Matches(cond, m.Slot) })
	if !slices.Equal(got, want) {
		c.Fatalf("in version %d, %+v gives\n%v, want\n%v", v.Version, cond, got, want)
	}
}

func TestGatheringFindsWhatAScanDoesWhileAllMove(t *testing.T) {
	for _, scale := range [][2]float64{{1, -50}, {1, 1e15}, {1e-170, 0}, {1e170, 0}} {
		c := newCrowd(t, scale[0], scale[1])
		var gatherers [8]Gatherer
		lagging := c.Latest()
		for tick := range 90 {
			c.commit(func(d *Draft) {
				if tick == 50 {
					d.Compact()
					return
				}
				c.walk(d, []float64{0.05, 0.3, 0, 4, 0.1}[tick/10%5])
				c.stir(d)
			})
			v, x := c.Latest(), float64(tick)
			conditions := []*Condition{
				c.circle(50, 50, 30), c.circle(x, 40, 25), c.box(40, x, 20), c.circle(50, 50, 20+x/3),
				{Op: Or, Parts: []*Condition{c.box(20, 20, 18), {Op: Only, Handles: []schema.Handle{1, 2, 1 << 50}}, c.circle(30, 30, 20)}},
				[]*Condition{c.circle(50, 50, 30), c.box(50, 50, 30), nil, {Op: Or}, {Op: Without, Table: c.Catalog.Position}}[tick%5],
				{Op: And, Parts: []*Condition{c.circle(50, 50, 30), c.box(50, 50, 20)}},
				[]*Condition{c.circle(50, 50, 2), c.circle(50, 50, math.Inf(1)), c.circle(math.NaN(), 50, 30), c.box(50, 50, -5)}[tick/7%4],
			}
			if tick%7 != 0 { // The last two make the tree catch up.
				conditions = conditions[:6]
			}
			for i, cond := range conditions {
				c.check(&gatherers[i], v, cond)
			}
			if tick%3 == 0 {
				c.check(&gatherers[0], lagging, conditions[0])
			}
			lagging.Release()
			lagging = v
		}
		lagging.Release()
	}
}

func TestSmallStepsShareATreeAndRestEndsThat(t *testing.T) {
	c := newCrowd(t, 1, 0)
	var g Gatherer
	countTrees := func(ticks int, step func(*Draft)) int {
		trees := map[*spatial.Tree]bool{}
		for range ticks {
			c.commit(step)
			v := c.Latest()
			c.check(&g, v, c.circle(50, 50, 32))
			v.Release()
			trees[c.readerSpace.tree] = true
		}
		return len(trees)
	}
	// An entity strays after 2 units, which is at its seventh step.
	if trees := countTrees(28, func(d *Draft) { c.walk(d, 0.3) }); trees != 4 {
		t.Errorf("28 small steps took %d trees, want 4", trees)
	}
	countTrees(2*maxDrifts+3, func(d *Draft) { set(c.fixture, d, c.Catalog.Position, 0, c.anywhere()) })
	if sp := &c.readerSpace; sp.rebuild || sp.drift.Load() != nil {
		t.Error("where one entity moves, the tree is not simply updated")
	}
}
