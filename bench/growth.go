package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// These rows compare some work with a tenth of it. What is linear takes about ten times as long, a little more once it
// outgrows a cache, and what is quadratic a hundred times.
func growthRows() []row {
	const linear = 20
	return []row{
		{"growth: an Append to 10,000 instances with refs", atMost(linear), tenfold(10_000, appendToLongList)},
		{"growth: despawning the 1,500 that one list refers to", atMost(linear), tenfold(1_500, despawnListed)},
		{"growth: Open with a list of 10,000 refs", atMost(linear), tenfold(10_000, openLongList)},
		{"growth: a Try for each of 100,000 in a loop", atMost(linear), tenfold(100_000, tryEach)},
		{"growth: Open with 3,000 components", atMost(linear), tenfold(3_000, openManyComponents)},
		{"growth: 10,000 observers, registered and stopped", atMost(linear), tenfold(10_000, registerObservers)},
		{"growth: 60,000 events that each start an Update", atMost(linear), tenfold(60_000, updateFromObserver)},
		{"growth: a chain of 100,000 that despawn together", atMost(linear), tenfold(100_000, despawnChain)},
		{"growth: one of 10,000 on a spot moved, and the tree asked", atMost(linear), tenfold(10_000, moveInCrowd)},
		{"growth: Compact of 100,000", atMost(linear), tenfold(100_000, compactMixed)},
	}
}

func tenfold(size int, prepare func(t *trial, n int) (work, error)) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		large, err := prepare(t, t.size(size))
		if err != nil {
			return result{}, err
		}
		small, err := prepare(t, t.size(size/10))
		if err != nil {
			return result{}, err
		}
		t.turn = 0
		return t.compare(large, small)
	}
}

type (
	member struct {
		Who  store.Handle `ecs:"on_delete=remove"`
		Seat int64        `ecs:"unique"`
	}
	link struct {
		To store.Handle `ecs:"on_delete=despawn"`
	}
)

// inTry runs body and undoes it, so that a work can be repeated.
func inTry(w *store.World, body func(*store.Tx)) work {
	undo := errors.New("undo")
	return func() error {
		err := w.Update(func(tx *store.Tx) error {
			if err := tx.Try(func(tx *store.Tx) error { body(tx); return nil }); err != nil {
				return err
			}
			return undo
		})
		if errors.Is(undo, err) { // Only the bare value will do, since a fault would be joined to it.
			return nil
		}
		return err
	}
}

// newClub returns a world in which entity 1 has a list of refs to n others.
func newClub(t *trial, n int) (w *store.World, members store.List[member], err error) {
	w, err = t.openWorld(func(tx *store.Tx) {
		members = store.MustBindList[member](tx.World())
		club := tx.Spawn()
		list := make([]member, n)
		for i, h := range tx.SpawnMany(n, "") {
			list[i] = member{h, int64(i)}
		}
		members.Set(tx, club, list)
	}, schema.Of[member](schema.Multiple()))
	return w, members, err
}

func appendToLongList(t *trial, n int) (work, error) {
	w, members, err := newClub(t, n)
	return inTry(w, func(tx *store.Tx) { members.Append(tx, 1, member{2, -1}) }), err
}

func despawnListed(t *trial, n int) (work, error) {
	w, _, err := newClub(t, n)
	return inTry(w, func(tx *store.Tx) { _, _ = tx.Exec("DELETE FROM entity WHERE handle > 1") }), err
}

func reopening(t *trial, w *store.World) (work, error) {
	path := filepath.Join(t.dir, fmt.Sprint("copy", len(t.closers), ".db"))
	return func() error {
		opened, err := store.Open(path, store.Options{})
		if err != nil {
			return err
		}
		return opened.Close()
	}, w.Backup(path)
}

func openLongList(t *trial, n int) (work, error) {
	w, _, err := newClub(t, n)
	if err != nil {
		return nil, err
	}
	return reopening(t, w)
}

func openManyComponents(t *trial, n int) (work, error) {
	components := make([]schema.Component, n)
	for i := range components {
		components[i] = schema.Component{Name: fmt.Sprint("part", i), Fields: []schema.Field{{Name: "n", Type: schema.TypeInt}}}
	}
	w, err := t.openWorld(func(*store.Tx) {}, components...)
	if err != nil {
		return nil, err
	}
	return reopening(t, w)
}

func tryEach(t *trial, n int) (work, error) {
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return nil, err
	}
	return g.tick(func(tx *store.Tx) {
		store.Join1(g.velocity).Each(tx, func(h store.Handle, v Velocity) {
			tx.Fail(tx.Try(func(tx *store.Tx) error {
				g.velocity.Set(tx, h, Velocity{v.Y, v.X})
				return nil
			}))
		})
	}), nil
}

func registerObservers(t *trial, n int) (work, error) {
	g, err := t.newGame(1, store.Options{}, nil)
	stops := make([]func(), n)
	return func() error {
		for i := range stops {
			stops[i] = g.health.Observe(func(store.Change[Health]) {})
		}
		for _, stop := range stops {
			stop()
		}
		return nil
	}, err
}

func updateFromObserver(t *trial, n int) (work, error) {
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, nil)
	if err != nil {
		return nil, err
	}
	var fault error
	g.position.Observe(func(c store.Change[store.Position]) {
		if fault == nil {
			fault = updating(g.World, func(tx *store.Tx) { g.health.Set(tx, 1, Health{Points: int64(c.Handle)}) })()
		}
	})
	move := g.tick(g.moveInRuns)
	return func() error {
		if err := move(); err != nil {
			return err
		}
		return fault
	}, nil
}

func despawnChain(t *trial, n int) (work, error) {
	w, err := t.openWorld(func(tx *store.Tx) {
		links := store.MustBind[link](tx.World())
		for _, h := range tx.SpawnMany(n, "") {
			links.Set(tx, h, link{h - 1})
		}
	}, schema.Of[link]())
	return inTry(w, func(tx *store.Tx) { tx.Despawn(1) }), err
}

func moveInCrowd(t *trial, n int) (work, error) {
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, func(g *game, tx *store.Tx, h store.Handle, _ int) {
		g.position.Set(tx, h, store.Position{})
	})
	if err != nil {
		return nil, err
	}
	return g.tick(func(tx *store.Tx) {
		g.position.Edit(tx, 1, func(p *store.Position) { p.X = 1 - p.X })
		tx.Space(store.Condition{})
	}), nil
}

// compactMixed gives other entities health before each Compact, so that it always has all of them to move.
func compactMixed(t *trial, n int) (work, error) {
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, withHealth(2))
	if err != nil {
		return nil, err
	}
	swap := g.tick(func(tx *store.Tx) {
		for h := range store.Handle(n) {
			if g.health.Has(tx, h+1) {
				g.health.Remove(tx, h+1)
			} else {
				g.health.Set(tx, h+1, Health{})
			}
		}
	})
	return func() error {
		if err := swap(); err != nil {
			return err
		}
		return g.Compact()
	}, nil
}
