package store_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// patchOf commits a tick, and returns what it changed.
func (y *yard) patchOf(fn func(*store.Tx)) *store.Patch {
	y.t.Helper()
	before := y.Snapshot()
	defer before.Close()
	y.commit(fn)
	after := y.Snapshot()
	defer after.Close()
	return store.Diff(before, after)
}

func editsOf(p *store.Patch) string {
	var lines []string
	for e := range p.Edits() {
		lines = append(lines, fmt.Sprintf("%d %s %s.%d.%s %v %v", e.Handle, e.Kind, e.Component, e.Instance, e.Field, e.Before, e.After))
	}
	return strings.Join(lines, "; ")
}

func applying(p *store.Patch) func(*store.Tx) { return func(tx *store.Tx) { _ = tx.Apply(p) } }

func TestUndoPutsBackWhatOnDeleteDid(t *testing.T) {
	y := newYard(t, 4)
	y.commit(func(tx *store.Tx) {
		y.aim.Set(tx, 2, aim{1})
		y.towed.Set(tx, 3, towed{1})
		y.cannon.Set(tx, 4, []cannon{{1, 1}, {2, 2}})
		y.route.Set(tx, 1, route{Steps: 1, Stops: []string{"quay"}})
	})
	var want string
	y.read(func(tx *store.Tx) { want = entitiesOf(tx) })
	p := y.patchOf(func(tx *store.Tx) { tx.Despawn(1) })
	y.equal(editsOf(p.Only(2, 4)), "2 changed aim.0.at 1 <nil>; 4 changed cannon.0.port 1 2; 4 changed cannon.0.target 1 2; "+
		"4 removed cannon.1.port 2 <nil>; 4 removed cannon.1.target 2 <nil>")
	y.equal(editsOf(p.Only(3).Select("hull.plates")),
		"3 despawned entity.0.status loaded <nil>; 3 despawned entity.0.template barge <nil>; 3 removed hull.0.plates 10 <nil>")
	y.commit(applying(p.Inverse()))
	y.read(func(tx *store.Tx) { y.equal(entitiesOf(tx), want) })
}

func TestAPatchConflictsOnlyWithWhatItChanges(t *testing.T) {
	y := newYard(t, 3)
	undo := y.patchOf(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{5, 10}) }).Inverse()
	y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{4, 20}) })
	y.refuses(store.ErrConflict, "entity 1: hull.plates is 4, and the patch expects 5", applying(undo))
	y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{5, 20}) })
	y.commit(applying(undo))
	y.read(func(tx *store.Tx) { y.equal(valueIn(y.hull.Get(tx, 1)), hull{10, 20}) })

	spawn := y.patchOf(func(tx *store.Tx) { y.cannon.Set(tx, tx.Spawn(), []cannon{{Port: 1}}) })
	y.refuses(store.ErrConflict, "entity 4: it is loaded, and the patch expects it to be absent", applying(spawn))
	y.commit(func(tx *store.Tx) { y.cannon.Append(tx, 4, cannon{Port: 2}) })
	y.refuses(store.ErrConflict, "entity 4: it has 2 instances of cannon, and the patch expects 1", applying(spawn.Inverse()))
	y.commit(func(tx *store.Tx) {
		y.cannon.Set(tx, 4, []cannon{{Port: 1}})
		y.badge.Set(tx, 4, badge{"new"})
	})
	y.refuses(store.ErrConflict, "entity 4: it has badge, which the patch that despawns it does not expect", applying(spawn.Inverse()))
	y.commit(func(tx *store.Tx) {
		_ = tx.Overwrite(spawn.Inverse())
		tx.Despawn(1)
		y.prints("false 5", tx.Alive(4), tx.Counters().NextHandle)
	})
	y.refuses(store.ErrConflict, "entity 1: it is absent", applying(undo))
	y.commit(func(tx *store.Tx) { _ = tx.Overwrite(undo) })
}

func TestALargePatchFindsOneConflict(t *testing.T) {
	y := newYard(t, 600)
	p := y.patchOf(func(tx *store.Tx) { y.sql(tx, "UPDATE position SET y = 1") })
	y.commit(func(tx *store.Tx) { y.sql(tx, "UPDATE position SET y = 2 WHERE handle = 300") })
	y.refuses(store.ErrConflict, "entity 300: position.y is 2.0, and the patch expects 1.0", applying(p.Inverse()))
}

func TestAPatchIsAWriteLikeAnyOther(t *testing.T) {
	y := newYard(t, 3)
	p := y.patchOf(func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"mine"}) })
	y.commit(func(tx *store.Tx) {
		_ = tx.Apply(p.Inverse())
		y.badge.Set(tx, 2, badge{"mine"})
	})
	y.refuses(store.ErrUnique, "badge.word", applying(p))
	y.refuses(store.ErrMisuse, "not yours", func(tx *store.Tx) {
		tx.Guard(func(string) error { return fmt.Errorf("%w: not yours", store.ErrMisuse) })
		_ = tx.Apply(p)
	})
	y.fails(y.View(body(applying(p))), store.ErrReadOnly, "in a View")
	y.refuses(store.ErrMisuse, "no inverse", applying(p.Forward().Inverse().Only(1)))
	y.refuses(store.ErrMisuse, "is nil", applying(nil))
	closed := y.Snapshot()
	closed.Close()
	y.refuses(store.ErrMisuse, "after its Close", applying(store.Diff(nil, closed)))
	y.fails(closed.View(body(func(*store.Tx) {})), store.ErrMisuse, "after its Close")
}

func TestPackCarriesEntitiesToAnotherWorld(t *testing.T) {
	from, to := newYard(t, 5), newYard(t, 0)
	var data []byte
	from.read(func(tx *store.Tx) {
		var err error
		data, err = tx.Pack(store.Only(2, 4)).MarshalBinary()
		from.must(err)
	})
	var p store.Patch
	to.must(p.UnmarshalBinary(data))
	to.commit(applying(&p))
	to.read(func(tx *store.Tx) {
		to.prints("[2 4] barge {4 0 0} 5", matching(tx, store.With(to.hull)), tx.Entity(4).Template(), valueIn(to.position.Get(tx, 4)), tx.Counters().NextHandle)
	})
}

func TestAnotherSchemaIsRefusedByName(t *testing.T) {
	y := newYard(t, 0)
	p := y.patchOf(func(tx *store.Tx) { y.pennant.Set(tx, tx.Spawn(), pennant{blue}) })
	colour := schema.Field{Name: "colour", Type: schema.TypeEnum, Values: []string{"red", "blue"}}
	for words, c := range map[string]schema.Component{
		`there is no component "pennant"`:                  {Name: "banner"},
		"the patch has pennant.colour, which the world":    {Name: "pennant"},
		"pennant is multiple in only one":                  {Name: "pennant", Multiple: true, Fields: []schema.Field{colour}},
		"the world has pennant.size, which the patch":      {Name: "pennant", Fields: []schema.Field{colour, {Name: "size", Type: schema.TypeInt}}},
		"is enum (red, blue) in the patch, and int in the": {Name: "pennant", Fields: []schema.Field{{Name: "colour", Type: schema.TypeInt}}},
		"and enum (blue, red) in the world":                {Name: "pennant", Fields: []schema.Field{{Name: "colour", Type: schema.TypeEnum, Values: []string{"blue", "red"}}}},
	} {
		s, err := schema.New(c)
		y.must(err)
		other, err := store.Open(store.Memory, store.Options{Schema: s})
		y.must(err)
		y.fails(other.Update(body(applying(p))), store.ErrBadPatch, words)
		y.must(other.Close())
	}
}

func TestAFeedSendsOnlyWhatIsListedAndSeen(t *testing.T) {
	y := newYard(t, 4)
	y.commit(func(tx *store.Tx) {
		y.badge.Set(tx, 1, badge{"first secret"})
		y.badge.Set(tx, 2, badge{"second secret"})
		y.aim.Set(tx, 1, aim{4})
	})
	_, err := door.Open(y.World).Project([]string{"hull.plate"}, nil)
	y.fails(err, schema.ErrUnknown, `did you mean "plates"`)
	projection, err := door.Open(y.World).Project([]string{"position", "aim", "hull", "entity.template"}, []string{"badge", "hull.most"})
	y.must(err)
	mirror, err := store.Open(store.Memory, store.Options{Schema: projection.Schema()})
	y.must(err)
	defer mirror.Close()
	door.Open(mirror).StartFollowing()
	y.fails(mirror.Update(body(func(*store.Tx) {})), store.ErrReadOnly, "follows another world")

	feed := projection.NewFeed()
	defer feed.Close()
	decode := door.Open(mirror).NewFeedDecoder()
	var changed bool
	show := func(seen, owned []store.Handle) (data []byte, text string) {
		t.Helper()
		y.must(y.View(func(tx *store.Tx) (err error) {
			data, changed, err = feed.Append(nil, tx, store.Only(seen...), store.Only(owned...))
			return err
		}))
		p, err := decode(data)
		y.must(err)
		y.must(door.Open(mirror).ApplyNext(p))
		y.must(mirror.View(body(func(tx *store.Tx) { text = entitiesOf(tx) })))
		return data, text
	}
	data, text := show([]store.Handle{1, 2, 9}, []store.Handle{1})
	y.equal(text, "\n1 barge aim[map[at:4]] badge[map[word:first secret]] hull[map[most:10 plates:10]] position[map[position:{1 0 0}]]"+
		"\n2 barge hull[map[most:0 plates:10]] position[map[position:{2 0 0}]]")
	y.prints("false false", bytes.Contains(data, []byte("second")), bytes.Contains(data, []byte("drift")))

	y.commit(func(tx *store.Tx) { y.position.Set(tx, 1, store.Position{X: 7}) })
	data, text = show([]store.Handle{1, 3}, nil)
	y.equal(text, "\n1 barge aim[map[at:4]] hull[map[most:0 plates:10]] position[map[position:{7 0 0}]]"+
		"\n3 barge hull[map[most:0 plates:10]] position[map[position:{3 0 0}]]")
	y.prints("false false", bytes.Contains(data, []byte("position")), bytes.Contains(data, []byte("barge")))
	y.fails(door.Open(mirror).Promote(), store.ErrMisuse, "cannot be promoted")

	y.equal(changed, true)
	y.commit(func(tx *store.Tx) { y.sql(tx, "UPDATE position SET y = 1 WHERE handle = 2") })
	show([]store.Handle{1, 3}, nil)
	y.equal(changed, false)

	y.refuses(store.ErrMisuse, "needs a View", func(tx *store.Tx) {
		_, _, err := feed.Append(nil, tx, store.Only(), store.Only())
		tx.Fail(err)
	})
}

func TestAFollowerRefusesAGapAndCanStartOver(t *testing.T) {
	y := newYard(t, 3)
	f, err := store.Open(store.Memory, store.Options{Schema: y.Schema()})
	y.must(err)
	defer f.Close()
	door.Open(f).StartFollowing()
	var events []string
	f.Observe(func(c store.Change[store.Entity]) { events = append(events, fmt.Sprint(c.Handle, " ", c.Kind)) })
	y.must(door.Open(f).ReplaceAll(store.Diff(nil, y.Snapshot())))
	y.commit(func(tx *store.Tx) { tx.Despawn(1) })
	y.fails(door.Open(f).ApplyNext(y.patchOf(func(tx *store.Tx) { tx.Spawn() })), store.ErrConflict, "starts at version 3, and the world is at 2")
	epoch := f.Epoch()
	y.must(door.Open(f).ReplaceAll(store.Diff(nil, y.Snapshot())))
	y.equal(events, []string{"1 spawned", "2 spawned", "3 spawned", "4 spawned", "1 despawned"})
	y.prints("true", f.Epoch() != epoch)
	y.equal(f.Snapshot().Counters(), y.Snapshot().Counters())
	y.must(door.Open(f).Promote())
	y.fails(door.Open(f).ApplyNext(new(store.Patch)), store.ErrMisuse, "after its promotion")
}

func TestAnEntityThatChangesItsSlotRaisesNoEvent(t *testing.T) {
	y := savedYard(t, 3)
	reader, err := store.Open(y.path, store.Options{Schema: y.options.Schema, ReadOnly: true})
	y.must(err)
	defer reader.Close()
	var events []string
	reader.Observe(func(c store.Change[store.Entity]) { events = append(events, fmt.Sprint(c.Handle, " ", c.Kind)) })
	store.MustBind[hull](reader).Observe(func(c store.Change[hull]) {
		events = append(events, fmt.Sprint(c.Handle, " ", c.Kind, c.Before, c.After))
	})
	undo := y.patchOf(func(tx *store.Tx) { tx.DespawnMany([]store.Handle{1, 2}) }).Inverse()
	y.commit(func(tx *store.Tx) { tx.Spawn() })
	y.commit(func(tx *store.Tx) {
		_ = tx.Apply(undo)
		y.hull.Set(tx, 2, hull{3, 10})
	})
	y.must(reader.Refresh())
	y.equal(events, []string{"4 spawned", "2 changed {10 10} {3 10}"})
}

func TestManyObserversAndTheirUpdatesKeepTheirOrder(t *testing.T) {
	const n = 10_000
	y := newYard(t, 1)
	var heard []int
	var stops []func()
	for i := range n {
		stops = append(stops, y.badge.Observe(func(store.Change[badge]) { heard = append(heard, i) }))
	}
	for _, stop := range stops[:n/4] {
		stop()
	}
	y.commit(func(tx *store.Tx) { y.badge.Set(tx, 1, badge{"x"}) })
	y.prints("7500 2500 true", len(heard), heard[0], slices.IsSorted(heard))
	for _, stop := range stops {
		stop()
	}

	var versions []int64
	y.aim.Observe(func(c store.Change[aim]) { versions = append(versions, c.Version) })
	y.Observe(func(c store.Change[store.Entity]) {
		y.must(y.Update(body(func(tx *store.Tx) { y.aim.Set(tx, 1, aim{c.Handle}) })))
	})
	y.commit(func(tx *store.Tx) { tx.SpawnMany(n, "") })
	y.prints("10000 true", len(versions), slices.IsSorted(versions))
}
