package subsystems_test

import (
	"errors"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	Hull struct {
		Plates int64 `ecs:"min=0"`
	}
	Shield struct{ Charge int64 }
	Aim    struct{ Target store.Handle }
	Anchor struct {
		To store.Handle `ecs:"on_delete=restrict"`
	}
	Note   struct{ Text string }
	Larder struct {
		Food float64 `ecs:"min=0,max=1,clamp"`
	}
	Hit struct{ Force int64 }
)

var errBoom = errors.New("boom")

// A fixture is a world whose entities 1 and 2 have a hull of 10 plates, and a loop over it.
type fixture struct {
	*subsystems.Loop
	t        testing.TB
	position store.Table[store.Position]
	hull     store.Table[Hull]
	shield   store.Table[Shield]
	aim      store.Table[Aim]
	anchor   store.Table[Anchor]
	note     store.Table[Note]
}

func newFixture(t testing.TB) *fixture {
	return openFixture(t, store.Memory, store.Options{}, subsystems.Options{})
}

func openFixture(t testing.TB, path string, world store.Options, loop subsystems.Options) *fixture {
	t.Helper()
	var err error
	world.Schema, err = schema.New(
		schema.Of[Hull](), schema.Of[Shield](schema.Hot, schema.Requires("hull")), schema.Of[Aim](), schema.Of[Anchor](),
		schema.Of[Note](schema.Transient), schema.Of[Larder]())
	must(t, err)
	world.Init = func(tx *store.Tx) error {
		for range 2 {
			store.MustBind[Hull](tx.World()).Set(tx, tx.Spawn(), Hull{10})
		}
		return nil
	}
	w, err := store.Open(path, world)
	must(t, err)
	t.Cleanup(func() { w.Close() })
	return &fixture{
		subsystems.NewLoop(w, loop), t, store.MustBind[store.Position](w), store.MustBind[Hull](w), store.MustBind[Shield](w),
		store.MustBind[Aim](w), store.MustBind[Anchor](w), store.MustBind[Note](w),
	}
}

// do adds a subsystem that cannot return an error.
func (f *fixture) do(name string, run func(*subsystems.Tick)) {
	f.t.Helper()
	must(f.t, f.Add(action(name, run)))
}

func action(name string, run func(*subsystems.Tick)) subsystems.Subsystem {
	return subsystems.Func(name, func(t *subsystems.Tick) error { run(t); return nil })
}

// armour is the handler that takes a hit off a hull.
func (f *fixture) armour() subsystems.Subsystem {
	return subsystems.Handler("armour", f.hull, func(t *subsystems.Tick, h store.Handle, hit Hit) error {
		hull, _ := f.hull.Get(t.Tx, h)
		f.hull.Set(t.Tx, h, Hull{hull.Plates - hit.Force})
		return nil
	})
}

func (f *fixture) update(change func(*store.Tx)) {
	f.t.Helper()
	must(f.t, f.World().Update(func(tx *store.Tx) error { change(tx); return nil }))
}

func (f *fixture) view(read func(*store.Tx)) {
	f.t.Helper()
	must(f.t, f.World().View(func(tx *store.Tx) error { read(tx); return nil }))
}

func (f *fixture) plates(h store.Handle) (plates int64) {
	f.view(func(tx *store.Tx) { hull, _ := f.hull.Get(tx, h); plates = hull.Plates })
	return plates
}

func (f *fixture) digest() (digest string) {
	f.view(func(tx *store.Tx) { digest = tx.Digest() })
	return digest
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that an error wraps a sentinel, unless that is nil, and that its message has each of the parts.
func wantError(t testing.TB, err, sentinel error, parts ...string) {
	t.Helper()
	if err == nil || sentinel != nil && !errors.Is(err, sentinel) {
		t.Fatalf("got the error %v, want %v", err, sentinel)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error %q lacks %q", err, part)
		}
	}
}

// answerOf returns the answer that a command must already have.
func answerOf(t testing.TB, answer <-chan error) error {
	t.Helper()
	select {
	case err := <-answer:
		return err
	default:
		t.Fatal("the command has no answer")
		return nil
	}
}

func recovered(fn func()) (cause any) {
	defer func() { cause = recover() }()
	fn()
	return nil
}

func nothing(*subsystems.Tick) error { return nil }
