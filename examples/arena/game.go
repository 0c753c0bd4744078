package main

import (
	"errors"
	"log/slog"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/subsystems/standard"
)

// page/draw.js has the first three too.
const (
	edge  = 600 // the arena reaches this far from its middle
	sight = 400
	touch = 22 // a bolt hits, and an item is picked up, this near to a player

	walkSpeed = 220 // units a second
	boltSpeed = 500
	reload    = 6 // ticks
	bagSize   = 6

	board store.Handle = 1 // the entity that has the ranks
)

// A Player is unloaded while nobody plays it.
type Player struct {
	Name  string `ecs:"unique"`
	Score int64
	Falls int64
}

// Health is clamped, so neither a hit nor a potion need look at its bounds.
type Health struct {
	Points int64 `ecs:"min=0,max=100,clamp"`
}

// Online is transient, so nobody is online after a crash.
type Online struct {
	Connections int64
	ReadyAt     int64 // the first tick in which it can shoot
}

// An Item has a position, or else is carried.
type Item struct{ Kind Kind }

// A Kind is what an item is good for.
type Kind uint16

const (
	Potion Kind = iota // heals
	Gem                // scores
)

func (Kind) Values() []string { return []string{"potion", "gem"} }

// Carried makes an item despawn with its player, and so be unloaded and loaded with it too.
type Carried struct {
	By store.Handle `ecs:"on_delete=despawn"`
}

// A Bolt is in flight.
type Bolt struct{ From store.Handle }

// A Rank is one line of the leaderboard.
type Rank struct {
	Name  string
	Score int64
}

func declare() (*schema.Schema, error) {
	return schema.New(
		schema.Of[Player](), schema.Of[Health](), schema.Of[Online](schema.Transient),
		schema.Of[Item](), schema.Of[Carried](), schema.Of[Bolt](), schema.Of[Rank](schema.Multiple()),
		schema.Of[standard.Velocity](schema.Hot), schema.Of[standard.Lifetime](schema.Hot),
	)
}

// tables are bound to the server's world, and to each bot's mirror.
type tables struct {
	position store.Table[store.Position]
	velocity store.Table[standard.Velocity]
	lifetime store.Table[standard.Lifetime]
	player   store.Table[Player]
	health   store.Table[Health]
	online   store.Table[Online]
	item     store.Table[Item]
	carried  store.Table[Carried]
	bolt     store.Table[Bolt]
	ranks    store.List[Rank]
}

func bind(w *store.World) tables {
	return tables{
		store.MustBind[store.Position](w), store.MustBind[standard.Velocity](w), store.MustBind[standard.Lifetime](w),
		store.MustBind[Player](w), store.MustBind[Health](w), store.MustBind[Online](w),
		store.MustBind[Item](w), store.MustBind[Carried](w), store.MustBind[Bolt](w), store.MustBindList[Rank](w),
	}
}

type game struct {
	tables
	loop  *subsystems.Loop
	join  *subsystems.Command[string, store.Handle]
	leave *subsystems.Command[none, none]
}

func openGame(db string) (*game, error) {
	s, err := declare()
	if err != nil {
		return nil, err
	}
	w, err := store.Open(db, store.Options{
		Schema: s, SaveEvery: 200 * time.Millisecond, Logger: slog.Default(),
		Init: func(tx *store.Tx) error { tx.SpawnAt(board, ""); return nil },
	})
	if err != nil {
		return nil, err
	}
	g := &game{tables: bind(w), loop: subsystems.NewLoop(w, subsystems.Options{Rate: 20})}
	g.join = subsystems.NewCommand("join", g.enter)
	g.leave = subsystems.NewCommand("leave", g.exit)
	err = g.loop.Add(
		g.join.Durable(), g.leave.Subsystem(),
		subsystems.NewCommand("walk", g.walk).Subsystem(),
		subsystems.NewCommand("shoot", g.shoot).Subsystem(),
		subsystems.NewCommand("use", g.use).Durable(),

		standard.Movement(),
		subsystems.Func("walls", g.walls),
		subsystems.Func("hits", g.hits),
		subsystems.Func("pickups", g.pickups),
		standard.Expiry(),
		subsystems.Func("scatter", g.scatter).Every(10),
		subsystems.Func("ranks", g.rank).Every(10),
		subsystems.Func("retire", g.retire).Every(10),
	)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return g, nil
}
