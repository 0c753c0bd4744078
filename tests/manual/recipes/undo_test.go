package recipes_test

import (
	"fmt"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Wall struct{ Height int }

func Example_undo() {
	w := open(store.Memory, store.Options{Schema: declare(schema.Of[Wall](), schema.Of[Colony]())})
	defer w.Close()
	exec(w, `INSERT INTO entity DEFAULT VALUES; INSERT INTO colony VALUES (1, 'Hope', 0)`)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	check(loop.Add(subsystems.SQL("days", `UPDATE colony SET day = day + 1`)))
	buildWall := func(tx *store.Tx) error {
		store.MustBind[Wall](w).Set(tx, tx.Spawn(), Wall{Height: 2})
		return nil
	}
	const census = `SELECT format('day %d, walls: %d', day, (SELECT count(*) FROM wall)) FROM colony`

	var undo []*store.Patch
	stop := w.Follow(func(c store.Commit) {
		if c.Causes[0].Name == "edit" {
			undo = append(undo, c.Patch().Inverse())
		}
	})
	defer stop()
	check(w.Update(func(tx *store.Tx) error { return tx.TryAs(store.Cause{Name: "edit"}, buildWall) }))
	check(loop.Step())
	fmt.Println(ask(w, census))
	check(w.Update(func(tx *store.Tx) error { return tx.Apply(undo[len(undo)-1]) }))
	fmt.Println(ask(w, census))
	// Output:
	// day 1, walls: 1
	// day 1, walls: 0
}
