package recipes_test

import (
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Hunger struct {
	Level float64 `ecs:"max=100,clamp"`
}

var starving = subsystems.SQL("starving", `UPDATE hunger SET level = level + 3 * :dt`)

func TestHungerGrowsAndStops(t *testing.T) {
	w := open(store.Memory, store.Options{Schema: declare(schema.Of[Hunger]())})
	defer w.Close()
	exec(w, `INSERT INTO entity (handle) VALUES (1), (2); INSERT INTO hunger VALUES (1, 10), (2, 99)`)

	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 1})
	check(loop.Add(starving))
	check(loop.Step())

	if got := ask(w, `SELECT group_concat(level, ' ' ORDER BY handle) FROM hunger`); got != "13.0 100.0" {
		t.Errorf("the levels are %s", got)
	}
}
