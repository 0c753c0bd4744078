package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func sqlRows() []row {
	return []row{
		{"compiled SQL, the skirmish's move / plain slices", atMost(10), compareCompiledMove},
		{"compiled SQL, the skirmish's attack / the same in Go", atMost(2), compareCompiledAttack},
		{"compiled SQL, ten skirmishes / the same in Go", atMost(1.5), compareCompiledSkirmish},
		{"compiled SQL, SELECT by handle / interpreted", atMost(1), againstInterpreted(selectOne)},
		{"compiled SQL, UPDATE of one row / interpreted", atMost(1), againstInterpreted(updateOne)},
		{"SQL that is not compiled / with compiling off", atMost(1.05), againstInterpreted(declinedOne)},
		{"top ten by an indexed field, among 100,000 / among 10,000", atMost(2), compareSizes(topTen)},
		{"top ten, not compiled, among 100,000 / among 10,000", atMost(2), compareSizes(strings.Replace(topTen, "handle", "hex(handle)", 1))},
		{"EXISTS on a shared value, among 100,000 / among 10,000", atMost(2), compareSizes("SELECT EXISTS (SELECT 1 FROM rank WHERE league = 1)")},
	}
}

func compareCompiledMove(t *trial) (result, error) {
	n := t.size(100_000)
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return result{}, err
	}
	move, err := compiledScript(g.World, "30_move.sql")
	if err != nil {
		return result{}, err
	}
	return t.compare(g.tick(func(tx *store.Tx) { _ = tx.Run(move) }), newSlices(n).move)
}

// Each soldier has a target within reach, somewhere in the other army, and too much health to fall.
const engaged = `
	UPDATE health SET points = 1 << 40;
	UPDATE weapon SET reach = 1e6, target = 1 + (handle * 7919) % (SELECT count(*) FROM soldier)`

func compareCompiledAttack(t *trial) (result, error) {
	var works []work
	for _, inSQL := range []bool{true, false} {
		s, err := t.newSkirmish(float64(t.size(100_000))/2400, engaged)
		if err != nil {
			return result{}, err
		}
		attack, err := compiledScript(s.World, "40_attack.sql")
		if err != nil {
			return result{}, err
		}
		rule := s.attack
		if inSQL {
			rule = func(tx *store.Tx) { _ = tx.Run(attack) }
		}
		works = append(works, s.tick(rule))
	}
	return t.compare(works[0], works[1])
}

// compareCompiledSkirmish plays the whole battle twice, in turns of some ticks, and wants the same digest from both.
func compareCompiledSkirmish(t *trial) (result, error) {
	const turns, ticks = 10, 60
	var sides [2]*skirmish
	for i := range sides {
		var err error
		sides[i], err = t.newSkirmish(float64(t.size(1000))/100, "")
		if err != nil {
			return result{}, err
		}
	}
	inSQL, err := sides[0].inSQL()
	if err != nil {
		return result{}, err
	}
	works := [2]work{inSQL, sides[1].inGo()}
	var seconds [2]float64
	for turn := range 2 * turns {
		side, start := turn%2, time.Now()
		for range ticks {
			if err := works[side](); err != nil {
				return result{}, err
			}
		}
		seconds[side] += time.Since(start).Seconds()
		if err := sides[side].Flush(); err != nil {
			return result{}, err
		}
	}
	if ours, theirs := sides[0].digest(), sides[1].digest(); ours != theirs {
		return result{}, fmt.Errorf("the battle has the digest %s in SQL and %s in Go", ours, theirs)
	}
	return result{seconds[0], seconds[1], inSeconds}.per(turns * ticks), nil
}

func selectOne(tx *store.Tx, h int) {
	var points int64
	_ = tx.Get(&points, "SELECT points FROM health WHERE handle = ?", h)
}

func updateOne(tx *store.Tx, h int) {
	_, _ = tx.Exec("UPDATE health SET points = points + 1 WHERE handle = ?", h)
}

func declinedOne(tx *store.Tx, h int) {
	var text string
	_ = tx.Get(&text, "SELECT printf('%d', points) FROM health WHERE handle = ?", h)
}

func againstInterpreted(statement func(tx *store.Tx, h int)) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		const batch = 100
		n := t.size(100_000)
		var works []work
		for _, interpret := range []bool{false, true} {
			g, err := t.newGame(n, store.Options{SaveEvery: saveEvery, InterpretSQL: interpret}, withHealth(1))
			if err != nil {
				return result{}, err
			}
			works = append(works, g.tick(func(tx *store.Tx) {
				for i := range batch {
					statement(tx, 1+i*7919%n)
				}
			}))
		}
		got, err := t.compare(works[0], works[1])
		return got.per(batch), err
	}
}

const topTen = "SELECT handle FROM rank ORDER BY score DESC LIMIT 10"

func compareSizes(query string) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		s, err := schema.New(schema.Component{Name: "rank", Fields: []schema.Field{
			{Name: "score", Type: schema.TypeInt, Index: true}, {Name: "league", Type: schema.TypeInt, Index: true},
		}})
		if err != nil {
			return result{}, err
		}
		var works []work
		for _, n := range []int{100_000, 10_000} {
			w, err := t.open(store.Options{Schema: s, Init: func(tx *store.Tx) error {
				tx.SpawnMany(t.size(n), "")
				_, err := tx.Exec("INSERT INTO rank SELECT handle, CAST(1e6 * noise(handle) AS INT), handle % 3 FROM entity")
				return err
			}})
			if err != nil {
				return result{}, err
			}
			var found []string
			works = append(works, func() error { return w.View(func(tx *store.Tx) error { return tx.Select(&found, query) }) })
		}
		return t.compare(works[0], works[1])
	}
}
