package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/ecsql/ecsql/store"
)

func tickRows() []row {
	return []row{
		{"tick, Runs2, SaveEvery / plain slices", atMost(2.5), againstSlices(100_000, (*game).moveInRuns)},
		{"tick, Each, SaveEvery / plain slices", atMost(4.5), againstSlices(100_000, (*game).moveEach)},
		{"tick of 1,000,000, Runs2, SaveEvery / plain slices", atMost(3.5), againstSlices(1_000_000, (*game).moveInRuns)},
		{"saved tick / SELECT and an UPDATE a row", faster(60), againstRowByRow},
		{"saved tick / JSON to a file", faster(15), againstJSON},
		{"saved ticks at 60 Hz, 99th percentile / median", atMost(4), measureSlowTicks},
		{"tick in an old world / a new one", atMost(1.3), compareOldWorld},
		{"10 changed among 1,000,000 / among 1,000", atMost(3), compareSmallChanges},
	}
}

func againstSlices(entities int, move func(*game, *store.Tx)) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		n := t.size(entities)
		g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, nil)
		if err != nil {
			return result{}, err
		}
		return t.compare(g.tick(func(tx *store.Tx) { move(g, tx) }), newSlices(n).move)
	}
}

func againstRowByRow(t *trial) (result, error) {
	g, err := t.newGame(t.size(100_000), store.Options{}, nil)
	if err != nil {
		return result{}, err
	}
	plain, err := t.newTables(g)
	if err != nil {
		return result{}, err
	}
	type moved struct {
		handle int64
		x, y   float64
	}
	var all []moved
	t.turn = saveEvery // long enough to take in the checkpoints
	return t.compare(g.tick(g.moveInRuns), plain.tick(func(s []*sql.Stmt) {
		var m moved
		var v Velocity
		rows, err := s[0].Query()
		all = all[:0]
		plain.note(each(rows, err, func() { all = append(all, moved{m.handle, m.x + v.X*dt, m.y + v.Y*dt}) }, &m.handle, &m.x, &m.y, &v.X, &v.Y))
		for _, m := range all {
			plain.exec(s[1], m.x, m.y, m.handle)
		}
	}, "SELECT handle, p.x, p.y, v.x, v.y FROM position p JOIN velocity v USING (handle)", "UPDATE position SET x = ?, y = ? WHERE handle = ?"))
}

func againstJSON(t *trial) (result, error) {
	g, err := t.newGame(t.size(100_000), store.Options{}, nil)
	if err != nil {
		return result{}, err
	}
	plain := newSlices(t.size(100_000))
	t.turn = saveEvery
	return t.compare(g.tick(g.moveInRuns), func() error {
		_ = plain.move()
		data, err := json.Marshal(plain)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(t.dir, "save.json"), data, 0o644)
	})
}

// atSixtyHertz runs ticks in real time, and returns the seconds that each took.
func atSixtyHertz(ticks int, tick work) ([]float64, error) {
	clock := time.NewTicker(time.Second / 60)
	defer clock.Stop()
	times := make([]float64, ticks)
	for i := range times {
		<-clock.C
		start := time.Now()
		if err := tick(); err != nil {
			return nil, err
		}
		times[i] = time.Since(start).Seconds()
	}
	return times, nil
}

func measureSlowTicks(t *trial) (result, error) {
	g, err := t.newGame(t.size(100_000), store.Options{}, nil)
	if err != nil {
		return result{}, err
	}
	move := g.tick(g.moveInRuns)
	times, err := atSixtyHertz(t.size(3600), func() error { return errors.Join(move(), g.checkWAL()) })
	if err != nil {
		return result{}, err
	}
	return result{quantile(times, 0.99), quantile(times, 0.5), inSeconds}, nil
}

// churn despawns random entities and spawns as many, a hundredth of the world to a tick, until it has done so many.
func (g *game) churn(count int) error {
	r := rand.New(rand.NewPCG(3, uint64(g.Stats().Version)))
	var alive []store.Handle
	step := g.tick(func(tx *store.Tx) {
		if alive == nil {
			for h := range tx.Entities(store.Condition{}) {
				alive = append(alive, h)
			}
		}
		for range max(1, len(alive)/100) {
			i := r.IntN(len(alive))
			tx.Despawn(alive[i])
			alive[i] = g.spawn(tx, count)
			count--
		}
	})
	for count > 0 {
		if err := step(); err != nil {
			return err
		}
	}
	return g.Flush()
}

func compareOldWorld(t *trial) (result, error) {
	young, err := t.newGame(t.size(100_000), store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return result{}, err
	}
	old, err := t.newGame(t.size(100_000), store.Options{SaveEvery: saveEvery}, nil)
	if err == nil {
		err = old.churn(t.size(5_000_000))
	}
	if err != nil {
		return result{}, err
	}
	return t.compare(old.tick(old.moveInRuns), young.tick(young.moveInRuns))
}

func compareSmallChanges(t *trial) (result, error) {
	var works []work
	for _, n := range []int{t.size(1_000_000), t.size(1_000)} {
		g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, nil)
		if err != nil {
			return result{}, err
		}
		r := rand.New(rand.NewPCG(5, 6))
		works = append(works, g.tick(func(tx *store.Tx) {
			for range 10 {
				h := store.Handle(1 + r.IntN(n))
				p, _ := g.position.Get(tx, h)
				p.X += dt
				g.position.Set(tx, h, p)
			}
		}))
	}
	return t.compare(works[0], works[1])
}

// checkWAL fails if the WAL is over its cap by more than the save that crossed it.
func (g *game) checkWAL() error {
	const limit = (64 + 4) << 20
	if size := g.Stats().WALBytes; size > limit {
		return fmt.Errorf("the WAL holds %d bytes", size)
	}
	return nil
}
