package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/subsystems/standard"
)

func (g *game) serveMirrors() (*mirror.Server, error) {
	return mirror.NewServer(g.loop, mirror.Options{
		Public:  []string{"position", "player.name", "health", "item", "bolt", "rank"},
		Private: []string{"player.score", "player.falls", "carried"},
		Admit:   g.admit,
	})
}

// admit believes any name. A real game checks a cookie or a token here.
func (g *game) admit(r *http.Request) (mirror.Viewer, error) {
	// Giving up halfway could leave a player online whom no connection takes out again.
	me, err := g.join.Call(context.WithoutCancel(r.Context()), g.loop, 0, r.URL.Query().Get("name"))
	if err != nil {
		return mirror.Viewer{}, err
	}
	return mirror.Viewer{
		Entity: me,
		Sees: func(tx *store.Tx) store.Condition {
			at, _ := g.position.Get(tx, me)
			return store.Or(store.WithinRadius(at.X, at.Y, sight), store.Only(board))
		},
		Owns:     func(*store.Tx) store.Condition { return store.Eq(g.carried, "by", me) },
		Commands: []string{"walk", "shoot", "use"},
		Leave:    func() { g.leave.Post(g.loop, me, none{}) },
	}, nil
}

// The rest are commands.

type none struct{}

func (g *game) enter(t *subsystems.Tick, _ store.Handle, name string) (me store.Handle, err error) {
	name = strings.Join(strings.Fields(name), " ")
	if n := utf8.RuneCountInString(name); n < 1 || n > 16 || strings.ContainsFunc(name, unicode.IsControl) {
		return 0, mirror.Refuse("a name has 1 to 16 letters")
	}
	err = t.Get(&me, `SELECT handle FROM player WHERE name = ?1 UNION ALL SELECT handle FROM unloaded.player WHERE name = ?1`, name)
	if errors.Is(err, sql.ErrNoRows) {
		me = t.Spawn()
		g.player.Set(t.Tx, me, Player{Name: name})
		g.health.Set(t.Tx, me, Health{100})
		g.position.Set(t.Tx, me, somewhere(t, store.Position{}, sight/4))
	} else if err != nil {
		return 0, err
	}
	t.Load(me)
	online, _ := g.online.Get(t.Tx, me)
	online.Connections++
	g.online.Set(t.Tx, me, online)
	g.velocity.Remove(t.Tx, me)
	return me, nil
}

func (g *game) exit(t *subsystems.Tick, me store.Handle, _ none) (none, error) {
	g.online.Edit(t.Tx, me, func(o *Online) { o.Connections-- })
	if online, _ := g.online.Get(t.Tx, me); online.Connections == 0 {
		g.online.Remove(t.Tx, me)
	}
	return none{}, nil
}

func (g *game) walk(t *subsystems.Tick, me store.Handle, direction schema.Vec2) (none, error) {
	g.velocity.Set(t.Tx, me, towards(direction, walkSpeed))
	return none{}, nil
}

func (g *game) shoot(t *subsystems.Tick, me store.Handle, direction schema.Vec2) (none, error) {
	if online, _ := g.online.Get(t.Tx, me); t.Number < online.ReadyAt {
		return none{}, mirror.Refuse("still reloading")
	}
	g.online.Edit(t.Tx, me, func(o *Online) { o.ReadyAt = t.Number + reload })
	at, _ := g.position.Get(t.Tx, me)
	h := t.Spawn()
	g.bolt.Set(t.Tx, h, Bolt{From: me})
	g.position.Set(t.Tx, h, at)
	g.velocity.Set(t.Tx, h, towards(direction, boltSpeed))
	g.lifetime.Set(t.Tx, h, standard.Lifetime{Seconds: 0.7})
	return none{}, nil
}

// towards takes only the direction from a client, which therefore cannot choose its speed.
func towards(direction schema.Vec2, speed float64) standard.Velocity {
	length := spatial.Distance(0, 0, direction.X, direction.Y)
	if length < 1e-9 { // The length of a tinier one is too coarse to divide by.
		return standard.Velocity{}
	}
	return standard.Velocity{X: direction.X / length * speed, Y: direction.Y / length * speed}
}

func (g *game) use(t *subsystems.Tick, me, h store.Handle) (none, error) {
	if carried, _ := g.carried.Get(t.Tx, h); carried.By != me {
		return none{}, mirror.Refuse("that is not in your bag")
	}
	switch item, _ := g.item.Get(t.Tx, h); item.Kind {
	case Potion:
		g.health.Edit(t.Tx, me, func(h *Health) { h.Points += 50 })
	case Gem:
		g.player.Edit(t.Tx, me, func(p *Player) { p.Score++ })
	}
	t.Despawn(h)
	return none{}, nil
}
