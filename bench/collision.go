package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/subsystems/standard"
)

func collisionRows() (rows []row) {
	for _, l := range layouts() {
		rows = append(rows, row{"collision, " + l.name + ": two cores / one", faster(1.6), l.compareCores})
	}
	return rows
}

// compareCores times whole ticks of movement and collision, with the rebuilding of the tree and the commit.
func (l layout) compareCores(t *trial) (got result, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var ticks [2]work
	for i, cores := range []int{2, 1} {
		var loop *subsystems.Loop
		if loop, err = l.newCollisions(t.size(100_000), cores); err != nil {
			return result{}, err
		}
		defer func() { err = errors.Join(err, loop.World().Close()) }()
		ticks[i] = func() error {
			runtime.GOMAXPROCS(cores) // so that the collector has no spare core either
			return loop.Step()
		}
	}
	return t.compare(ticks[0], ticks[1])
}

// newCollisions makes circles that each have about one other within their diameter, and so overlap it at first.
func (l layout) newCollisions(entities, goroutines int) (*subsystems.Loop, error) {
	s, err := schema.New(slices.Concat(standard.MovementComponents(), standard.CollisionComponents())...)
	if err != nil {
		return nil, err
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s, Goroutines: goroutines, Init: func(tx *store.Tx) error {
		w, r := tx.World(), rand.New(rand.NewPCG(1, 2))
		position, velocity := store.MustBind[store.Position](w), store.MustBind[standard.Velocity](w)
		collider := store.MustBind[standard.Collider](w)
		for range entities {
			h := tx.Spawn()
			x, y := l.place(r)
			sin, cos := math.Sincos(2 * math.Pi * r.Float64())
			position.Set(tx, h, store.Position{X: x, Y: y})
			velocity.Set(tx, h, standard.Velocity{X: 3 * l.radius * cos, Y: 3 * l.radius * sin})
			collider.Set(tx, h, standard.Collider{Radius: l.radius / 4, Mass: 1, Bounce: 1})
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	loop := subsystems.NewLoop(w, subsystems.Options{})
	if err := loop.Add(standard.Movement(), standard.Collision()); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return loop, nil
}
