package store_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type colour uint16

const (
	red colour = iota
	blue
)

func (colour) Values() []string { return []string{"red", "blue"} }

// The components of a yard.
type (
	hull struct {
		Plates int `ecs:"default=10,min=0,max=Most"`
		Most   int `ecs:"default=10"`
	}
	drift struct{ X, Y float64 } // hot
	route struct {               // transient
		Steps int
		Stops []string
	}
	aim   struct{ At store.Handle }
	towed struct {
		By store.Handle `ecs:"on_delete=despawn"`
	}
	escort struct {
		Of store.Handle `ecs:"on_delete=remove"`
	}
	moored struct {
		To store.Handle `ecs:"on_delete=restrict"`
	}
	badge struct {
		Word string `ecs:"unique"`
	}
	pennant struct {
		Colour colour `ecs:"index"`
	}
	cannon struct { // multiple
		Port   int32
		Target store.Handle `ecs:"on_delete=remove"`
	}
	rigging struct{}                 // requires drift
	tide    struct{ Height float32 } // singleton
)

func yardSchema() (*schema.Schema, error) {
	s, err := schema.New(
		schema.Of[hull](), schema.Of[drift](schema.Hot), schema.Of[route](schema.Transient), schema.Of[aim](),
		schema.Of[towed](), schema.Of[escort](), schema.Of[moored](), schema.Of[badge](), schema.Of[pennant](),
		schema.Of[cannon](schema.Multiple(), schema.UniqueTogether("port", "target")),
		schema.Of[rigging](schema.Requires("drift")), schema.Of[tide](schema.Singleton()))
	if err != nil {
		return nil, err
	}
	return s.WithTemplates(schema.Template{Name: "barge", Parts: []schema.Part{
		{Component: "hull"},
		{Component: "drift", Values: schema.Values{"x": 1, "y": 0}},
		{Component: "route", Values: schema.Values{"steps": 3}},
	}})
}

// A yard is a world for the tests of the Go API, with a component for each storage and each rule.
type yard struct {
	*store.World
	t       *testing.T
	path    string
	options store.Options

	position store.Table[store.Position]
	hull     store.Table[hull]
	drift    store.Table[drift]
	route    store.Table[route]
	aim      store.Table[aim]
	towed    store.Table[towed]
	escort   store.Table[escort]
	moored   store.Table[moored]
	badge    store.Table[badge]
	pennant  store.Table[pennant]
	cannon   store.List[cannon]
	rigging  store.Table[rigging]
	tide     store.Table[tide]
}

// newYard returns a world in memory whose barges have the handles from 1 on, each at x equal to its handle.
func newYard(t *testing.T, barges int) *yard {
	return openYard(t, store.Memory, store.Options{}, barges)
}

// savedYard is newYard in a file.
func savedYard(t *testing.T, barges int) *yard {
	return openYard(t, filepath.Join(t.TempDir(), "yard.db"), store.Options{}, barges)
}

func openYard(t *testing.T, path string, o store.Options, barges int) *yard {
	t.Helper()
	y := &yard{t: t, path: path, options: o}
	var err error
	y.options.Schema, err = yardSchema()
	y.must(err)
	y.open()
	t.Cleanup(func() { y.must(y.Close()) })
	y.commit(func(tx *store.Tx) {
		for range barges {
			h := tx.SpawnFrom("barge")
			y.position.Set(tx, h, store.Position{X: float64(h)})
		}
	})
	return y
}

func (y *yard) open() {
	y.t.Helper()
	w, err := store.Open(y.path, y.options)
	y.must(err)
	y.World, y.position, y.cannon = w, store.MustBind[store.Position](w), store.MustBindList[cannon](w)
	y.hull, y.drift, y.route = store.MustBind[hull](w), store.MustBind[drift](w), store.MustBind[route](w)
	y.aim, y.towed, y.escort = store.MustBind[aim](w), store.MustBind[towed](w), store.MustBind[escort](w)
	y.moored, y.badge, y.pennant = store.MustBind[moored](w), store.MustBind[badge](w), store.MustBind[pennant](w)
	y.rigging, y.tide = store.MustBind[rigging](w), store.MustBind[tide](w)
}

func (y *yard) reopen() {
	y.t.Helper()
	y.must(y.Close())
	y.open()
}

func (y *yard) must(err error) {
	y.t.Helper()
	if err != nil {
		y.t.Fatal(err)
	}
}

// body makes a transaction's function of one that can fail only through its Tx.
func body(fn func(*store.Tx)) func(*store.Tx) error {
	return func(tx *store.Tx) error { fn(tx); return nil }
}

func (y *yard) tick(fn func(*store.Tx)) error { return y.Tick(context.Background(), 1, body(fn)) }

func (y *yard) commit(fn func(*store.Tx)) {
	y.t.Helper()
	y.must(y.tick(fn))
}

func (y *yard) read(fn func(*store.Tx)) {
	y.t.Helper()
	y.must(y.View(body(fn)))
}

// sql leaves its fault to the transaction.
func (*yard) sql(tx *store.Tx, text string, args ...any) { _, _ = tx.Exec(text, args...) }

func (y *yard) equal(got, want any) {
	y.t.Helper()
	if !reflect.DeepEqual(got, want) {
		y.t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// prints compares values as fmt.Sprintln shows them.
func (y *yard) prints(want string, got ...any) {
	y.t.Helper()
	y.equal(strings.TrimSpace(fmt.Sprintln(got...)), want)
}

func (y *yard) fails(err, sentinel error, words string) {
	y.t.Helper()
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), words) {
		y.t.Errorf("got the error %v\nwant one that wraps %q and says %q", err, sentinel, words)
	}
}

// refuses runs a tick that must fail and leave no trace.
func (y *yard) refuses(sentinel error, words string, fn func(*store.Tx)) {
	y.t.Helper()
	before := y.dump()
	y.fails(y.tick(fn), sentinel, words)
	y.equal(y.dump(), before)
}

// dump lists all that the newest version holds.
func (y *yard) dump() (text string) {
	y.read(func(tx *store.Tx) { text = fmt.Sprintln(tx.Counters()) + entitiesOf(tx) })
	return text
}

func entitiesOf(tx *store.Tx) string {
	var text strings.Builder
	for _, h := range matching(tx, store.Condition{}) {
		e := tx.Entity(h)
		fmt.Fprint(&text, "\n", h, " ", e.Template())
		for _, name := range e.Components() {
			fmt.Fprint(&text, " ", name, e.List(name))
		}
	}
	return text.String()
}

func matching(tx *store.Tx, c store.Condition) []store.Handle { return slices.Sorted(tx.Entities(c)) }

func valueIn[T any](value T, _ bool) T { return value }

func panicOf(fn func()) (value any) {
	defer func() { value = recover() }()
	fn()
	return nil
}
