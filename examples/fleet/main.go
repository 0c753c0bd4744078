// Fleet is a sea battle. Each ship has several turrets, each aimed at another ship through a ref. Hits travel as
// requests, and a second goroutine reports the battle from an entity set.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"os"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func main() {
	seed := flag.Int64("seed", 1, "each seed is another battle")
	rate := flag.Float64("rate", 60, "ticks a second")
	flag.Parse()
	if err := run(os.Stdout, *seed, *rate); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, seed int64, rate float64) (err error) {
	g, err := openGame(seed)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.world.Close()) }()

	loop := subsystems.NewLoop(g.world, subsystems.Options{Rate: rate})
	err = loop.Add(
		subsystems.Func("aim", g.aim).Owns(g.turrets),
		subsystems.Func("fire", g.fire),
		subsystems.Handler("armour", g.hull, g.takeHit).Owns(g.hull),
		subsystems.Func("referee", func(t *subsystems.Tick) error {
			if g.decided(t.Tx) {
				loop.Stop()
			}
			return nil
		}),
	)
	if err != nil {
		return err
	}

	l := &lookout{game: g, out: out, ships: store.NewEntitySet(g.world, store.With(g.ship), g.ship, g.hull)}
	defer l.ships.Close()
	if err := l.report(); err != nil {
		return err
	}
	over, reported := make(chan struct{}), make(chan error)
	go func() { reported <- l.follow(over) }()
	err = loop.Run(context.Background())
	close(over)
	return errors.Join(err, <-reported)
}
