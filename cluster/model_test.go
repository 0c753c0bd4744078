package cluster

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A tieKind is a component of the model. Its ref "to" has the action, and its ref "also" is cleared.
type tieKind struct {
	Action   schema.OnDelete
	Multiple bool
}

var tieKinds = []tieKind{
	{schema.Clear, false}, {schema.Clear, true}, {schema.Remove, false}, {schema.Remove, true},
	{schema.Despawn, false}, {schema.Despawn, true}, {schema.Restrict, false}, {schema.Restrict, true},
}

func (k tieKind) name() string { return fmt.Sprintf("%s_%t", k.Action, k.Multiple) }

func (k tieKind) component() schema.Component {
	return schema.Component{Name: k.name(), Multiple: k.Multiple, Fields: []schema.Field{
		{Name: "to", Type: schema.TypeRef, OnDelete: k.Action},
		{Name: "also", Type: schema.TypeRef},
		{Name: "mark", Type: schema.TypeInt},
	}}
}

type tie struct {
	Kind     tieKind
	To, Also store.Handle
	Mark     int64
}

type being struct {
	Loaded   bool
	Template string
	Position schema.Values
	Ties     []tie
}

// A crowd is the naive model of a world, or of a parcel.
type crowd map[store.Handle]being

func crowdOf(tx *store.Tx) crowd {
	c := crowd{}
	for h := range tx.Entities(store.And()) {
		c[h] = beingOf(tx.Entity(h), true)
	}
	for e := range tx.UnloadedEntities() {
		c[e.Handle()] = beingOf(e, false)
	}
	return c
}

func beingOf(e store.Entity, loaded bool) being {
	b := being{Loaded: loaded, Template: e.Template()}
	b.Position, _ = e.Get("position")
	for _, k := range tieKinds {
		for _, row := range e.List(k.name()) {
			b.Ties = append(b.Ties, tie{k, row["to"].(store.Handle), row["also"].(store.Handle), row["mark"].(int64)})
		}
	}
	return b
}

func (c crowd) has(h store.Handle) bool {
	_, found := c[h]
	return found
}

func (c crowd) lacks(h store.Handle) bool { return h != 0 && !c.has(h) }

// dangles reports whether a being has a ref with an action to one that the crowd lacks.
func (c crowd) dangles(b being, action schema.OnDelete) bool {
	return slices.ContainsFunc(b.Ties, func(t tie) bool { return t.Kind.Action == action && c.lacks(t.To) })
}

// cascade despawns until no being needs one that is not there.
func (c crowd) cascade() {
	for before := -1; before != len(c); {
		before = len(c)
		maps.DeleteFunc(c, func(_ store.Handle, b being) bool { return c.dangles(b, schema.Despawn) })
	}
}

// release gives the other refs that lead out their on_delete, and reports whether none restricts that.
func (c crowd) release() bool {
	for h, b := range c {
		if c.dangles(b, schema.Restrict) {
			return false
		}
		var kept []tie
		for _, t := range b.Ties {
			if c.lacks(t.To) && t.Kind.Action == schema.Remove {
				continue
			}
			if c.lacks(t.To) {
				t.To = 0
			}
			if c.lacks(t.Also) {
				t.Also = 0
			}
			kept = append(kept, t)
		}
		b.Ties = kept
		c[h] = b
	}
	return true
}

// send is Send as two despawns: each side of the border loses the other.
func (c crowd) send(named []store.Handle) (staying, leaving crowd, ok bool) {
	staying, leaving = maps.Clone(c), maps.Clone(c)
	maps.DeleteFunc(staying, func(h store.Handle, _ being) bool { return slices.Contains(named, h) })
	staying.cascade()
	maps.DeleteFunc(leaving, func(h store.Handle, _ being) bool { return staying.has(h) })
	leaving.cascade()
	return staying, leaving, !slices.ContainsFunc(named, leaving.lacks) && staying.release() && leaving.release()
}

// A shore is a zone without NATS, and what the model expects of it.
type shore struct {
	name, path string
	options    store.Options
	world      *store.World
	crowd      crowd
	outbox     []crowd
}

// A ferry plays random transactions on two shores, and carries their parcels.
type ferry struct {
	*testing.T
	*rand.Rand
	seen map[string]int
}

var errUndone = errors.New("undone on purpose")

func TestSendAgreesWithANaiveModel(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { ferry{t, rand.New(rand.NewPCG(seed, 1)), seen}.play() })
	}
	t.Log(seen)
	for _, event := range []string{"fault", "undone", "dependants", "orphans", "unloaded", "arrived", "returned"} {
		if seen[event] == 0 {
			t.Errorf("no Send had the case %q", event)
		}
	}
}

func (f ferry) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f ferry) oneIn(n int) bool { return f.IntN(n) == 0 }

func (f ferry) note(event string, happened bool) {
	if happened {
		f.seen[event]++
	}
}

func (f ferry) play() {
	from, to := f.found("north", 1), f.found("south", 1<<(26+f.IntN(16)))
	for range 100 {
		f.must(from.world.Update(func(tx *store.Tx) error {
			for range 1 + f.IntN(3) {
				f.attempt(tx, from, to.name)
			}
			return nil
		}))
		for len(from.outbox) > 0 && f.oneIn(2) {
			f.carry(from, to)
		}
		if f.oneIn(25) {
			f.must(from.world.Close())
			f.open(from)
		}
		f.must(from.world.View(func(tx *store.Tx) error { return from.check(tx) }))
		from, to = to, from
	}
}

func (f ferry) found(name string, first store.Handle) *shore {
	var components []schema.Component
	for _, k := range tieKinds {
		components = append(components, k.component())
	}
	declared, err := schema.New(components...)
	f.must(err)
	declared, err = declared.WithTemplates(schema.Template{Name: "walker", Parts: []schema.Part{{Component: "position"}}})
	f.must(err)
	s := &shore{name: name, path: filepath.Join(f.TempDir(), name+".db"), crowd: crowd{}}
	s.options = store.Options{Schema: declared, SaveEvery: time.Duration(f.IntN(2)) * time.Hour}
	s.options.Init = func(tx *store.Tx) error {
		ledger{tx}.set(zoneKey, name)
		door.Open(tx).SetHandles(first, first+1<<20)
		return nil
	}
	f.open(s)
	f.Cleanup(func() { f.must(s.world.Close()) })
	return s
}

func (f ferry) open(s *shore) {
	w, err := store.Open(s.path, s.options)
	f.must(err)
	s.world = w
}

func (s *shore) check(tx *store.Tx) error {
	if diff := cmp.Diff(s.crowd, crowdOf(tx)); diff != "" {
		return fmt.Errorf("%s differs (-model +world):\n%s", s.name, diff)
	}
	if n := len(Outbox(tx)); n != len(s.outbox) {
		return fmt.Errorf("%s has %d parcels, and the model %d", s.name, n, len(s.outbox))
	}
	return tx.Err()
}

// attempt writes and then sends, in a Try that may fail.
func (f ferry) attempt(tx *store.Tx, s *shore, to string) {
	var (
		before, staying, leaving crowd
		named                    []store.Handle
		possible                 bool
	)
	undone := f.oneIn(6)
	err := tx.Try(func(tx *store.Tx) error {
		alive := f.stir(tx, slices.Sorted(maps.Keys(s.crowd)))
		before = crowdOf(tx)
		f.must(tx.Err())
		for range 1 + f.IntN(3) {
			named = append(named, alive[f.IntN(len(alive))]+store.Handle(f.IntN(30)/29))
		}
		staying, leaving, possible = before.send(named)
		Send(tx, to, named...)
		if undone {
			return errUndone
		}
		return nil
	})
	if !undone && possible != (err == nil) {
		f.Fatalf("sending %v of %v gave %v, and the model says that it is possible: %t", named, before, err, possible)
	}
	f.note("fault", !possible)
	f.note("undone", possible && undone)
	if err == nil {
		f.note("dependants", len(leaving) > len(named))
		f.note("orphans", len(staying)+len(leaving) < len(before))
		f.note("unloaded", !leaving[named[0]].Loaded)
		s.crowd = staying
		s.outbox = append(s.outbox, leaving)
	}
	f.must(s.check(tx))
}

// stir spawns, ties, unloads and loads, and returns who is alive then.
func (f ferry) stir(tx *store.Tx, alive []store.Handle) []store.Handle {
	for len(alive) < 10 {
		alive = append(alive, tx.SpawnFrom([]string{"", "walker"}[f.IntN(2)]))
	}
	someone := func() store.Handle { return alive[f.IntN(len(alive))] }
	for range f.IntN(8) {
		h, k := someone(), tieKinds[f.IntN(len(tieKinds))]
		switch {
		case !tx.Loaded(h):
			tx.Load(h)
		case f.oneIn(4):
			tx.Unload(h)
		case k.Action == schema.Restrict && !f.oneIn(4):
			tx.Entity(h).Remove(k.name())
			tx.Entity(h).Set("position", schema.Values{"position": schema.Vec3{X: f.Float64()}})
		default:
			rows := make([]schema.Values, 1)
			if k.Multiple {
				rows = make([]schema.Values, f.IntN(4))
			}
			for i := range rows {
				rows[i] = schema.Values{"to": someone(), "also": someone(), "mark": f.Int64N(100)}
			}
			tx.Entity(h).SetList(k.name(), rows)
		}
	}
	return alive
}

// carry delivers the oldest parcel, or brings it back if the other shore refuses it.
func (f ferry) carry(from, to *shore) {
	var p parcel
	f.must(from.world.Update(func(tx *store.Tx) error {
		for key := range (ledger{tx}).entries(outboxPrefix) {
			p = readEntry[parcel](ledger{tx}, key)
			break
		}
		ledger{tx}.set(p.key(outboxPrefix), "")
		return nil
	}))
	leaving := from.outbox[0]
	from.outbox = from.outbox[1:]
	if f.oneIn(4) {
		f.land(to, p, nil, errUndone)
		f.land(from, p, leaving, nil)
		f.note("returned", true)
		return
	}
	f.land(to, p, leaving, nil)
	f.note("arrived", true)
}

func (f ferry) land(s *shore, p parcel, arriving crowd, verdict error) {
	maps.Copy(s.crowd, arriving)
	f.must(s.world.Update(func(tx *store.Tx) error {
		next := tx.Counters().NextHandle
		err := unpack(tx, p, "arrival", Crossing{}, func(*store.Tx, Crossing) error { return verdict })
		if !errors.Is(err, verdict) || tx.Counters().NextHandle != next {
			f.Fatalf("unpacking gave %v, and took the next handle from %d to %d", err, next, tx.Counters().NextHandle)
		}
		return s.check(tx)
	}))
}
