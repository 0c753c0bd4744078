package main

import (
	"context"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

const walkersEach = 50

// A Walker goes to and fro between x = -10 and x = 10. The border is at 0.
type Walker struct {
	Speed     float64
	Crossings int64
}

// A Pack would despawn with its walker, so it crosses with it.
type Pack struct {
	Carrier store.Handle `ecs:"on_delete=despawn"`
}

// A side is one of the two zones.
type side struct {
	name, other string
	sign        float64 // of x in it
}

var west, east = side{"west", "east", -1}, side{"east", "west", 1}

// options returns those of one process of the zone.
func (s side) options(path string) (cluster.Options, error) {
	declared, err := schema.New(schema.Of[Walker](), schema.Of[Pack]())
	return cluster.Options{
		Zone:    s.name,
		Path:    path,
		Store:   store.Options{Schema: declared, Init: s.populate},
		Lead:    s.lead,
		Arrived: countCrossing,
	}, err
}

func (s side) populate(tx *store.Tx) error {
	w := tx.World()
	for i := range walkersEach {
		h := tx.Spawn()
		store.MustBind[store.Position](w).Set(tx, h, store.Position{X: s.sign * (1 + float64(i%9)), Y: float64(i)})
		store.MustBind[Walker](w).Set(tx, h, Walker{Speed: -s.sign * (5 + float64(i%7))})
		store.MustBind[Pack](w).Set(tx, tx.Spawn(), Pack{Carrier: h})
	}
	return nil
}

// lead runs whenever this process is the zone's leader.
func (s side) lead(ctx context.Context, w *store.World) error {
	positions := store.MustBind[store.Position](w)
	border := subsystems.Func("border", func(t *subsystems.Tick) error {
		for h, p := range positions.All(t.Tx) {
			if p.X*s.sign < 0 {
				cluster.Send(t.Tx, s.other, h)
			}
		}
		return nil
	})
	loop := subsystems.NewLoop(w, subsystems.Options{})
	if err := loop.Add(walk, border); err != nil {
		return err
	}
	return loop.Run(ctx)
}

var walk = subsystems.SQL("walk", `
	UPDATE position SET x = x + w.speed * :dt FROM walker w WHERE w.handle = position.handle;
	UPDATE walker SET speed = -speed FROM position p WHERE p.handle = walker.handle AND abs(p.x) > 10 AND p.x * speed > 0`)

func countCrossing(tx *store.Tx, c cluster.Crossing) error {
	for _, h := range c.Handles {
		store.MustBind[Walker](tx.World()).Edit(tx, h, func(w *Walker) { w.Crossings++ })
	}
	return nil
}
