package recipes_test

import (
	"context"
	"fmt"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Shot struct {
	Seen int64 // the tick that the player's screen showed
	X, Y float64
}

const maxLag = 12 // ticks, as in Options.KeepTicks

func shoot(t *subsystems.Tick, _ store.Handle, shot Shot) (hit []store.Handle, err error) {
	seen := min(max(shot.Seen, t.Number-maxLag), t.Number-1)
	past, err := t.World().At(store.AtTick(seen))
	if err != nil {
		return nil, err
	}
	defer past.Close()
	err = past.View(func(then *store.Tx) error {
		for target := range then.Entities(store.WithinRadius(shot.X, shot.Y, 0.5)) {
			hit = append(hit, target)
		}
		return nil
	})
	t.DespawnMany(hit)
	return hit, err
}

func Example_lagCompensation() {
	w := open(store.Memory, store.Options{Schema: declare(), KeepTicks: maxLag})
	defer w.Close()
	exec(w, `INSERT INTO entity (x, y) VALUES (0, 0)`)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	fire := subsystems.NewCommand("shoot", shoot)
	check(loop.Add(fire.Subsystem(), subsystems.SQL("run", `UPDATE position SET x = x + 1`)))
	for range 30 {
		check(loop.Step())
	}
	for _, shot := range []Shot{{Seen: 5, X: 5}, {Seen: 99, X: 99}, {Seen: 25, X: 25}} {
		answer := fire.Post(loop, 0, shot)
		check(loop.Step())
		fmt.Println(answer.Wait(context.Background()))
	}
	// Output:
	// [] <nil>
	// [] <nil>
	// [1] <nil>
}
