package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
)

func TestASnapshotsHandlesAreThoseOfEntitiesInOrder(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := schema.New()
	check(err)
	w, err := Open(Memory, Options{Schema: s})
	check(err)
	defer w.Close()
	position := MustBind[Position](w)
	r := rand.New(rand.NewPCG(1, 1))
	check(w.Update(func(tx *Tx) error {
		for range 1000 {
			if h := 1 + Handle(r.Int64N(1<<(1+r.IntN(52)))); !tx.Alive(h) {
				tx.SpawnAt(h, "")
				position.Set(tx, h, Position{X: float64(r.IntN(40)), Y: float64(r.IntN(40))})
			}
		}
		return nil
	}))
	snapshot := w.Snapshot()
	defer snapshot.Close()

	circle, box := WithinRadius(10, 10, 10), Within(spatial.Box{MinX: 5, MinY: 5, MaxX: 25, MaxY: 20})
	var got []Handle
	for i, c := range []Condition{
		{}, circle, box, WithinRadius(0, 0, 5), Or(), Or(circle, box, Only(1, 2, 3, 1<<53)),
		And(circle, box), Or(circle, Condition{}), Without(position),
	} {
		got, err = snapshot.Handles(got, c)
		check(err)
		check(snapshot.View(func(tx *Tx) error {
			if want := slices.Sorted(tx.Entities(c)); !slices.Equal(got, want) {
				t.Errorf("condition %d gives %v, want %v", i, got, want)
			}
			return nil
		}))
	}
}
