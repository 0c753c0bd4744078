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
// Only overlaps at the end of a step count, so a fast, small entity can pass through another. Each entity is tested
// against all within twice the largest radius, so one giant among many small ones slows them all.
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
	largest  float64 // radius, in this tick
}

// A body is what a collision needs to know of an entity.
type body struct {
	Collider
	velocity Velocity
	moves    bool
}

func (c *collision) run(t *subsystems.Tick) error {
	c.largest = 0
	store.Runs1(t.Tx, c.collider, func(_ []store.Handle, colliders store.Slice[Collider]) {
		for i := range colliders.Len() {
			if r := colliders.At(i).Radius; r > c.largest {
				c.largest = r
			}
		}
	})
	return c.worker.Run(t)
}

// resolve moves the members of one group. The other side of each contact is resolved by whichever group holds it, from
// the same values, since every group reads the world as it was.
func (c *collision) resolve(g *subsystems.Group, scratch *[]body) error {
	near := g.Neighbourhood(2 * c.largest)
	bodies := (*scratch)[:0]
	for _, p := range near.Points {
		collider, _ := c.collider.Get(g.Tx, p.Handle)
		velocity, moves := c.velocity.Get(g.Tx, p.Handle)
		bodies = append(bodies, body{collider, velocity, moves})
	}
	*scratch = bodies

	for i, member := range g.Members {
		me := &bodies[i]
		if !me.moves {
			continue
		}
		var sum response
		for _, other := range near.Of(i) {
			if it := &bodies[other.Index]; other.Distance < me.Radius+it.Radius {
				sum.add(me, it, away(member, other), other.Distance)
			}
		}
		if n := float64(sum.contacts); n > 0 {
			at, _ := c.position.Get(g.Tx, member.Handle)
			c.position.Set(g.Tx, member.Handle, store.Position{X: at.X + sum.push.X/n, Y: at.Y + sum.push.Y/n, Z: at.Z})
			c.velocity.Set(g.Tx, member.Handle, Velocity{X: me.velocity.X + sum.kick.X/n, Y: me.velocity.Y + sum.kick.Y/n})
		}
	}
	return nil
}

// A response adds up what its contacts do to one body.
type response struct {
	push, kick schema.Vec2 // to its position and to its velocity
	contacts   int
}

func (r *response) add(me, it *body, normal schema.Vec2, distance float64) {
	share := me.shareAgainst(it)
	push := share * (me.Radius + it.Radius - distance)
	closing := (it.velocity.X-me.velocity.X)*normal.X + (it.velocity.Y-me.velocity.Y)*normal.Y
	kick := share * (1 + min(me.Bounce, it.Bounce)) * max(closing, 0)
	r.push.X, r.push.Y = r.push.X+push*normal.X, r.push.Y+push*normal.Y
	r.kick.X, r.kick.Y = r.kick.X+kick*normal.X, r.kick.Y+kick*normal.Y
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

// away returns the direction from a neighbour to a member, of length 1.
func away(member store.Point, other subsystems.Neighbour) schema.Vec2 {
	x, y, length := member.X-other.X, member.Y-other.Y, other.Distance
	if length == 0 {
		// Two on one spot need opposite directions, and a pile needs many, so scramble the difference of the handles.
		d := int64(member.Handle - other.Handle)
		x, y = float64(d*0x61c8864680b583eb), float64(d*0x3c79ac492ba7b653)
		length = math.Sqrt(x*x + y*y)
	}
	return schema.Vec2{X: x / length, Y: y / length}
}
