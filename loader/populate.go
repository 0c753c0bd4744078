package loader

import (
	"errors"

	"github.com/ecsql/ecsql/store"
)

// Populate fills a new world, and fits [store.Options.Init]. It sets the counters that ecsql.yaml gives, spawns the
// objects, and then runs setup/*.sql. A statement that fails comes back as a [Fault] with its place. So does a world
// whose migrations are not those that the ecsql.yaml of an export lists.
//
// A game with unloaded objects reads their files again, and holds them all until the transaction is saved. [Game.Build]
// does not.
func (g *Game) Populate(tx *store.Tx) error {
	s, err := g.spawnKept(tx, nil)
	if err != nil {
		return err
	}
	for batch, err := range inBatches(g.objects.reread()) {
		if err == nil {
			err = s.spawnUnloaded(tx, batch)
		}
		if err != nil {
			return err
		}
	}
	return g.complete(tx, s)
}

// spawnKept sets the counters, and spawns the objects that are in memory.
func (g *Game) spawnKept(tx *store.Tx, spawned func(store.Entity) error) (spawner, error) {
	if err := g.settings.checkMigrations(tx.World().Migrations()); err != nil {
		return spawner{}, err
	}
	if g.Seed != nil || g.settings.tick != 0 || g.settings.nextHandle != 0 {
		counters := tx.Counters()
		counters.Tick = g.settings.tick
		counters.NextHandle = max(counters.NextHandle, g.settings.nextHandle)
		if g.Seed != nil {
			counters.Seed = *g.Seed
		}
		tx.SetCounters(counters)
	}
	next := max(tx.Counters().NextHandle, g.objects.stream.highest+1)
	s := spawner{objectSet: g.objects, handles: g.objects.number(next, false), spawned: spawned}
	return s, s.spawnAll(tx, g.Progress)
}

// complete does what needs all the objects to be there.
func (g *Game) complete(tx *store.Tx, s spawner) error {
	if _, err := s.settle(tx); err != nil {
		return err
	}
	for _, script := range g.setup {
		if _, err := tx.Exec(script.Text); err != nil {
			return script.fault(err)
		}
	}
	return tx.Err()
}

// fault places an error of the script's SQL in its file.
func (s Script) fault(err error) Fault {
	if inSQL, ok := errors.AsType[*store.SQLError](err); ok {
		return Fault{Mod: s.Mod, Path: s.Path, Line: inSQL.Line, Column: inSQL.Column, Message: inSQL.Err.Error(), Err: err}
	}
	return Fault{Mod: s.Mod, Path: s.Path, Message: err.Error(), Err: err}
}
