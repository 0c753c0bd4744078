package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

const (
	dt        = 1.0 / 60
	saveEvery = 250 * time.Millisecond
)

// The components of the rows. Position and velocity are hot, and the others persistent.
type (
	Velocity struct{ X, Y float64 }
	Health   struct{ Points, Limit int64 }
	Attack   struct {
		Target store.Handle
		Reach  float64
		Damage int64
	}
)

// game is a world in a file, with its tables.
type game struct {
	*store.World
	path     string
	position store.Table[store.Position]
	velocity store.Table[Velocity]
	health   store.Table[Health]
	attack   store.Table[Attack]
}

// A filler gives entity i, whose handle is i+1, what it has besides a position and a velocity.
type filler func(g *game, tx *store.Tx, h store.Handle, i int)

// motion returns where entity i starts and how it moves, the same for a world and for its baseline.
func motion(i int) (store.Position, Velocity) {
	r := rand.New(rand.NewPCG(uint64(i), 7))
	x, y := placeUniformly(r)
	return store.Position{X: x, Y: y}, Velocity{r.Float64()*2 - 1, r.Float64()*2 - 1}
}

// newGame opens a world of n moving entities, which is closed at the end of the trial.
func (t *trial) newGame(n int, o store.Options, fill filler) (g *game, err error) {
	g = &game{path: filepath.Join(t.dir, strconv.Itoa(len(t.closers))+".db")}
	if o, err = t.gameOptions(g, o, n, fill); err != nil {
		return nil, err
	}
	if g.World, err = store.Open(g.path, o); err != nil {
		return nil, err
	}
	t.closers = append(t.closers, g)
	if o.SaveEvery > 0 {
		// A turn must span several saves, and none may spill into the baseline's.
		t.turn, t.settle = 2*o.SaveEvery, append(t.settle, g.Flush)
	}
	return g, nil
}

// gameOptions adds the declarations, and an Init that spawns n moving entities.
func (t *trial) gameOptions(g *game, o store.Options, n int, fill filler, more ...schema.Component) (_ store.Options, err error) {
	health := schema.Of[Health](cmp.Or(t.healthStorage, schema.Persistent))
	o.Schema, err = schema.New(append(more, schema.Of[Velocity](schema.Hot), health, schema.Of[Attack]())...)
	o.Init = func(tx *store.Tx) error {
		g.bind(tx.World())
		for i := range n {
			if h := g.spawn(tx, i); fill != nil {
				fill(g, tx, h, i)
			}
		}
		return nil
	}
	return o, err
}

func (g *game) bind(w *store.World) *game {
	g.World = w
	g.position, g.velocity = store.MustBind[store.Position](w), store.MustBind[Velocity](w)
	g.health, g.attack = store.MustBind[Health](w), store.MustBind[Attack](w)
	return g
}

func (g *game) spawn(tx *store.Tx, i int) store.Handle {
	h := tx.Spawn()
	p, v := motion(i)
	g.position.Set(tx, h, p)
	g.velocity.Set(tx, h, v)
	return h
}

func withHealth(every int) filler {
	return func(g *game, tx *store.Tx, h store.Handle, i int) {
		if i%every == 0 {
			g.health.Set(tx, h, Health{100, 100})
		}
	}
}

// tick returns the work of one whole tick, commit included.
func (g *game) tick(body func(tx *store.Tx)) work {
	fn := func(tx *store.Tx) error { body(tx); return nil }
	return func() error { return g.Tick(context.Background(), dt, fn) }
}

func (g *game) moveInRuns(tx *store.Tx) {
	store.Runs2(tx, g.position.Mut(), g.velocity, func(_ []store.Handle, p []store.Position, v store.Slice[Velocity]) {
		for i := range p {
			velocity := v.At(i)
			p[i].X += velocity.X * dt
			p[i].Y += velocity.Y * dt
		}
	})
}

func (g *game) moveEach(tx *store.Tx) {
	store.Join2(g.position.Mut(), g.velocity).Each(tx, func(_ store.Handle, p *store.Position, v Velocity) {
		p.X += v.X * dt
		p.Y += v.Y * dt
	})
}
