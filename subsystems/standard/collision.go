package standard

import (
	"errors"
	"math"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A Collider is a solid circle around an entity's position. Without a [Velocity] it is an obstacle, which nothing moves.
type Collider struct {
	Radius float64 `ecs:"default=0.5,min=0"`
	Mass   float64 `ecs:"default=1,min=0" description:"Of two that collide, the lighter gives way more"`
	Bounce float64 `ecs:"default=1,min=0,max=1" description:"The share of their closing speed at which two part; the lower counts"`
}

// CollisionComponents declares [Collider]. Collision needs [MovementComponents] too.
func CollisionComponents() []schema.Component {
	return []schema.Component{
		schema.Of[Collider](schema.Requires("position"), schema.Described("A solid circle; without a velocity, an obstacle")),
	}
}

// Collision returns the subsystem "collision", which pushes overlapping [Collider]s apart and bounces them off each
// other, on all cores. A lone pair is parted in one tick and keeps its momentum. An entity with several contacts takes
// their average, so a crowd loosens over a few ticks and never explodes.
//
// Only overlaps at the end of a step count, so a fast, small entity can pass through another. The time grows with the
// number of overlapping pairs, so do not spawn thousands on one spot.
func Collision() subsystems.Subsystem {
	return subsystems.Setup(func(w *store.World) (subsystems.Subsystem, error) {
		position, err1 := store.Bind[store.Position](w)
		velocity, err2 := store.Bind[Velocity](w)
		collider, err3 := store.Bind[Collider](w)
		c := &collision{position: position, velocity: velocity, collider: collider}
		c.worker = subsystems.NewWorker(store.With(collider), 0, c.resolve)
		return subsystems.Func("collision", c.run), errors.Join(err1, err2, err3)
	})
}

type collision struct {
	position store.Table[store.Position]
	velocity store.Table[Velocity]
	collider store.Table[Collider]
	worker   *subsystems.Worker[[]body]
	giants   giants // found afresh in each tick
}

// A body is what a collision needs to know of an entity.
type body struct {
	store.Point
	Collider
	velocity Velocity
	moves    bool
}

func (c *collision) bodyOf(tx *store.Tx, p store.Point) body {
	collider, _ := c.collider.Get(tx, p.Handle)
	velocity, moves := c.velocity.Get(tx, p.Handle)
	return body{p, collider, velocity, moves}
}

func (c *collision) run(t *subsystems.Tick) error {
	c.giants.find(t.Tx, c.collider, c.position)
	return c.worker.Run(t)
}

// resolve moves the members of one group. The other side of each contact is resolved by whichever group holds it, from
// the same values, since every group reads the world as it was.
func (c *collision) resolve(g *subsystems.Group, scratch *[]body) error {
	near := g.Neighbourhood(2 * c.giants.ordinary)
	bodies := (*scratch)[:0]
	for _, p := range near.Points {
		bodies = append(bodies, c.bodyOf(g.Tx, p))
	}
	*scratch = bodies

	for i := range g.Members {
		me := &bodies[i]
		if !me.moves {
			continue
		}
		var sum response
		for _, other := range near.Of(i) {
			if it := &bodies[other.Index]; me.Radius <= c.giants.ordinary && it.Radius <= c.giants.ordinary {
				sum.add(me, it, other.Distance)
			}
		}
		for _, contact := range c.giants.contactsOf(me.Handle) {
			it := c.bodyOf(g.Tx, contact.other)
			sum.add(me, &it, contact.distance)
		}
		if n := float64(sum.contacts); n > 0 {
			at, _ := c.position.Get(g.Tx, me.Handle)
			c.position.Set(g.Tx, me.Handle, store.Position{X: at.X + sum.push.X/n, Y: at.Y + sum.push.Y/n, Z: at.Z})
			c.velocity.Set(g.Tx, me.Handle, Velocity{X: me.velocity.X + sum.kick.X/n, Y: me.velocity.Y + sum.kick.Y/n})
		}
	}
	return nil
}

// A response adds up what its contacts do to one body.
type response struct {
	push, kick schema.Vec2 // to its position and to its velocity
	contacts   int
}

func (r *response) add(me, it *body, distance float64) {
	overlap := me.Radius + it.Radius - distance
	if overlap <= 0 {
		return
	}
	share := me.shareAgainst(it)
	normal := me.awayFrom(it, distance)
	push := share * overlap
	closing := float64((it.velocity.X-me.velocity.X)*normal.X) + float64((it.velocity.Y-me.velocity.Y)*normal.Y)
	kick := share * (1 + min(me.Bounce, it.Bounce)) * max(closing, 0)
	r.push.X += float64(push * normal.X)
	r.push.Y += float64(push * normal.Y)
	r.kick.X += float64(kick * normal.X)
	r.kick.Y += float64(kick * normal.Y)
	r.contacts++
}

// shareAgainst returns how much of the giving way falls to a body that moves.
func (b *body) shareAgainst(other *body) float64 {
	switch {
	case !other.moves:
		return 1
	case b.Mass == other.Mass: // even if both are 0
		return 0.5
	}
	return other.Mass / (b.Mass + other.Mass)
}

// awayFrom returns the direction from another body to this one, of length 1.
func (b *body) awayFrom(other *body, distance float64) schema.Vec2 {
	x, y := b.X-other.X, b.Y-other.Y
	length := distance
	if length == 0 {
		// Two on one spot need opposite directions, and a pile needs many, so scramble the difference of the handles.
		d := int64(b.Handle - other.Handle)
		x, y = float64(d*0x61c8864680b583eb), float64(d*0x3c79ac492ba7b653)
		length = math.Sqrt(float64(x*x) + float64(y*y))
	}
	return schema.Vec2{X: x / length, Y: y / length}
}
