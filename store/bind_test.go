package store_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type reversedColour uint16

func (reversedColour) Values() []string { return []string{"blue", "red"} }

type hullByAnotherName hull

func (hullByAnotherName) ComponentName() string { return "hull" }

func bindFails[T any](y *yard, words string) {
	y.t.Helper()
	_, err := store.Bind[T](y.World)
	y.fails(err, store.ErrLayout, words)
}

func TestBindSaysHowAStructDiffers(t *testing.T) {
	y := newYard(t, 0)
	bindFails[*hull](y, "a component is a struct")
	bindFails[cannon](y, "use BindList")
	_, err := store.BindList[hull](y.World)
	y.fails(err, store.ErrLayout, "use Bind")
	{
		type Hull struct{ Most, Plates int }
		bindFails[Hull](y, "cannot bind store_test.Hull to hull: it has Most where the declaration has plates")
		y.fails(panicOf(func() { store.MustBind[Hull](y.World) }).(error), store.ErrLayout, "")
	}
	{
		type Hull struct{ Plates int }
		bindFails[Hull](y, "the struct ends where the declaration goes on with most (int)")
	}
	{
		type Hull struct{ Plates, Most, Paint int }
		bindFails[Hull](y, "its field Paint is not declared")
	}
	{
		type Hull struct{ Plates, Most store.Handle }
		bindFails[Hull](y, "its field Plates is of type schema.Handle, but plates is declared as int")
	}
	type (
		Drift   struct{ X, Y float32 }
		Aim     struct{ At int64 }
		Badge   struct{ Word []byte }
		Pennant struct{ Colour reversedColour }
		Route   struct {
			Steps int
			Stops []int
		}
		Hul struct{}
	)
	bindFails[Drift](y, "which in Go is float64")
	bindFails[Aim](y, "which in Go is schema.Handle")
	bindFails[Badge](y, "which in Go is string")
	bindFails[Pennant](y, `whose method Values returns ["red" "blue"]`)
	bindFails[Route](y, "which in Go is []string")
	_, err = store.Bind[Hul](y.World)
	y.fails(err, schema.ErrUnknown, `did you mean "hull"?`)
}

func TestBindRefusesOtherPadding(t *testing.T) {
	type Gauge struct {
		Level float64
		Full  bool
		Leaks bool
	}
	s, err := schema.New(schema.Of[Gauge]())
	if err != nil {
		t.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	type gauge struct {
		Dial struct {
			Level float64
			Full  bool
		}
		Leaks bool
	}
	if _, err := store.Bind[gauge](w); !errors.Is(err, store.ErrLayout) || !strings.Contains(err.Error(), "Leaks is padded otherwise") {
		t.Errorf("got %v", err)
	}
}

func TestBindTakesAnyStructOfTheSameLayout(t *testing.T) {
	y := newYard(t, 2)
	type (
		Position struct{ Position schema.Vec3 }
		Badge    struct {
			Text string `ecs:"name=word"`
		}
	)
	y.commit(func(tx *store.Tx) {
		store.MustBind[Position](y.World).Set(tx, 1, Position{schema.Vec3{X: 1, Y: 2, Z: 3}})
		store.MustBind[Badge](y.World).Set(tx, 1, Badge{"Tern"})
		store.MustBind[hullByAnotherName](y.World).Set(tx, 1, hullByAnotherName{4, 5})
		y.prints("{1 2 3} {Tern} {4 5}", valueIn(y.position.Get(tx, 1)), valueIn(y.badge.Get(tx, 1)), valueIn(y.hull.Get(tx, 1)))
		untyped, err := y.Component("BADGE")
		y.must(err)
		y.prints("badge [1]", untyped.Name(), matching(tx, store.With(untyped)))
	})
}
