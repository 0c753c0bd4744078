package store

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/upgrade"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Summary is what [Peek] finds in a save.
type Summary struct {
	Counters
	// ID is as in [World.ID].
	ID string
	// Schema is what the file describes itself with.
	Schema *schema.Schema
	// Singletons has the values of each saved singleton component that some entity has, by its name.
	Singletons map[string]schema.Values
	// Migrations names those of the game that the save has had, in order.
	Migrations []string
}

// Peek returns a save's counters and singletons without loading it, for a menu of saves. It takes the file as that
// describes itself and checks no rule. It changes nothing, leaves no file behind, and works beside a running game.
func Peek(path string) (Summary, error) {
	g, err := peek(path)
	if err != nil {
		return Summary{}, fmt.Errorf("%s: %w", path, withoutPath(err, path))
	}
	s := Summary{Counters: countersOf(&state.Snapshot{Counters: g.Counters}), ID: g.ID, Schema: g.Schema, Singletons: g.Singletons}
	for _, r := range g.Migrations {
		s.Migrations = append(s.Migrations, r.Name)
	}
	return s, nil
}

func peek(path string) (g load.Glimpse, err error) {
	f, err := file.Open(path, true)
	if err != nil {
		return g, err
	}
	err = upgrade.Current(f, func(conn *sqlite.Conn) (err error) {
		g, err = load.Peek(conn)
		return err
	})
	return g, errors.Join(err, f.Close())
}

// ID tells this world from others. It is drawn at random when a world is created, and its backups, copies and upgrades
// keep it. It is empty for a world that a release without IDs has made.
func (w *World) ID() string { return w.image.Extras.ID() }
