package loader

import (
	"errors"

	"github.com/ecsql/ecsql/store"
)

// Populate fills a new world, and fits [store.Options.Init]. It sets the counters that ecsql.yaml gives, spawns the
// objects, and then runs setup/*.sql. A statement that fails comes back as a [Fault] with its place. So does a world
// whose migrations are not those that the ecsql.yaml of an export lists.
func (g *Game) Populate(tx *store.Tx) error {
	if err := g.settings.checkMigrations(tx.World().Migrations()); err != nil {
		return err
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
	s := spawner{objectSet: g.objects, handles: g.objects.number(tx.Counters().NextHandle, false)}
	if err := s.spawnAll(tx, g.Progress); err != nil {
		return err
	}
	if _, err := s.spawnChildren(tx); err != nil {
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
