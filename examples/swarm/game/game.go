// Package game is the swarm's world and its rules, which the benchmarks run too.
package game

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/subsystems/standard"
)

// A Pen is the square around the origin that the swarm lives in.
type Pen struct{ HalfSide float64 }

type swarm struct {
	pen      store.Table[Pen]
	position store.Table[store.Position]
	velocity store.Table[standard.Velocity]
	health   store.Table[standard.Health]
	weapon   store.Table[standard.Weapon]
	attached store.Table[standard.Attached]
}

func bind(w *store.World) *swarm {
	return &swarm{
		store.MustBind[Pen](w), store.MustBind[store.Position](w), store.MustBind[standard.Velocity](w),
		store.MustBind[standard.Health](w), store.MustBind[standard.Weapon](w), store.MustBind[standard.Attached](w),
	}
}

func declare() (*schema.Schema, error) {
	s, err := schema.New(append(standard.Components(), schema.Of[Pen](schema.Singleton()))...)
	if err != nil {
		return nil, err
	}
	return s.WithTemplates(
		schema.Template{Name: "mote", Parts: []schema.Part{{Component: "velocity"}, {Component: "collider"}, {Component: "health"}}},
		schema.Template{Name: "hunter", Parent: "mote", Parts: []schema.Part{
			{Component: "health", Drop: true},
			{Component: "weapon", Values: schema.Values{"range": 3, "damage": 50, "cooldown": 0.1}},
		}},
		schema.Template{Name: "ember", Parts: []schema.Part{{Component: "lifetime", Values: schema.Values{"seconds": 0.2}}}},
	)
}

// Open resumes the swarm in the file at db, or makes one of so many entities. The caller closes the loop's world.
func Open(db string, entities, goroutines int) (*subsystems.Loop, error) {
	declared, err := declare()
	if err != nil {
		return nil, err
	}
	w, err := store.Open(db, store.Options{
		Schema: declared, Goroutines: goroutines, SaveEvery: time.Second,
		Init: func(tx *store.Tx) error { bind(tx.World()).populate(tx, entities); return nil },
	})
	if err != nil {
		return nil, err
	}
	s := bind(w)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	// Nothing moves between aim and collision, so they share one update of the quad tree.
	err = loop.Add(
		standard.Movement(), subsystems.Func("walls", s.walls), subsystems.Func("aim", s.aim), standard.Collision(),
		standard.Combat(), standard.Wounds().Owns(s.health), subsystems.Func("rebirth", s.rebirth),
		standard.Attachment(), standard.Expiry(),
	)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return loop, nil
}

// populate covers a fifth of the pen.
func (s *swarm) populate(tx *store.Tx, entities int) {
	s.pen.Set(tx, tx.Spawn(), Pen{HalfSide: math.Sqrt(float64(entities))})
	r := rand.New(rand.NewPCG(1, 2))
	for i := range entities {
		if i%100 == 0 {
			s.hatch(tx, "hunter", r)
		} else {
			s.hatch(tx, "mote", r)
		}
	}
}

func (s *swarm) hatch(tx *store.Tx, template string, r *rand.Rand) {
	within := func(limit float64) float64 { return (float64(2*float64(r.Float64())) - 1) * limit }
	h := tx.SpawnFrom(template)
	edge := s.edge(tx)
	s.position.Set(tx, h, store.Position{X: within(edge), Y: within(edge)})
	s.velocity.Set(tx, h, standard.Velocity{X: within(5), Y: within(5)})
}

func (s *swarm) edge(tx *store.Tx) float64 {
	for _, pen := range s.pen.All(tx) {
		return pen.HalfSide
	}
	return 0
}

// walls turns back whatever is leaving the pen.
func (s *swarm) walls(t *subsystems.Tick) error {
	edge := s.edge(t.Tx)
	store.Join2(s.velocity.Mut(), s.position).EachParallel(t.Tx, func(_ *store.Tx, _ store.Handle, v *standard.Velocity, p store.Position) {
		if math.Abs(p.X) > edge && p.X*v.X > 0 {
			v.X = -v.X
		}
		if math.Abs(p.Y) > edge && p.Y*v.Y > 0 {
			v.Y = -v.Y
		}
	})
	return nil
}

// aim points each weapon that is ready at the nearest thing with health.
func (s *swarm) aim(t *subsystems.Tick) error {
	prey := t.Space(store.With(s.health))
	store.Join2(s.weapon.Mut(), s.position).Each(t.Tx, func(_ store.Handle, w *standard.Weapon, p store.Position) {
		if t.Number < w.ReadyAt {
			return
		}
		for nearest := range prey.Nearest(p.X, p.Y) {
			w.Target = nearest.Handle
			break
		}
	})
	return nil
}

// rebirth hatches a mote for each one killed, and pins an ember on its killer.
func (s *swarm) rebirth(t *subsystems.Tick) error {
	for killed := range subsystems.Events[standard.Killed](t.Tx) {
		s.hatch(t.Tx, "mote", t.Rand())
		s.attached.Set(t.Tx, t.SpawnFrom("ember"), standard.Attached{Parent: killed.By, Offset: schema.Vec3{Z: 1}})
	}
	return nil
}
