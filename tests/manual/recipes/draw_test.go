package recipes_test

import (
	"fmt"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type game struct {
	loop     *subsystems.Loop
	position store.Table[store.Position]
	before   *store.Snapshot // the world before the last tick
	stepped  time.Time
	now      func() time.Time
}

func (g *game) Update() error {
	g.before.Close()
	g.before = g.loop.World().Snapshot()
	g.stepped = g.now()
	return g.loop.Step()
}

func (g *game) Draw(sprite func(h store.Handle, x, y float64)) error {
	part := min(g.now().Sub(g.stepped).Seconds()*g.loop.Rate(), 1)
	return g.before.View(func(before *store.Tx) error {
		return g.loop.World().View(func(tx *store.Tx) error {
			for h, to := range g.position.All(tx) {
				from, existed := g.position.Get(before, h)
				if !existed {
					from = to
				}
				sprite(h, from.X+(to.X-from.X)*part, from.Y+(to.Y-from.Y)*part)
			}
			return nil
		})
	})
}

func Example_drawingBetweenTicks() {
	w := open(store.Memory, store.Options{Schema: declare()})
	defer w.Close()
	exec(w, `INSERT INTO entity (x, y) VALUES (0, 0)`)
	var clock time.Time
	g := &game{
		loop:     subsystems.NewLoop(w, subsystems.Options{Rate: 4}),
		position: store.MustBind[store.Position](w),
		before:   w.Snapshot(),
		now:      func() time.Time { return clock },
	}
	check(g.loop.Add(subsystems.SQL("move", `UPDATE position SET x = x + 8; INSERT INTO entity (x, y) VALUES (0, 5)`)))
	check(g.Update())
	for range 3 {
		clock = clock.Add(125 * time.Millisecond)
		check(g.Draw(func(h store.Handle, x, y float64) { fmt.Printf("%d(%v, %v);", h, x, y) }))
	}
	// Output: 1(4, 0);2(0, 5);1(8, 0);2(0, 5);1(8, 0);2(0, 5);
}
