package subsystems_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// harbour opens a world with three ships in a row, whose hulls have 10 plates each.
func harbour() *store.World {
	s, err := schema.New(schema.Of[Hull]())
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s, Init: func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO entity(x) VALUES (-1), (0), (1); INSERT INTO hull SELECT handle, 10 FROM entity`)
		return err
	}})
	if err != nil {
		log.Fatal(err)
	}
	return w
}

func Example() {
	w := harbour()
	defer w.Close()
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 60})
	if err := loop.Add(subsystems.SQL("rust", `UPDATE hull SET plates = plates - 4`)); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		fmt.Println(loop.Step())
	}
	// Output:
	// <nil>
	// <nil>
	// tick 3: subsystem "rust": entity 1: hull.plates is -2, below its min of 0; the tick was undone
}

func ExampleLoop_Run() {
	w := harbour()
	defer w.Close()
	ships := store.Join2(store.MustBind[store.Position](w).Mut(), store.MustBind[Hull](w))

	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 60})
	err := loop.Add(
		subsystems.Func("drift", func(t *subsystems.Tick) error {
			ships.Each(t.Tx, func(_ store.Handle, p *store.Position, _ Hull) { p.Y += 2 * t.DT })
			return nil
		}),
		subsystems.SQL("rust", `UPDATE hull SET plates = plates - 1`),
		subsystems.SQL("sink", `DELETE FROM entity WHERE handle IN (SELECT handle FROM hull WHERE plates = 0)`),
		subsystems.Func("referee", func(t *subsystems.Tick) error {
			if t.Len() == 0 {
				loop.Stop()
			}
			return nil
		}),
	)
	if err == nil {
		err = loop.Run(context.Background())
	}
	fmt.Println(loop.Stats().Ticks, "ticks;", err)
	// Output: 10 ticks; <nil>
}

func ExampleSubsystem_Owns() {
	w := harbour()
	defer w.Close()
	hull := store.MustBind[Hull](w)

	loop := subsystems.NewLoop(w, subsystems.Options{})
	err := loop.Add(
		subsystems.SQL("repair", `UPDATE hull SET plates = plates + 2`).Owns(hull),
		subsystems.SQL("rust", `UPDATE hull SET plates = plates - 1`),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(errors.Is(loop.Step(), subsystems.ErrOwned))
	// Output: true
}

func ExampleHandler() {
	w := harbour()
	defer w.Close()
	hull := store.MustBind[Hull](w)
	type Sunk struct{ Ship store.Handle }

	loop := subsystems.NewLoop(w, subsystems.Options{})
	err := loop.Add(
		subsystems.Func("cannon", func(t *subsystems.Tick) error {
			subsystems.Send(t.Tx, 2, Hit{Force: 6})
			return nil
		}),
		subsystems.Handler("armour", hull, func(t *subsystems.Tick, ship store.Handle, hit Hit) error {
			if h, _ := hull.Get(t.Tx, ship); h.Plates > hit.Force {
				hull.Set(t.Tx, ship, Hull{h.Plates - hit.Force})
				return nil
			}
			t.Despawn(ship)
			subsystems.Emit(t.Tx, Sunk{ship})
			return nil
		}).Owns(hull),
		subsystems.Func("news", func(t *subsystems.Tick) error {
			for sunk := range subsystems.Events[Sunk](t.Tx) {
				fmt.Println("ship", sunk.Ship, "sinks in tick", t.Number)
			}
			return nil
		}),
	)
	for i := 0; i < 3 && err == nil; i++ {
		err = loop.Step()
	}
	fmt.Println(loop.Stats().DroppedRequests, "dropped;", err)
	// Output:
	// ship 2 sinks in tick 2
	// 1 dropped; <nil>
}

func ExampleLoop_Submit() {
	w := harbour()
	defer w.Close()
	hull := store.MustBind[Hull](w)
	loop := subsystems.NewLoop(w, subsystems.Options{})

	bad := loop.Submit(func(t *subsystems.Tick) error { hull.Set(t.Tx, 1, Hull{-1}); return nil })
	good := loop.Submit(func(t *subsystems.Tick) error { hull.Set(t.Tx, 2, Hull{20}); return nil })
	fmt.Println(loop.Step())
	fmt.Println(<-bad)
	fmt.Println(<-good)
	// Output:
	// <nil>
	// entity 1: hull.plates is -1, below its min of 0
	// <nil>
}

func ExampleWorker() {
	w := harbour()
	defer w.Close()
	hull := store.MustBind[Hull](w)

	// Each ship gains a plate for each neighbour.
	convoy := subsystems.NewWorker(store.With(hull), 0, func(g *subsystems.Group, _ *struct{}) error {
		near := g.Neighbourhood(1.5)
		for i, ship := range g.Members {
			h, _ := hull.Get(g.Tx, ship.Handle)
			hull.Set(g.Tx, ship.Handle, Hull{h.Plates + int64(len(near.Of(i)))})
		}
		return nil
	})
	loop := subsystems.NewLoop(w, subsystems.Options{})
	if err := loop.Add(subsystems.Func("convoy", convoy.Run)); err != nil {
		log.Fatal(err)
	}
	if err := loop.Step(); err != nil {
		log.Fatal(err)
	}

	var plates []int
	err := w.View(func(tx *store.Tx) error { return tx.Select(&plates, `SELECT plates FROM hull ORDER BY handle`) })
	fmt.Println(plates, err)
	// Output: [11 12 11] <nil>
}

func ExampleCommand() {
	w := harbour()
	defer w.Close()
	hull := store.MustBind[Hull](w)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	ctx, player := context.Background(), store.Handle(1)

	type Order struct{ Plates int64 }
	repair := subsystems.NewCommand("repair", func(t *subsystems.Tick, by store.Handle, o Order) (Hull, error) {
		h, _ := hull.Get(t.Tx, by)
		h.Plates += o.Plates
		hull.Set(t.Tx, by, h)
		return h, nil
	})
	if err := loop.Add(repair.Durable()); err != nil {
		log.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- loop.Run(ctx) }()

	repaired, err := repair.Call(ctx, loop, player, Order{Plates: 5})
	fmt.Println(repaired, err)
	_, err = loop.Call(ctx, "repair", player, []byte(`{"plates": -20}`))
	fmt.Println(err)

	loop.Stop()
	fmt.Println(<-ended)
	// Output:
	// {15} <nil>
	// entity 1: hull.plates is -5, below its min of 0
	// <nil>
}

func ExampleSubsystem_Isolated() {
	w := harbour()
	defer w.Close()
	loop := subsystems.NewLoop(w, subsystems.Options{})
	afloat := func(t *subsystems.Tick) bool { return t.Len() > 0 }
	rust := subsystems.SQL("rust", `UPDATE hull SET plates = plates - 4`).Every(30).When(afloat).Isolated()
	if err := loop.Add(rust); err != nil {
		log.Fatal(err)
	}
	for range 100 {
		if err := loop.Step(); err != nil {
			log.Fatal(err)
		}
	}
	timing := loop.Stats().Subsystems[0]
	fmt.Println(timing.LastFailedTick, timing.LastFailure)
	// Output: 90 entity 1: hull.plates is -2, below its min of 0
}
