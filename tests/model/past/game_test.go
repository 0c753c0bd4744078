package past

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var (
	first = flag.Uint64("first", 1, "the first seed to play")
	seeds = flag.Uint64("seeds", 1, "how many seeds to play")
)

func eachSeed(t *testing.T, play func(t *testing.T, seed uint64)) {
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { play(t, seed) })
	}
}

type (
	handle = store.Handle
	gear   uint16

	// Cargo has a field of every type that can be saved.
	Cargo struct {
		Sealed bool
		Count  int64
		Small  int32 `ecs:"index"`
		Weight float64
		Light  float32
		Label  string
		Seal   schema.Bytes
		Gear   gear
		Corner schema.Vec2
		Size   schema.Vec3
		Sender handle
		Kind   schema.TemplateName
		Route  schema.List[schema.Vec2]
		Words  schema.List[string]
		Gears  schema.List[gear]
	}
	Motor struct { // hot
		On    bool
		Gear  gear
		Turns int32
		Heat  float32
	}
	Scratch struct{ Marks int64 } // transient
	Flag    struct{}
	Name    struct {
		Word string `ecs:"unique"`
	}
	Part struct {
		Of handle `ecs:"on_delete=despawn"`
	}
	Pocket struct { // multiple
		Coins int64
		Key   handle `ecs:"on_delete=remove"`
	}
)

func (gear) Values() []string { return []string{"low", "high", "astern"} }

var (
	hot       = []string{"motor", "position"}
	transient = []string{"scratch"}
)

func newSchema(t testing.TB) *schema.Schema {
	s, err := schema.New(schema.Of[Cargo](), schema.Of[Motor](schema.Hot), schema.Of[Scratch](schema.Transient),
		schema.Of[Flag](), schema.Of[Name](), schema.Of[Part](), schema.Of[Pocket](schema.Multiple()))
	must(t, err)
	s, err = s.WithTemplates(boat("boat", 1))
	must(t, err)
	return s
}

func boat(name string, marks int) schema.Template {
	return schema.Template{Name: name, Parts: []schema.Part{
		{Component: "motor", Values: schema.Values{"turns": marks}},
		{Component: "scratch", Values: schema.Values{"marks": 1}},
		{Component: "pocket", Instances: []schema.Values{{"coins": 1}, {"coins": 2}}},
	}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A game writes at random to a world.
type game struct {
	*store.World
	*rand.Rand
	t *testing.T

	cargo    store.Table[Cargo]
	motor    store.Table[Motor]
	position store.Table[store.Position]
	scratch  store.Table[Scratch]
	flag     store.Table[Flag]
	name     store.Table[Name]
	part     store.Table[Part]
	pocket   store.List[Pocket]
}

func openGame(t *testing.T, path string, o store.Options, seed uint64) *game {
	o.Schema = newSchema(t)
	w, err := store.Open(path, o)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return gameOf(t, w, seed)
}

func gameOf(t *testing.T, w *store.World, seed uint64) *game {
	return &game{
		World: w, Rand: rand.New(rand.NewPCG(seed, 1)), t: t,
		cargo: store.MustBind[Cargo](w), motor: store.MustBind[Motor](w), position: store.MustBind[store.Position](w),
		scratch: store.MustBind[Scratch](w), flag: store.MustBind[Flag](w), name: store.MustBind[Name](w),
		part: store.MustBind[Part](w), pocket: store.MustBindList[Pocket](w),
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// populate fills more than a page.
func (g *game) populate() {
	must(g.t, g.Update(func(tx *store.Tx) error {
		tx.SpawnMany(30, "boat")
		tx.SpawnMany(220, "")
		tx.SpawnMany(10, "boat")
		g.act(tx, 150)
		return nil
	}))
}

// commit makes one version: mostly a tick with some commands.
func (g *game) commit() {
	switch n := g.IntN(20); {
	case n == 0:
		must(g.t, g.Compact())
	case n < 5:
		must(g.t, g.Update(func(tx *store.Tx) error {
			g.act(tx, g.IntN(12))
			if g.IntN(4) == 0 {
				tx.SetTemplates(boat(pick(g.Rand, "boat", "raft", "punt"), g.IntN(9)))
			}
			return nil
		}))
	default:
		g.tick()
	}
}

func (g *game) tick() {
	must(g.t, g.Tick(context.Background(), 0.25, func(tx *store.Tx) error {
		for range g.IntN(3) {
			cause := store.Cause{Kind: store.ByCommand, Name: "meddle", Actor: 1}
			must(g.t, tx.TryAs(cause, func(tx *store.Tx) error {
				g.act(tx, g.IntN(4))
				return nil
			}))
		}
		g.subsystems(tx)
		return nil
	}))
}

func (g *game) subsystems(tx *store.Tx) {
	if g.IntN(5) > 0 {
		stride := handle(1 + g.IntN(3))
		for _, h := range slices.Collect(tx.Entities(store.With(g.position))) {
			if p, _ := g.position.Get(tx, h); h%stride == 0 && h < 150 {
				g.position.Set(tx, h, store.Position{X: p.X + 1, Y: p.Y})
			}
		}
	}
	g.act(tx, g.IntN(8))
}

// act makes some writes, and undoes those that break a rule.
func (g *game) act(tx *store.Tx, writes int) {
	for range writes {
		err := tx.Try(func(tx *store.Tx) error {
			g.write(tx)
			return nil
		})
		if _, broken := errors.AsType[*store.RuleError](err); !broken {
			must(g.t, err)
		}
	}
}

// someone is often one of a few, so that refs meet and lists grow. It may be unloaded, or gone.
func (g *game) someone(tx *store.Tx) handle {
	next := int64(tx.Counters().NextHandle)
	return handle(max(1, pick(g.Rand, 1+g.Int64N(12), next-g.Int64N(8), 1+g.Int64N(next))))
}

func (g *game) ref(tx *store.Tx) handle {
	if h := g.someone(tx); tx.Alive(h) {
		return h
	}
	return 0
}

func (g *game) write(tx *store.Tx) {
	h := g.someone(tx)
	if !tx.Loaded(h) {
		switch {
		case tx.Alive(h) && g.IntN(5) == 0:
			tx.Despawn(h)
		case tx.Alive(h):
			tx.Load(h)
		case h < tx.Counters().NextHandle && g.IntN(4) == 0:
			tx.SpawnAt(h, pick(g.Rand, "", "boat"))
		default:
			tx.SpawnFrom(pick(g.Rand, "", "boat"))
		}
		return
	}
	switch g.IntN(16) {
	case 0:
		tx.Despawn(h)
	case 1:
		tx.Unload(h)
	case 2:
		tx.Entity(h).Remove(pick(g.Rand, "cargo", "motor", "position", "scratch", "flag", "name", "part", "pocket"))
	case 3, 4, 5:
		g.cargo.Set(tx, h, g.changedCargo(tx, h))
	case 6:
		g.motor.Set(tx, h, Motor{g.IntN(2) == 0, gear(g.IntN(3)), g.Int32(), g.Float32()})
	case 7:
		g.position.Set(tx, h, store.Position{X: g.float(), Y: g.Float64(), Z: g.float()})
	case 8:
		g.scratch.Set(tx, h, Scratch{g.Int64N(5)})
	case 9:
		g.flag.Set(tx, h, Flag{})
	case 10:
		g.name.Set(tx, h, Name{fmt.Sprint(g.IntN(20))})
	case 11, 12:
		g.part.Set(tx, h, Part{g.ref(tx)})
	case 13:
		tx.Despawn(tx.Spawn()) // This uses up a handle and a slot, and leaves no other trace.
	default:
		pockets := append(g.pocket.Get(tx, h), Pocket{g.Int64N(3), g.ref(tx)}, Pocket{g.Int64N(3), 0})
		from := g.IntN(len(pockets))
		g.pocket.Set(tx, h, slices.Delete(pockets, from, min(from+g.IntN(4), len(pockets))))
	}
}

func (g *game) float() float64 { return pick(g.Rand, 0, math.Copysign(0, -1), 1.5, -0.1, 5e-324, 1e9) }

func (g *game) changedCargo(tx *store.Tx, h handle) Cargo {
	c, _ := g.cargo.Get(tx, h)
	text := func() string { return pick(g.Rand, "", "a", "it's \"x\"\n", "ünï\x00") }
	changes := []func(){
		func() { c.Sealed = !c.Sealed },
		func() { c.Count = pick[int64](g.Rand, 0, -1, math.MinInt64, math.MaxInt64) },
		func() { c.Small = pick[int32](g.Rand, 0, 7, math.MinInt32) },
		func() { c.Weight = pick(g.Rand, g.float(), math.MaxFloat64) },
		func() { c.Light = pick(g.Rand, 0, 0.1, -math.MaxFloat32, g.Float32()) },
		func() { c.Label = text() },
		func() { c.Seal = schema.Bytes(text() + pick(g.Rand, "", "\xff")) },
		func() { c.Gear = gear(g.IntN(3)) },
		func() { c.Corner.Y = g.float() },
		func() { c.Size = schema.Vec3{X: g.float(), Y: g.float(), Z: g.float()} },
		func() { c.Sender = g.ref(tx) },
		func() { c.Kind = pick[schema.TemplateName](g.Rand, "", "boat") },
		func() { c.Route = c.Route.Append(schema.Vec2{X: g.Float64(), Y: 1e300}) },
		func() { c.Words = pick(g.Rand, c.Words.Append(text()), schema.ListOf[string]()) },
		func() { c.Gears = c.Gears.Append(gear(g.IntN(3))) },
	}
	for range 1 + g.IntN(5) {
		pick(g.Rand, changes...)()
	}
	return c
}
