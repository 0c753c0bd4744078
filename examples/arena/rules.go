package main

import (
	"slices"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func (g *game) walls(t *subsystems.Tick) error {
	store.Join2(g.position.Mut(), g.player).Each(t.Tx, func(_ store.Handle, p *store.Position, _ Player) {
		p.X = min(max(p.X, -edge), edge)
		p.Y = min(max(p.Y, -edge), edge)
	})
	return nil
}

func (g *game) hits(t *subsystems.Tick) error {
	store.Join2(g.bolt, g.position).Each(t.Tx, func(h store.Handle, bolt Bolt, at store.Position) {
		for victim := range t.Space(store.With(g.online)).InRadius(at.X, at.Y, touch) {
			if victim.Handle != bolt.From {
				t.Despawn(h)
				g.hurt(t, victim.Handle, bolt.From)
				return
			}
		}
	})
	return nil
}

// hurt makes a player who falls drop its bag, and start again somewhere else.
func (g *game) hurt(t *subsystems.Tick, victim, by store.Handle) {
	g.health.Edit(t.Tx, victim, func(h *Health) { h.Points -= 25 })
	if left, _ := g.health.Get(t.Tx, victim); left.Points > 0 {
		return
	}
	if t.Loaded(by) {
		g.player.Edit(t.Tx, by, func(p *Player) { p.Score += 3 })
	}
	g.player.Edit(t.Tx, victim, func(p *Player) { p.Falls++ })
	fell, _ := g.position.Get(t.Tx, victim)
	for _, item := range g.bagOf(t.Tx, victim) {
		g.carried.Remove(t.Tx, item)
		g.position.Set(t.Tx, item, somewhere(t, fell, 2*touch))
	}
	g.health.Set(t.Tx, victim, Health{100})
	g.position.Set(t.Tx, victim, somewhere(t, store.Position{}, edge))
}

func (g *game) pickups(t *subsystems.Tick) error {
	store.Join2(g.item, g.position).Each(t.Tx, func(h store.Handle, _ Item, at store.Position) {
		for finder := range t.Space(store.With(g.online)).InRadius(at.X, at.Y, touch) {
			if len(g.bagOf(t.Tx, finder.Handle)) < bagSize {
				g.position.Remove(t.Tx, h)
				g.carried.Set(t.Tx, h, Carried{finder.Handle})
				return
			}
		}
	})
	return nil
}

func (g tables) bagOf(tx *store.Tx, player store.Handle) []store.Handle {
	return slices.Collect(tx.Entities(store.Eq(g.carried, "by", player)))
}

// scatter keeps 24 items on the ground.
func (g *game) scatter(t *subsystems.Tick) error {
	for range 24 - (g.item.Len(t.Tx) - g.carried.Len(t.Tx)) {
		h := t.Spawn()
		g.item.Set(t.Tx, h, Item{Kind(t.Rand().IntN(2))})
		g.position.Set(t.Tx, h, somewhere(t, store.Position{}, edge))
	}
	return nil
}

// somewhere returns a place in the arena, up to some distance from another on each axis.
func somewhere(t *subsystems.Tick, near store.Position, reach int) store.Position {
	off := func(from float64) float64 { return min(max(from+float64(t.Rand().IntN(2*reach)-reach), -edge), edge) }
	return store.Position{X: off(near.X), Y: off(near.Y)}
}

// rank need not read the players that are unloaded: scores only rise, so the best of those are on the board already.
func (g *game) rank(t *subsystems.Tick) error {
	var best []Rank
	err := t.Select(&best, `
		SELECT name, max(score) AS score FROM (SELECT name, score FROM player UNION ALL SELECT name, score FROM rank)
		GROUP BY name ORDER BY score DESC, name LIMIT 5`)
	g.ranks.Set(t.Tx, board, best)
	return err
}

// retire unloads the players that have left, and after a crash those that were online.
func (g *game) retire(t *subsystems.Tick) error {
	t.Unload(slices.Collect(t.Entities(store.And(store.With(g.player), store.Without(g.online))))...)
	return nil
}
