package main

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// These rows are for what real games do and a tidy benchmark does not.
func untidyRows() []row {
	return []row{
		{"tick with a bool, an enum and bounds / plain floats", atMost(1.5), compareRuled},
		{"movers that are 1 in 11 / slices of the movers", atMost(20), compareScattered},
		{"movers that are 1 in 11, after Compact / dense", atMost(1.2), compareCompacted},
		{"heap with one of 300 components each, after Compact / before", atMost(0.1), compareThinComponents},
		{"16,384 spawns, then despawns / two Go maps", atMost(1.5), compareSpawns((*game).spawnOneByOne, despawnOneByOne)},
		{"16,384 spawns, then despawns, in batches / two Go maps", atMost(0.5), compareSpawns((*game).spawnBatch, (*store.Tx).DespawnMany)},
		{"Get, change and Set in an old world / a Go map", atMost(2), compareGetAndSet},
		{"empty Update / reading a goroutine's id from its stack", atMost(0.5), compareEmptyUpdate},
		{"top ten in Go among 100,000 / among 10,000", atMost(2), compareTopTenInGo},
		{"300 online, And an area, after all moved / With alone", atMost(2), compareNarrowAnd},
	}
}

// openWorld opens a world that saves in the background, and is closed at the end of the trial.
func (t *trial) openWorld(init func(*store.Tx), components ...schema.Component) (*store.World, error) {
	s, err := schema.New(components...)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(t.dir, strconv.Itoa(len(t.closers))+".db")
	w, err := store.Open(path, store.Options{Schema: s, SaveEvery: saveEvery, Init: func(tx *store.Tx) error {
		init(tx)
		return nil
	}})
	if err != nil {
		return nil, err
	}
	t.closers = append(t.closers, w)
	t.turn = 2 * saveEvery
	t.settle = append(t.settle, w.Flush)
	return w, nil
}

func updating(w *store.World, body func(*store.Tx)) work {
	fn := func(tx *store.Tx) error {
		body(tx)
		return nil
	}
	return func() error { return w.Update(fn) }
}

type mood uint16

func (mood) Values() []string { return []string{"calm", "hungry", "afraid"} }

// These two have the same size.
type (
	ruledNeeds struct {
		Food   float64 `ecs:"min=0,max=1e12"`
		Warmth float64 `ecs:"min=-1e12,max=1e12"`
		Mood   mood
		Awake  bool
	}
	plainNeeds struct{ Food, Warmth, Rest float64 }
)

func compareRuled(t *trial) (result, error) {
	ruled, err := needsTick(t, func(_ []store.Handle, needs []ruledNeeds) {
		for i := range needs {
			needs[i].Food += dt
			needs[i].Warmth -= dt
		}
	})
	if err != nil {
		return result{}, err
	}
	plain, err := needsTick(t, func(_ []store.Handle, needs []plainNeeds) {
		for i := range needs {
			needs[i].Food += dt
			needs[i].Warmth -= dt
		}
	})
	if err != nil {
		return result{}, err
	}
	return t.compare(ruled, plain)
}

func needsTick[T any](t *trial, body func([]store.Handle, []T)) (work, error) {
	var needs store.Table[T]
	w, err := t.openWorld(func(tx *store.Tx) {
		n := t.size(100_000)
		needs = store.MustBind[T](tx.World())
		needs.SetMany(tx, tx.SpawnMany(n, ""), make([]T, n))
	}, schema.Of[T](schema.Hot))
	return updating(w, func(tx *store.Tx) { store.Runs1(tx, needs.Mut(), body) }), err
}

// newScatteredGame has 110,000 entities with a position, of which about 1 in 11, at random, have a velocity.
func (t *trial) newScatteredGame() (g *game, movers int, err error) {
	r := rand.New(rand.NewPCG(11, 1))
	g, err = t.newGame(t.size(110_000), store.Options{SaveEvery: saveEvery}, func(g *game, tx *store.Tx, h store.Handle, _ int) {
		if r.IntN(11) == 0 {
			movers++
		} else {
			g.velocity.Remove(tx, h)
		}
	})
	return g, movers, err
}

func compareScattered(t *trial) (result, error) {
	g, movers, err := t.newScatteredGame()
	if err != nil {
		return result{}, err
	}
	return t.compare(g.tick(g.moveInRuns), newSlices(movers).move)
}

func compareCompacted(t *trial) (result, error) {
	g, movers, err := t.newScatteredGame()
	if err != nil {
		return result{}, err
	}
	if err := g.Compact(); err != nil {
		return result{}, err
	}
	dense, err := t.newGame(movers, store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return result{}, err
	}
	return t.compare(g.tick(g.moveInRuns), dense.tick(dense.moveInRuns))
}

func compareThinComponents(t *trial) (result, error) {
	components := make([]schema.Component, 300)
	for i := range components {
		components[i] = schema.Component{Name: "kind" + strconv.Itoa(i), Fields: []schema.Field{{Name: "at", Type: schema.TypeVec2}}}
	}
	empty := liveHeap()
	w, err := t.openWorld(func(tx *store.Tx) {
		for i, h := range tx.SpawnMany(t.size(100_000), "") {
			tx.Entity(h).Set(components[i%len(components)].Name, nil)
		}
	}, components...)
	if err != nil {
		return result{}, err
	}
	before := liveHeap() - empty
	if err := errors.Join(w.Compact(), w.Flush()); err != nil {
		return result{}, err
	}
	return result{liveHeap() - empty, before, inBytes}, nil
}

func (g *game) spawnOneByOne(tx *store.Tx, values *plainSlices, handles []store.Handle) []store.Handle {
	for i := range values.Positions {
		h := tx.Spawn()
		g.position.Set(tx, h, values.Positions[i])
		g.velocity.Set(tx, h, values.Velocities[i])
		handles = append(handles, h)
	}
	return handles
}

func despawnOneByOne(tx *store.Tx, handles []store.Handle) {
	for _, h := range handles {
		tx.Despawn(h)
	}
}

func (g *game) spawnBatch(tx *store.Tx, values *plainSlices, _ []store.Handle) []store.Handle {
	handles := tx.SpawnMany(len(values.Positions), "")
	g.position.SetMany(tx, handles, values.Positions)
	g.velocity.SetMany(tx, handles, values.Velocities)
	return handles
}

type spawner func(g *game, tx *store.Tx, values *plainSlices, room []store.Handle) []store.Handle

// compareSpawns commits after the spawns, and again after the despawns. The maps keep their room from turn to turn.
func compareSpawns(spawn spawner, despawn func(*store.Tx, []store.Handle)) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		g, err := t.newGame(0, store.Options{SaveEvery: saveEvery}, nil)
		if err != nil {
			return result{}, err
		}
		values := newSlices(t.size(16_384))
		var handles []store.Handle
		spawnAll := g.tick(func(tx *store.Tx) { handles = spawn(g, tx, values, handles[:0]) })
		despawnAll := g.tick(func(tx *store.Tx) { despawn(tx, handles) })
		positions, velocities := map[store.Handle]store.Position{}, map[store.Handle]Velocity{}
		var next store.Handle
		return t.compare(func() error {
			if err := spawnAll(); err != nil {
				return err
			}
			return despawnAll()
		}, func() error {
			first := next
			for i := range values.Positions {
				positions[next] = values.Positions[i]
				velocities[next] = values.Velocities[i]
				next++
			}
			for h := first; h < next; h++ {
				delete(positions, h)
				delete(velocities, h)
			}
			return nil
		})
	}
}

func compareGetAndSet(t *trial) (result, error) {
	g, err := t.newGame(t.size(100_000), store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return result{}, err
	}
	if err := g.churn(t.size(1_000_000)); err != nil {
		return result{}, err
	}
	positions, handles, err := g.randomHandles()
	if err != nil {
		return result{}, err
	}
	got, err := t.compare(g.tick(func(tx *store.Tx) {
		for _, h := range handles {
			p, _ := g.position.Get(tx, h)
			p.X += dt
			g.position.Set(tx, h, p)
		}
	}), func() error {
		for _, h := range handles {
			p := positions[h]
			p.X += dt
			positions[h] = p
		}
		return nil
	})
	return got.per(len(handles)), err
}

// compareEmptyUpdate has for its baseline what an Update does on a processor for which it has no quicker way to know
// its goroutine. That was two thirds of an empty one on all, so half of it is a third of that.
func compareEmptyUpdate(t *trial) (result, error) {
	g, err := t.newGame(t.size(100_000), store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return result{}, err
	}
	var head [32]byte
	return t.compare(updating(g.World, func(*store.Tx) {}), func() error {
		runtime.Stack(head[:], false)
		return nil
	})
}

type (
	ranking struct {
		Points int64 `ecs:"index"`
	}
	online struct{}
)

func compareTopTenInGo(t *trial) (result, error) {
	var works []work
	for _, n := range []int{t.size(100_000), t.size(10_000)} {
		var rankings store.Table[ranking]
		r := rand.New(rand.NewPCG(10, 1))
		w, err := t.openWorld(func(tx *store.Tx) {
			rankings = store.MustBind[ranking](tx.World())
			for range n {
				rankings.Set(tx, tx.Spawn(), ranking{r.Int64N(1e6)})
			}
		}, schema.Of[ranking]())
		if err != nil {
			return result{}, err
		}
		works = append(works, updating(w, func(tx *store.Tx) {
			left := 10
			for range rankings.Descending(tx, "points") {
				left--
				if left == 0 {
					break
				}
			}
		}))
	}
	return t.compare(works[0], works[1])
}

func compareNarrowAnd(t *trial) (result, error) {
	var positions store.Table[store.Position]
	var onlines store.Table[online]
	w, err := t.openWorld(func(tx *store.Tx) {
		positions, onlines = store.MustBind[store.Position](tx.World()), store.MustBind[online](tx.World())
		values := newSlices(t.size(200_000)).Positions
		handles := tx.SpawnMany(len(values), "")
		positions.SetMany(tx, handles, values)
		for i := 0; i < len(handles); i += 666 {
			onlines.Set(tx, handles[i], online{})
		}
	}, schema.Of[online]())
	if err != nil {
		return result{}, err
	}
	move := updating(w, func(tx *store.Tx) {
		store.Join1(positions.Mut()).Each(tx, func(_ store.Handle, p *store.Position) { p.X += dt })
	})
	count := func(c store.Condition) work {
		return updating(w, func(tx *store.Tx) {
			for h := range tx.Entities(c) {
				positions.Get(tx, h)
			}
		})
	}
	t.turn = 0
	return t.compareAfter(move, count(store.And(store.With(onlines), store.WithinRadius(0, 0, 300))), move, count(store.With(onlines)))
}
