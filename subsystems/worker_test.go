package subsystems_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// scatter spawns entities with a hull, about one to every 16 square units.
func (f *fixture) scatter(n int) {
	r, side := rand.New(rand.NewPCG(1, 2)), 4*math.Sqrt(float64(n))
	f.update(func(tx *store.Tx) {
		for range n {
			f.place(tx, (r.Float64()-0.5)*side, (r.Float64()-0.5)*side)
		}
	})
}

func (f *fixture) place(tx *store.Tx, x, y float64) store.Handle {
	h := tx.Spawn()
	f.position.Set(tx, h, store.Position{X: x, Y: y})
	f.hull.Set(tx, h, Hull{10})
	return h
}

func (f *fixture) work(limit int, work func(*subsystems.Group) error) {
	worker := subsystems.NewWorker(store.With(f.hull), limit, func(g *subsystems.Group, _ *struct{}) error { return work(g) })
	must(f.t, f.Add(subsystems.Func("work", worker.Run)))
}

func TestAWorkerSplitsOverItsLimitAndJoinsAgain(t *testing.T) {
	// The limit of 1 counts as the tree's capacity.
	for _, c := range []struct{ limit, capacity int }{{8, 2}, {1, 8}} {
		f := openFixture(t, store.Memory, store.Options{TreeCapacity: c.capacity}, subsystems.Options{})
		f.update(func(tx *store.Tx) {
			for i := range 40 {
				if h := f.place(tx, float64(i%2*2-1)*float64(1+i), float64(i/2%2*2-1)); i >= 8 {
					f.hull.Remove(tx, h) // Those that do not match do not count.
				}
			}
		})
		var mu sync.Mutex
		var groups []string
		must(t, f.Add(subsystems.Func("work", subsystems.NewWorker(store.With(f.hull), c.limit, func(g *subsystems.Group, age *int) error {
			mu.Lock()
			defer mu.Unlock()
			*age++
			groups = append(groups, fmt.Sprintf("%d aged %d", len(g.Members), *age))
			return nil
		}).Run)))
		want := func(want ...string) {
			t.Helper()
			groups = nil
			must(t, f.Step())
			if slices.Sort(groups); !slices.Equal(groups, want) {
				t.Errorf("%+v: the groups are %q, want %q", c, groups, want)
			}
		}
		want("8 aged 1")
		want("8 aged 2")
		f.update(func(tx *store.Tx) { f.hull.Set(tx, 20, Hull{}) })
		want("2 aged 1", "2 aged 1", "2 aged 1", "3 aged 1")
		want("2 aged 2", "2 aged 2", "2 aged 2", "3 aged 2")
		f.update(func(tx *store.Tx) { tx.Despawn(20) })
		want("8 aged 1")
	}
}

func TestGroupsRunSideBySide(t *testing.T) {
	f := openFixture(t, store.Memory, store.Options{Goroutines: 4}, subsystems.Options{})
	f.scatter(100)
	var arrived sync.WaitGroup
	arrived.Add(4)
	f.work(99, func(*subsystems.Group) error {
		arrived.Done()
		arrived.Wait() // for ever, unless each of the four has a goroutine
		return nil
	})
	must(t, f.Step())
}

func TestEachEntityIsOfferedAllItsNeighboursByHandle(t *testing.T) {
	extremes := []float64{0, 5e-324, 1e-300, -1e-300, 2e-300, 1e-160, 1, -1, 1e300, -1e300, math.MaxFloat64, -math.MaxFloat64}
	for name, c := range map[string]struct {
		coordinate func(*rand.Rand) float64
		reaches    []float64
	}{
		"uniform":    {func(r *rand.Rand) float64 { return r.Float64()*60 - 20 }, []float64{0.5, 4, 100}},
		"on borders": {func(r *rand.Rand) float64 { return float64(r.IntN(17) - 8) }, []float64{0, 1, math.Sqrt2, 5}},
		"tenths":     {func(r *rand.Rand) float64 { return 0.1 * float64(r.IntN(20)) }, []float64{0.1, 0.3}},
		"far away":   {func(r *rand.Rand) float64 { return 1<<53 + 2*float64(r.IntN(20)) }, []float64{1, 2, 3}},
		"one spot":   {func(*rand.Rand) float64 { return 3 }, []float64{0, 1}},
		"extremes":   {func(r *rand.Rand) float64 { return extremes[r.IntN(len(extremes))] }, []float64{0, 1e-300, 1e-160, 1, 1e300, math.MaxFloat64, math.Inf(1)}},
	} {
		t.Run(name, func(t *testing.T) {
			for i, limit := range []int{4, 30, 1000} {
				f, r := openFixture(t, store.Memory, store.Options{TreeCapacity: 4}, subsystems.Options{}), rand.New(rand.NewPCG(uint64(i), 0))
				var points []store.Point
				f.update(func(tx *store.Tx) {
					for range 200 {
						x, y := c.coordinate(r), c.coordinate(r)
						if h := f.place(tx, x, y); r.IntN(5) == 0 {
							f.hull.Remove(tx, h)
						} else {
							points = append(points, store.Point{Handle: h, X: x, Y: y})
						}
					}
				})
				f.work(limit, func(g *subsystems.Group) error {
					for _, p := range g.Members {
						g.Queue(func(tx *store.Tx) {
							hull, _ := f.hull.Get(tx, p.Handle)
							f.hull.Set(tx, p.Handle, Hull{hull.Plates + 1})
						})
					}
					return compareWithScan(g, points, c.reaches)
				})
				must(t, f.Step())
				for _, p := range points {
					if times := f.plates(p.Handle) - 10; times != 1 {
						t.Fatalf("%v is a member %d times", p, times)
					}
				}
			}
		})
	}
}

func compareWithScan(g *subsystems.Group, points []store.Point, reaches []float64) error {
	for _, reach := range reaches {
		near := g.Neighbourhood(reach)
		for i, member := range g.Members {
			want := slices.DeleteFunc(slices.Clone(points), func(p store.Point) bool {
				return p == member || spatial.Distance(p.X, p.Y, member.X, member.Y) > reach
			})
			if got := near.Of(i); near.Points[i] != member || !slices.EqualFunc(got, want, func(n subsystems.Neighbour, p store.Point) bool {
				return n.Point == p && near.Points[n.Index] == p && n.Distance == spatial.Distance(p.X, p.Y, member.X, member.Y)
			}) {
				return fmt.Errorf("within %v of %v: got %v, want %v", reach, member, got, want)
			}
		}
	}
	return nil
}

func TestWorkersGiveOneResultOnAnyNumberOfGoroutines(t *testing.T) {
	play := func(goroutines int) string {
		f := openFixture(t, store.Memory, store.Options{Goroutines: goroutines}, subsystems.Options{})
		f.scatter(1000)
		var events []store.Handle
		f.work(40, func(g *subsystems.Group) error {
			near := g.Neighbourhood(4)
			for i, p := range g.Members {
				f.position.Set(g.Tx, p.Handle, store.Position{X: p.X + g.Rand().Float64(), Y: p.Y})
				for _, other := range near.Of(i) {
					if at, _ := f.position.Get(g.Tx, other.Handle); at.X != other.X {
						return fmt.Errorf("entity %d has already moved", other.Handle)
					}
					subsystems.Send(g.Tx, other.Handle, Hit{int64(p.Handle)})
				}
				if g.Rand().IntN(20) == 0 {
					g.Despawn(p.Handle)
					g.Queue(func(tx *store.Tx) { f.place(tx, p.Y, p.X) })
					subsystems.Emit(g.Tx, p.Handle)
				}
			}
			return nil
		})
		f.do("join", func(t *subsystems.Tick) {
			store.Join1(f.hull).EachParallel(t.Tx, func(tx *store.Tx, h store.Handle, _ Hull) { subsystems.Send(tx, 1, Hit{int64(h)}) })
			events = slices.AppendSeq(events, subsystems.Events[store.Handle](t.Tx))
		})
		must(t, f.Add(subsystems.Handler("hash", f.hull, func(t *subsystems.Tick, h store.Handle, hit Hit) error {
			hull, _ := f.hull.Get(t.Tx, h)
			f.hull.Set(t.Tx, h, Hull{(hull.Plates*31 + hit.Force) % 1_000_003}) // The order of the hits matters.
			return nil
		})))
		for range 5 {
			must(t, f.Step())
		}
		if len(events) < 100 || f.Stats().Entities != 1002 {
			t.Fatalf("%d events and %d entities", len(events), f.Stats().Entities)
		}
		return fmt.Sprint(f.digest(), events)
	}
	if one, two, eight := play(1), play(2), play(8); one != two || one != eight {
		t.Errorf("the results differ:\n%s\n%s\n%s", one, two, eight)
	}
}

func TestEachGroupOfEachRunDrawsItsOwnNumbers(t *testing.T) {
	f, drawn := newFixture(t), map[uint64]bool{}
	f.scatter(100)
	worker := subsystems.NewWorker(store.Condition{}, 99, func(g *subsystems.Group, _ *int) error {
		n := g.Rand().Uint64()
		g.Queue(func(*store.Tx) { drawn[n] = true })
		return nil
	})
	f.do("twice", func(tick *subsystems.Tick) {
		drawn[tick.Rand().Uint64()] = true
		must(t, worker.Run(tick))
		must(t, worker.Run(tick))
	})
	if must(t, f.Step()); len(drawn) != 9 {
		t.Errorf("a subsystem and two runs of four groups drew %d different numbers", len(drawn))
	}
}

func TestOfSeveralFaultsTheSameIsReportedAndTheTickIsUndone(t *testing.T) {
	var f *fixture
	for name, c := range map[string]struct {
		work func(*subsystems.Group, store.Handle) error
		want error // nil for a panic
	}{
		"error":     {func(_ *subsystems.Group, h store.Handle) error { return fmt.Errorf("%d: %w", h, errBoom) }, errBoom},
		"panic":     {func(_ *subsystems.Group, h store.Handle) error { panic(h) }, nil},
		"trespass":  {func(g *subsystems.Group, h store.Handle) error { f.hull.Set(g.Tx, 1002-h, Hull{}); return nil }, store.ErrMisuse},
		"bad reach": {func(g *subsystems.Group, _ store.Handle) error { g.Neighbourhood(math.NaN()).Of(0); return nil }, store.ErrValue},
		"NaN": {func(g *subsystems.Group, h store.Handle) error {
			f.position.Set(g.Tx, h, store.Position{X: math.NaN()})
			return nil
		}, store.ErrValue},
	} {
		reports := map[string]bool{}
		for _, goroutines := range []int{1, 2, 8} {
			f = openFixture(t, store.Memory, store.Options{Goroutines: goroutines}, subsystems.Options{})
			f.scatter(1000)
			before := f.digest()
			f.work(40, func(g *subsystems.Group) error {
				h := g.Members[0].Handle
				if f.hull.Set(g.Tx, h, Hull{0}); h%2 == 0 {
					return nil
				}
				return c.work(g, h)
			})
			for range 3 {
				var err error
				cause := recovered(func() { err = f.Step() })
				if reports[fmt.Sprint(cause, err)] = true; c.want != nil {
					wantError(t, err, c.want, `subsystem "work"`)
				} else if cause == nil {
					t.Errorf("%s: got %v", name, err)
				}
			}
			if f.digest() != before {
				t.Errorf("%s: the tick was not undone", name)
			}
		}
		if len(reports) != 1 {
			t.Errorf("%s: the reports differ: %v", name, reports)
		}
	}
}

func TestAPositionOfNaNFailsAWorkerByName(t *testing.T) {
	f := newFixture(t)
	f.do("spoil", func(t *subsystems.Tick) { f.position.Set(t.Tx, 2, store.Position{Y: math.Inf(1)}) })
	f.work(0, func(*subsystems.Group) error { return errBoom })
	wantError(t, f.Step(), store.ErrValue, `subsystem "spoil"`, "entity 2", "position.y")
}
