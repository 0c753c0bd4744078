// Swarm runs 100,000 colliding entities on the standard subsystems, and prints where the time went. One in a hundred is
// a hunter. The digest at the end is the same for any number of goroutines. With -serve it can be watched in a browser.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/ecsql/ecsql/examples/swarm/game"
	"github.com/ecsql/ecsql/explorer"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type config struct {
	db                          string
	entities, ticks, goroutines int
	serve                       bool
}

func main() {
	var c config
	flag.StringVar(&c.db, "db", store.Memory, "the world's `file`; one that exists is resumed")
	flag.IntVar(&c.entities, "entities", 100_000, "the size of a new swarm")
	flag.IntVar(&c.ticks, "ticks", 120, "how many to run")
	flag.IntVar(&c.goroutines, "goroutines", 0, "how many share the work; 0 is one for each core")
	flag.BoolVar(&c.serve, "serve", false, "run in real time until Ctrl-C, and print the address of the explorer")
	flag.Parse()
	if err := run(os.Stdout, c); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, c config) (err error) {
	if c.entities < 1 || c.ticks < 1 || c.goroutines < 0 {
		return errors.New("-entities and -ticks must be at least 1, and -goroutines at least 0")
	}
	loop, err := game.Open(c.db, c.entities, c.goroutines)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, loop.World().Close()) }()
	if c.serve {
		err = serve(out, loop)
	} else {
		err = flatOut(loop, c.ticks)
	}
	if err != nil {
		return err
	}
	printStats(out, loop.Stats())
	return loop.World().View(func(tx *store.Tx) error {
		_, err := fmt.Fprintln(out, "digest", tx.Digest())
		return err
	})
}

func flatOut(loop *subsystems.Loop, ticks int) error {
	for range ticks {
		if err := loop.Step(); err != nil {
			return err
		}
	}
	return nil
}

func serve(out io.Writer, loop *subsystems.Loop) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := explorer.Listen("", loop.World(), explorer.Options{Loop: loop, Title: "swarm"})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, server.URL())
	return errors.Join(loop.Run(ctx), server.Close())
}

func printStats(out io.Writer, s subsystems.Stats) {
	fmt.Fprintf(out, "tick %d: %d entities, %d colliders, %d embers\n", s.Tick, s.Entities, s.Components["collider"], s.Components["lifetime"])
	for _, t := range slices.Concat(s.Subsystems, []subsystems.Timing{s.Commit}) {
		fmt.Fprintf(out, "  %-10s %10v a tick\n", t.Name, (t.Total / time.Duration(max(s.Ticks, 1))).Round(time.Microsecond))
	}
	fmt.Fprintf(out, "median tick %v, worst %v\n", s.Median.Round(time.Microsecond), s.Worst.Round(time.Microsecond))
}
