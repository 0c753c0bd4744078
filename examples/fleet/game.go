package main

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Ship struct {
	Name string `ecs:"unique"`
	Navy string `ecs:"index"`
}

type Hull struct {
	Plates int64 `ecs:"min=0"`
	Armour int64 `ecs:"min=0" description:"Taken off each hit"`
}

type Turret struct {
	Target  store.Handle `description:"Becomes none when that ship sinks"`
	Calibre int64        `ecs:"min=1"`
	Reload  int64        `ecs:"min=1" description:"Ticks between two shots"`
}

// A Hit is a request. The turrets know nothing of hulls, and the hull nothing of turrets.
type Hit struct{ Force int64 }

type game struct {
	world   *store.World
	ship    store.Table[Ship]
	hull    store.Table[Hull]
	turrets store.List[Turret]
}

func openGame(seed int64) (*game, error) {
	s, err := schema.New(
		schema.Of[Ship](schema.Requires("hull")),
		schema.Of[Hull](),
		schema.Of[Turret](schema.Multiple(), schema.Requires("ship")),
	)
	if err != nil {
		return nil, err
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s, Seed: seed, Init: launch})
	if err != nil {
		return nil, err
	}
	return &game{w, store.MustBind[Ship](w), store.MustBind[Hull](w), store.MustBindList[Turret](w)}, nil
}

func launch(tx *store.Tx) error {
	w := tx.World()
	ship, hull, turrets := store.MustBind[Ship](w), store.MustBind[Hull](w), store.MustBindList[Turret](w)
	for _, s := range []Ship{
		{"Aurora", "north"}, {"Boreas", "north"}, {"Cormorant", "north"},
		{"Dorado", "south"}, {"Egret", "south"}, {"Fulmar", "south"},
	} {
		h := tx.Spawn()
		ship.Set(tx, h, s)
		hull.Set(tx, h, Hull{Plates: 100, Armour: 2})
		turrets.Append(tx, h, Turret{Calibre: 30, Reload: 40}, Turret{Calibre: 10, Reload: 15}, Turret{Calibre: 10, Reload: 17})
	}
	return nil
}

// aim turns each idle turret on an enemy, chosen by chance.
func (g *game) aim(t *subsystems.Tick) error {
	for h, turrets := range g.turrets.All(t.Tx) {
		for i := range turrets {
			if turrets[i].Target != 0 {
				continue
			}
			if enemies := g.enemiesOf(t.Tx, h); len(enemies) > 0 {
				turrets[i].Target = enemies[t.Rand().IntN(len(enemies))]
				g.turrets.Set(t.Tx, h, turrets)
			}
		}
	}
	return nil
}

func (g *game) enemiesOf(tx *store.Tx, h store.Handle) (enemies []store.Handle) {
	own, _ := g.ship.Get(tx, h)
	for other, s := range g.ship.All(tx) {
		if s.Navy != own.Navy {
			enemies = append(enemies, other)
		}
	}
	return enemies
}

func (g *game) fire(t *subsystems.Tick) error {
	for _, turrets := range g.turrets.All(t.Tx) {
		for _, turret := range turrets {
			if turret.Target != 0 && t.Number%turret.Reload == 0 {
				subsystems.Send(t.Tx, turret.Target, Hit{Force: 1 + t.Rand().Int64N(turret.Calibre)})
			}
		}
	}
	return nil
}

// takeHit is never called for a ship that an earlier hit of the same salvo has sunk.
func (g *game) takeHit(t *subsystems.Tick, h store.Handle, hit Hit) error {
	hull, _ := g.hull.Get(t.Tx, h)
	hull.Plates -= max(hit.Force-hull.Armour, 0)
	if hull.Plates > 0 {
		g.hull.Set(t.Tx, h, hull)
	} else {
		t.Despawn(h)
	}
	return nil
}

// decided reports whether no ship has an enemy left.
func (g *game) decided(tx *store.Tx) bool {
	for h := range g.ship.All(tx) {
		return len(g.enemiesOf(tx, h)) == 0
	}
	return true
}
