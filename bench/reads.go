package main

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

func readRows() []row {
	return []row{
		{"join where 1 in 100 matches / two Go maps", faster(2), compareSparseJoin},
		{"Get by random handle / a Go map", atMost(1), compareGet(0)},
		{"Get by random handle in an old world / a Go map", atMost(1), compareGet(1_000_000)},
		{"200 entity sets / 200 scans of slices", faster(3), compareSets},
		{"Open / scanning its tables", atMost(1.5), compareOpen},
	}
}

func positionMap(n int) map[store.Handle]store.Position {
	positions := make(map[store.Handle]store.Position, n)
	for i := range n {
		positions[store.Handle(i+1)], _ = motion(i)
	}
	return positions
}

// agreeing is compare for works that each leave a sum, which must be the same.
func (t *trial) agreeing(ours, baseline work, ourSum, theirSum *float64) (result, error) {
	got, err := t.compare(ours, baseline)
	if err == nil && (*ourSum == 0 || math.Abs(*ourSum-*theirSum) > 1e-6*math.Abs(*ourSum)) {
		err = fmt.Errorf("ours found %v, and the baseline %v", *ourSum, *theirSum)
	}
	return got, err
}

func (g *game) view(body func(tx *store.Tx)) work {
	fn := func(tx *store.Tx) error { body(tx); return nil }
	return func() error { return g.View(fn) }
}

func compareSparseJoin(t *trial) (result, error) {
	n := t.size(100_000)
	g, err := t.newGame(n, store.Options{}, withHealth(100))
	if err != nil {
		return result{}, err
	}
	positions, healths := positionMap(n), map[store.Handle]Health{}
	for i := 0; i < n; i += 100 {
		healths[store.Handle(i+1)] = Health{100, 100}
	}
	var ours, theirs float64
	join := store.Join2(g.position, g.health)
	return t.agreeing(g.view(func(tx *store.Tx) {
		sum := 0.0
		join.Each(tx, func(_ store.Handle, p store.Position, h Health) { sum += p.X * float64(h.Points) })
		ours = sum
	}), func() error {
		sum := 0.0
		for handle, h := range healths { // the smaller of the two
			if p, ok := positions[handle]; ok {
				sum += p.X * float64(h.Points)
			}
		}
		theirs = sum
		return nil
	}, &ours, &theirs)
}

// compareGet measures after some churn, since entities that were spawned before any despawn are found faster.
func compareGet(churn int) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		g, err := t.newGame(t.size(100_000), store.Options{SaveEvery: saveEvery}, nil)
		if err == nil && churn > 0 {
			err = g.churn(t.size(churn))
		}
		if err != nil {
			return result{}, err
		}
		positions, handles, err := g.randomHandles()
		if err != nil {
			return result{}, err
		}
		var ours, theirs float64
		got, err := t.agreeing(g.view(func(tx *store.Tx) {
			sum := 0.0
			for _, h := range handles {
				p, _ := g.position.Get(tx, h)
				sum += p.X
			}
			ours = sum
		}), func() error {
			sum := 0.0
			for _, h := range handles {
				sum += positions[h].X
			}
			theirs = sum
			return nil
		}, &ours, &theirs)
		return got.per(len(handles)), err
	}
}

// randomHandles returns the game's positions as a map, and as many handles, drawn from those at random.
func (g *game) randomHandles() (positions map[store.Handle]store.Position, handles []store.Handle, err error) {
	err = g.view(func(tx *store.Tx) { positions = maps.Collect(g.position.All(tx)) })()
	alive := slices.Sorted(maps.Keys(positions))
	r := rand.New(rand.NewPCG(1, 1))
	for range alive {
		handles = append(handles, alive[r.IntN(len(alive))])
	}
	return positions, handles, err
}

// area is where a watcher looks at a step: a box of about 100 entities that drifts across the world.
func area(watcher, step int) spatial.Box {
	const half = 15.8
	at, v := motion(-1 - watcher)
	x, y := 0.9*at.X+30*math.Sin(float64(step)*dt*v.X), 0.9*at.Y+30*math.Sin(float64(step)*dt*v.Y)
	return spatial.Box{MinX: x - half, MinY: y - half, MaxX: x + half, MaxY: y + half}
}

// compareSets times what follows a tick in which every entity moved, the quad tree's catching up included.
func compareSets(t *trial) (result, error) {
	n := t.size(100_000)
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return result{}, err
	}
	sets := make([]*store.EntitySet, 200)
	for i := range sets {
		sets[i] = store.NewEntitySet(g.World, store.Condition{}, g.position)
		defer sets[i].Close()
	}
	plain, seen := newSlices(n), make([][]store.Handle, len(sets))
	var ourStep, theirStep int
	return t.compareAfter(g.tick(g.moveInRuns), func() (err error) {
		ourStep++
		for i := 0; i < len(sets) && err == nil; i++ {
			sets[i].SetCondition(store.Within(area(i, ourStep)))
			_, err = sets[i].Apply()
		}
		return err
	}, plain.move, func() error {
		theirStep++
		for i := range seen {
			box, found := area(i, theirStep), seen[i][:0]
			for j := range plain.Positions {
				if p := &plain.Positions[j]; p.X >= box.MinX && p.X <= box.MaxX && p.Y >= box.MinY && p.Y <= box.MaxY {
					found = append(found, store.Handle(j+1))
				}
			}
			seen[i] = found
		}
		return nil
	})
}

func compareOpen(t *trial) (result, error) {
	g, err := t.newGame(t.size(100_000), store.Options{}, withHealth(1))
	if err == nil {
		err = g.Close()
	}
	if err != nil {
		return result{}, err
	}
	return t.compare(func() error {
		w, err := store.Open(g.path, store.Options{})
		if err != nil {
			return err
		}
		return w.Close()
	}, func() error {
		db, err := sql.Open("sqlite", g.path)
		if err != nil {
			return err
		}
		var (
			h, slot  int64
			template sql.NullString
			p        store.Position
			health   Health
		)
		scan := func(table string, dest ...any) error {
			rows, err := db.Query("SELECT * FROM " + table)
			return each(rows, err, func() {}, dest...)
		}
		return errors.Join(scan("entity", &h, &slot, &template), scan("position", &h, &p.X, &p.Y, &p.Z),
			scan("velocity", &h, &p.X, &p.Y), scan("health", &h, &health.Points, &health.Limit), db.Close())
	})
}
