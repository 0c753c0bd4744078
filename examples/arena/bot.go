package main

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// runBot plays as any client would, knowing only what its mirror shows.
func runBot(ctx context.Context, url string) error {
	s, err := declare()
	if err != nil {
		return err
	}
	client, err := mirror.Dial(ctx, url, mirror.DialOptions{Schema: s})
	if err != nil {
		return err
	}
	defer client.Close()
	b := bot{bind(client.World())}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-client.Done():
			return client.Err()
		case <-time.After(100*time.Millisecond + rand.N(300*time.Millisecond)):
		}
		var orders []order
		if err := client.World().View(func(tx *store.Tx) error { orders = b.think(tx, client.Entity()); return nil }); err != nil {
			return err
		}
		for _, o := range orders {
			_ = client.Call(ctx, o.command, o.argument, nil) // It soon thinks again.
		}
	}
}

type bot struct{ tables }

type order struct {
	command  string
	argument any
}

// think walks to the nearest item, now and then shoots at the nearest player, and uses what it has found.
func (b bot) think(tx *store.Tx, me store.Handle) []order {
	at, _ := b.position.Get(tx, me)
	nearest := func(c store.Component) (schema.Vec2, bool) {
		for p := range tx.Space(store.With(c)).Nearest(at.X, at.Y) {
			if p.Handle != me {
				return schema.Vec2{X: p.X - at.X, Y: p.Y - at.Y}, true
			}
		}
		return schema.Vec2{X: -at.X, Y: -at.Y}, false
	}
	way, _ := nearest(b.item)
	orders := []order{{"walk", way}}
	if aim, found := nearest(b.player); found && rand.IntN(3) == 0 {
		orders = append(orders, order{"shoot", aim})
	}
	health, _ := b.health.Get(tx, me)
	if bag := b.bagOf(tx, me); len(bag) > 2 || len(bag) > 0 && health.Points <= 50 {
		orders = append(orders, order{"use", bag[0]})
	}
	return orders
}
