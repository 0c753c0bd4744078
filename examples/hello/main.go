// Hello moves a ship for one second of game time. Run it again, and the ship goes on from where it was.
package main

import (
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Velocity struct{ X, Y float64 }

func main() {
	s, err := schema.New(schema.Of[Velocity](schema.Hot))
	check(err)
	w, err := store.Open("hello.db", store.Options{Schema: s, Init: func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO entity(x, y) VALUES (0, 0);
			INSERT INTO velocity(handle, x, y) VALUES (last_insert_rowid(), 3, 4)`)
		return err
	}})
	check(err)

	moving := store.Join2(store.MustBind[store.Position](w).Mut(), store.MustBind[Velocity](w))
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 60})
	check(loop.Add(subsystems.Func("movement", func(t *subsystems.Tick) error {
		moving.Each(t.Tx, func(_ store.Handle, p *store.Position, v Velocity) {
			p.X, p.Y = p.X+v.X*t.DT, p.Y+v.Y*t.DT
		})
		return nil
	})))
	for range 60 {
		check(loop.Step()) // one tick: one transaction, saved when it returns
	}

	var ship store.Position
	check(w.View(func(tx *store.Tx) error { return tx.Get(&ship, `SELECT x, y FROM position`) }))
	fmt.Printf("the ship is at (%.0f, %.0f)\n", ship.X, ship.Y)
	check(w.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
