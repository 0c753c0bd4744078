package durability

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// The game of the harnesses gives the file all that is hard to save: slots and handles that are used again, hot rows that
// come and go, unique values that change hands, and holders that go with their targets. What a tick does depends on its
// number, on saved components and on the order of the entities, so a wrong slot shows in a later digest.

type (
	velocity struct{ X, Y float64 }
	heat     struct {
		Degrees int32 `ecs:"min=0,max=Limit"`
		Limit   int32
		Glowing bool
	}
	health struct {
		Points int64 `ecs:"min=0,default=10"`
	}
	badge struct {
		Number int64 `ecs:"unique"`
	}
	target struct{ Entity store.Handle }
	leash  struct {
		Holder store.Handle `ecs:"on_delete=despawn"`
	}
	cargo struct {
		Owner store.Handle `ecs:"on_delete=remove"`
		Label string
	}
	marked struct{ Tick int64 }
)

func gameSchema() *schema.Schema {
	s, err := schema.New(
		schema.Of[velocity](schema.Hot, schema.Requires("position")), schema.Of[heat](schema.Hot), schema.Of[health](),
		schema.Of[badge](), schema.Of[target](), schema.Of[leash](), schema.Of[cargo](schema.Multiple()),
		schema.Of[marked](schema.Transient),
	)
	if err == nil {
		s, err = s.WithTemplates(schema.Template{Name: "walker", Parts: []schema.Part{
			{Component: "velocity", Values: schema.Values{"x": 0.25, "y": -0.1}}, {Component: "health"},
		}})
	}
	if err != nil {
		panic(err)
	}
	return s
}

const population = 600 // three pages

type game struct {
	*store.World
	position store.Table[store.Position]
	velocity store.Table[velocity]
	heat     store.Table[heat]
	health   store.Table[health]
	badge    store.Table[badge]
	target   store.Table[target]
	leash    store.Table[leash]
	cargo    store.List[cargo]
	marked   store.Table[marked]
	roams    bool
}

func openGame(path string, o store.Options) (*game, error) {
	o.Schema = gameSchema()
	o.Init = func(tx *store.Tx) error {
		for range population {
			tx.SpawnFrom("walker")
		}
		return nil
	}
	w, err := store.Open(path, o)
	if err != nil {
		return nil, err
	}
	return &game{
		w, store.MustBind[store.Position](w), store.MustBind[velocity](w), store.MustBind[heat](w), store.MustBind[health](w),
		store.MustBind[badge](w), store.MustBind[target](w), store.MustBind[leash](w), store.MustBindList[cargo](w),
		store.MustBind[marked](w), false,
	}, nil
}

func (g *game) tick() int64 { return g.Stats().Tick }

func (g *game) step() error { return g.Tick(context.Background(), 1, g.play) }

func (g *game) steps(n int) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = g.step()
	}
	return err
}

func (g *game) play(tx *store.Tx) error {
	tick := tx.Counters().Tick
	random := rand.New(rand.NewPCG(uint64(tick), 0))
	if g.roams {
		if err := g.roam(tx, random); err != nil {
			return err
		}
	}
	all := slices.AppendSeq(make([]store.Handle, 0, tx.Len()), tx.Entities(store.Condition{}))
	pick := func() store.Handle {
		for {
			if h := all[random.IntN(len(all))]; tx.Alive(h) {
				return h
			}
		}
	}
	// Where all move the journal takes an image, and in between it takes deltas.
	if tick%50 < 5 {
		store.Join2(g.position.Mut(), g.velocity).Each(tx, func(_ store.Handle, p *store.Position, v velocity) {
			p.X, p.Y = p.X+v.X, p.Y+v.Y
		})
	}
	for range random.IntN(12) {
		g.act(tx, random, pick(), pick())
	}
	for tx.Len() < population-20 || tx.Len() < population+20 && random.IntN(2) == 0 {
		tx.SpawnFrom("walker")
	}
	return nil
}

func (g *game) act(tx *store.Tx, random *rand.Rand, a, b store.Handle) {
	switch n := random.Int32N(1000); random.IntN(12) {
	case 0:
		tx.Despawn(a)
	case 1:
		tx.Despawn(a)
		if gone := store.Handle(1 + random.Int64N(int64(tx.Counters().NextHandle-1))); !tx.Alive(gone) {
			tx.SpawnAt(gone, "")
		}
	case 2, 3:
		g.position.Set(tx, a, store.Position{X: random.Float64(), Y: float64(b)})
	case 4, 5:
		g.heat.Set(tx, a, heat{n, n + 1, n%2 == 0})
	case 6:
		g.heat.Remove(tx, a)
		g.cargo.Remove(tx, b)
	case 7:
		g.health.Set(tx, a, health{int64(n)})
		g.marked.Set(tx, a, marked{tx.Counters().Tick})
	case 8:
		g.rotateBadges(tx, a, int(n))
	case 9:
		g.target.Set(tx, a, target{b})
	case 10:
		g.cargo.Append(tx, a, cargo{b, strings.Repeat("'\x00", int(n)%40)})
	case 11:
		g.leash.Set(tx, a, leash{b})
	}
}

// rotateBadges passes the unique numbers of some entities round in a ring.
func (g *game) rotateBadges(tx *store.Tx, newcomer store.Handle, n int) {
	var ring []store.Handle
	var highest int64
	if g.roams {
		tx.Fail(tx.Get(&highest, "SELECT coalesce(max(number), 0) FROM unloaded.badge"))
	}
	for h, b := range g.badge.All(tx) {
		highest = max(highest, b.Number)
		if len(ring) <= n%5 {
			ring = append(ring, h)
		}
	}
	g.badge.Set(tx, newcomer, badge{highest + 1})
	for _, h := range ring {
		mine, _ := g.badge.Get(tx, newcomer)
		theirs, _ := g.badge.Get(tx, h)
		g.badge.Set(tx, h, mine)
		g.badge.Set(tx, newcomer, theirs)
	}
}

// A moment is all that must come back of a world.
type moment struct {
	Tick       int64
	NextHandle store.Handle
	Loaded     int
	Digest     string
}

func momentOf(w *store.World) (m moment, err error) {
	err = w.View(func(tx *store.Tx) error {
		m = moment{tx.Counters().Tick, tx.Counters().NextHandle, tx.Len(), tx.Digest()}
		return nil
	})
	return m, err
}

// An oracle knows the undisturbed game.
type oracle struct{ roams bool }

func (o *oracle) at(tick int64) (moment, error) {
	if o.roams {
		return undisturbedRoaming.at(tick)
	}
	return undisturbedGame.at(tick)
}

// All tests share these, since the digest of each tick costs more than playing it.
var (
	undisturbedGame    = recording{open: openGame}
	undisturbedRoaming = recording{open: openRoaming}
)

// A recording is a game that is played in memory, as far as anybody has asked.
type recording struct {
	open func(string, store.Options) (*game, error)

	mu      sync.Mutex
	game    *game
	moments []moment
}

func (r *recording) at(tick int64) (_ moment, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for int64(len(r.moments)) <= tick {
		if r.game == nil {
			r.game, err = r.open(store.Memory, store.Options{})
		} else {
			err = r.game.step()
		}
		if err != nil {
			return moment{}, err
		}
		m, err := momentOf(r.game.World)
		if err != nil {
			return moment{}, err
		}
		r.moments = append(r.moments, m)
	}
	return r.moments[tick], nil
}

// verify returns the tick of a world, and an error unless it is exactly what the undisturbed game was then.
func (o *oracle) verify(w *store.World) (int64, error) {
	got, err := momentOf(w)
	if err != nil {
		return 0, err
	}
	want, err := o.at(got.Tick)
	if err == nil && got != want {
		err = fmt.Errorf("the world is %+v, and the undisturbed one was %+v", got, want)
	}
	return got.Tick, err
}

// verifyFile is verify for the file at path.
func (o *oracle) verifyFile(path string, options store.Options) (int64, error) {
	w, err := store.Open(path, options)
	if err != nil {
		return 0, err
	}
	tick, err := o.verify(w)
	return tick, errors.Join(err, w.Close())
}

// expect fails the test unless the file is sound, and holds a whole tick from first to last. It changes nothing.
func (o *oracle) expect(t *testing.T, path string, first, last int64) int64 {
	t.Helper()
	tick, err := o.verifyFile(path, store.Options{ReadOnly: true})
	must(t, errors.Join(append(store.Check(path), err)...))
	if tick < first || tick > last {
		t.Fatalf("%s is at tick %d, not from %d to %d", path, tick, first, last)
	}
	return tick
}
