package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

func timeRows() []row {
	return []row{
		{"a snapshot of 1,000,000 / of 1,000", atMost(2), compareSnapshots},
		{"the patch of 10 changes among 1,000,000 / among 1,000", atMost(3), compareSmallPatches},
		{"rewinding 8 ticks of 10,000 movers / one tick", atMost(3), compareRewind},
		{"the patch of 100,000 movers marshalled and applied / gob", faster(3), compareGob},
		{"1,000 persistent rows saved with history / without", atMost(2.5), compareHistory},
		{"Refresh after one row among 1,000,000 / among 10,000", atMost(2), compareRefresh},
		{"one entity's history among 10,000,000 changes / among 100,000", atMost(3), compareEntityHistory},
	}
}

// compareSizes compares one work on a large world and on a small one.
func (t *trial) compareSizes(large, small int, prepare func(n int) (work, error)) (result, error) {
	ours, err := prepare(t.size(large))
	if err != nil {
		return result{}, err
	}
	baseline, err := prepare(t.size(small))
	if err != nil {
		return result{}, err
	}
	return t.compare(ours, baseline)
}

// unsavedGame saves only at a Flush, which keeps the disk out of a row that is not about it.
func (t *trial) unsavedGame(n int, history time.Duration, fill filler) (*game, error) {
	turn, settle := t.turn, t.settle
	defer func() { t.turn, t.settle = turn, settle }()
	return t.newGame(n, store.Options{SaveEvery: time.Hour, History: history}, fill)
}

func compareSnapshots(t *trial) (result, error) {
	return t.compareSizes(1_000_000, 1_000, func(n int) (work, error) {
		g, err := t.unsavedGame(n, 0, nil)
		if err != nil {
			return nil, err
		}
		const few = 8
		if count := testing.AllocsPerRun(10, func() { g.Snapshot().Close() }); count > few {
			return nil, fmt.Errorf("a snapshot of %d entities takes %v allocations", n, count)
		}
		return func() error {
			g.Snapshot().Close()
			return nil
		}, nil
	})
}

func compareSmallPatches(t *trial) (result, error) {
	return t.compareSizes(1_000_000, 1_000, func(n int) (work, error) {
		g, err := t.unsavedGame(n, 0, withHealth(1))
		if err != nil {
			return nil, err
		}
		before := g.Snapshot()
		err = g.tick(func(tx *store.Tx) {
			for i := range 10 {
				g.health.Set(tx, store.Handle(1+i*n/10), Health{1, 100})
			}
		})()
		after := g.Snapshot()
		return func() error {
			if p := store.Diff(before, after); p.Empty() {
				return errors.Join(errors.New("the patch is empty"), p.Err())
			}
			return nil
		}, err
	})
}

func compareRewind(t *trial) (result, error) {
	g, err := t.unsavedGame(t.size(10_000), 0, nil)
	if err != nil {
		return result{}, err
	}
	tick := g.tick(g.moveInRuns)
	var past *store.Snapshot
	ticks := func(n int) work {
		return func() (err error) {
			past.Close()
			past = g.Snapshot()
			for range n {
				err = errors.Join(err, tick())
			}
			return err
		}
	}
	return t.compareAfter(ticks(8), func() error { return g.Rewind(past) }, ticks(7), tick)
}

// moves are what a patch has of some movers.
type moves struct {
	Handles       []store.Handle
	Before, After []store.Position
}

func compareGob(t *trial) (result, error) {
	n := t.size(100_000)
	g, err := t.unsavedGame(n, 0, nil)
	if err != nil {
		return result{}, err
	}
	var plain moves
	for i := range n {
		p, v := motion(i)
		plain.Handles = append(plain.Handles, store.Handle(i+1))
		plain.Before = append(plain.Before, p)
		plain.After = append(plain.After, store.Position{X: p.X + v.X*dt, Y: p.Y + v.Y*dt})
	}
	before := g.Snapshot()
	if err := g.tick(g.moveInRuns)(); err != nil {
		return result{}, err
	}
	next := store.Diff(g.Snapshot(), before)
	following := next.Inverse()
	return t.compare(func() error {
		data, err := next.MarshalBinary()
		next, following = following, next
		var read store.Patch
		if err := errors.Join(err, read.UnmarshalBinary(data)); err != nil {
			return err
		}
		return g.Update(func(tx *store.Tx) error { return tx.Apply(&read) })
	}, func() error {
		var data bytes.Buffer
		if err := gob.NewEncoder(&data).Encode(plain); err != nil {
			return err
		}
		return gob.NewDecoder(&data).Decode(new(moves))
	})
}

// wounds returns a tick that changes so many rows of health, at random among the handles from 2 up to n.
func (g *game) wounds(rows, n int, also func(*store.Tx)) work {
	r := rand.New(rand.NewPCG(3, 4))
	stride := max((n-1)/rows, 1)
	return g.tick(func(tx *store.Tx) {
		points := tx.Counters().Tick + 100
		for h := 2; h+stride <= n+1; h += stride {
			g.health.Set(tx, store.Handle(h+r.IntN(stride)), Health{points, 100})
		}
		also(tx)
	})
}

func compareHistory(t *trial) (result, error) {
	n := t.size(100_000)
	var ticks [2]work
	for i, keep := range []time.Duration{time.Hour, 0} {
		g, err := t.newGame(n+1, store.Options{History: keep}, withHealth(1))
		if err != nil {
			return result{}, err
		}
		ticks[i] = g.wounds(t.size(1_000), n+1, func(*store.Tx) {})
	}
	t.turn = saveEvery // long enough to take in the checkpoints and the merges
	return t.compare(ticks[0], ticks[1])
}

func compareRefresh(t *trial) (result, error) {
	var changes, refreshes [2]work
	for i, n := range []int{1_000_000, 10_000} {
		n = t.size(n)
		g, err := t.newGame(n, store.Options{History: time.Hour}, withHealth(1))
		if err != nil {
			return result{}, err
		}
		reader, err := store.Open(g.path, store.Options{ReadOnly: true})
		if err != nil {
			return result{}, err
		}
		t.closers = append(t.closers, reader)
		changes[i], refreshes[i] = g.wounds(1, n, func(*store.Tx) {}), reader.Refresh
	}
	return t.compareAfter(changes[0], refreshes[0], changes[1], refreshes[1])
}

// In both histories the first entity changes ten times, evenly among ticks that each change 1,000 of 100,000.
func compareEntityHistory(t *trial) (result, error) {
	const changes, ticksToASave = 10, 10
	return t.compareSizes(10_000_000, 100_000, func(total int) (work, error) {
		n, rows := t.size(100_000)+1, t.size(1_000)
		g, err := t.unsavedGame(n, 24*time.Hour, withHealth(1))
		if err != nil {
			return nil, err
		}
		ticks := int64(total / rows)
		tick := g.wounds(rows, n, func(tx *store.Tx) {
			if now := tx.Counters().Tick; now%(ticks/changes) == 0 {
				g.health.Set(tx, 1, Health{-now, 100})
			}
		})
		for i := int64(1); i <= ticks && err == nil; i++ {
			err = tick()
			if err == nil && i%ticksToASave == 0 {
				err = g.Flush()
			}
		}
		return func() error {
			return g.ViewContext(context.Background(), func(tx *store.Tx) error {
				var found int
				err := tx.Get(&found, "SELECT count(*) FROM ecs_history WHERE handle = 1")
				if err == nil && found != changes {
					return fmt.Errorf("the history has %d changes of the entity, and should have %d", found, changes)
				}
				return err
			})
		}, err
	})
}
