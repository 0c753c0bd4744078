package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

const (
	speed = 100 // units a second
	sight = 50
)

// A Player stays in the world while its client is away.
type Player struct {
	Name string `ecs:"unique"`
}

// Online is transient, so nobody is online after a crash.
type Online struct{}

// A Goal is where a player is walking to. Its bounds are the walls: a command that breaks them fails, and fails alone.
type Goal struct {
	X float64 `ecs:"min=-500,max=500"`
	Y float64 `ecs:"min=-500,max=500"`
}

type game struct {
	loop     *subsystems.Loop
	position store.Table[store.Position]
	player   store.Table[Player]
	online   store.Table[Online]
	goal     store.Table[Goal]
}

func openGame(db string, rate float64) (*game, error) {
	s, err := schema.New(
		schema.Of[Player](schema.Requires("position")),
		schema.Of[Online](schema.Transient),
		schema.Of[Goal](schema.Transient),
	)
	if err != nil {
		return nil, err
	}
	w, err := store.Open(db, store.Options{Schema: s})
	if err != nil {
		return nil, err
	}
	g := &game{
		subsystems.NewLoop(w, subsystems.Options{Rate: rate}),
		store.MustBind[store.Position](w), store.MustBind[Player](w), store.MustBind[Online](w), store.MustBind[Goal](w),
	}
	if err := g.loop.Add(subsystems.Func("walk", g.walk).Owns(g.position)); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return g, nil
}

func (g *game) walk(t *subsystems.Tick) error {
	stride := speed * t.DT
	store.Join2(g.position.Mut(), g.goal).Each(t.Tx, func(h store.Handle, p *store.Position, goal Goal) {
		dx, dy := goal.X-p.X, goal.Y-p.Y
		if left := math.Hypot(dx, dy); left > stride {
			p.X, p.Y = p.X+dx*stride/left, p.Y+dy*stride/left
			return
		}
		p.X, p.Y = goal.X, goal.Y
		g.goal.Remove(t.Tx, h)
	})
	return nil
}

// The rest is called by clients' goroutines. Each waits until its command is saved, or has failed.

func (g *game) join(name string) (store.Handle, error) {
	var h store.Handle
	err := <-g.loop.Submit(func(t *subsystems.Tick) error {
		if h = g.findOrSpawn(t.Tx, name); g.online.Has(t.Tx, h) {
			return fmt.Errorf("%s is already here", name)
		}
		g.online.Set(t.Tx, h, Online{})
		return nil
	})
	return h, err
}

func (g *game) findOrSpawn(tx *store.Tx, name string) store.Handle {
	for h := range tx.Entities(store.Eq(g.player, "name", name)) {
		return h
	}
	h := tx.Spawn()
	g.player.Set(tx, h, Player{name})
	g.position.Set(tx, h, store.Position{})
	return h
}

func (g *game) sendTo(h store.Handle, goal Goal) error {
	return <-g.loop.Submit(func(t *subsystems.Tick) error {
		g.goal.Set(t.Tx, h, goal)
		return nil
	})
}

func (g *game) leave(h store.Handle) error {
	return <-g.loop.Submit(func(t *subsystems.Tick) error {
		g.online.Remove(t.Tx, h)
		g.goal.Remove(t.Tx, h)
		return nil
	})
}
