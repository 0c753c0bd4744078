package recipes_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func Example_bugReport() {
	defer inScratchFolder()()
	s := declare(schema.Of[Hunger]())
	game := subsystems.SQL("starving", `UPDATE hunger SET level = level + 1`)

	w := open("current.db", store.Options{Schema: s, History: time.Hour})
	check(w.Backup("start.db"))
	exec(w, `INSERT INTO entity DEFAULT VALUES; INSERT INTO hunger VALUES (1, 0)`)
	played := subsystems.NewLoop(w, subsystems.Options{})
	check(played.Add(game))
	for range 9 {
		check(played.Step())
	}
	check(w.Backup("report.db"))
	check(w.Close())

	replay := func(game subsystems.Subsystem) {
		w := open(store.Memory, store.Options{Schema: s, From: "start.db"})
		defer w.Close()
		loop := subsystems.NewLoop(w, subsystems.Options{})
		check(loop.Add(game))
		done, err := subsystems.Replay(context.Background(), loop, "report.db")
		fmt.Println(done.Ticks, err)
	}
	replay(game)
	replay(subsystems.SQL("starving", `UPDATE hunger SET level = min(level + 1, 4)`))
	// Output:
	// 9 <nil>
	// 5 tick 5: entity 1: hunger.level is 4.0 in the replay, and was 5.0
}
