package store_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

func TestASnapshotsHandlesAreThoseOfEntitiesInOrder(t *testing.T) {
	s, err := schema.New()
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	must(t, err)
	defer w.Close()
	position := store.MustBind[store.Position](w)
	r := rand.New(rand.NewPCG(1, 1))
	must(t, w.Update(func(tx *store.Tx) error {
		for range 1000 {
			if h := 1 + store.Handle(r.Int64N(1<<(1+r.IntN(52)))); !tx.Alive(h) {
				tx.SpawnAt(h, "")
				position.Set(tx, h, store.Position{X: float64(r.IntN(40)), Y: float64(r.IntN(40))})
			}
		}
		return nil
	}))
	snapshot := w.Snapshot()
	defer snapshot.Close()

	circle, box := store.WithinRadius(10, 10, 10), store.Within(spatial.Box{MinX: 5, MinY: 5, MaxX: 25, MaxY: 20})
	var got []store.Handle
	for i, c := range []store.Condition{
		{}, circle, box, store.WithinRadius(0, 0, 5), store.Or(), store.Or(circle, box, store.Only(1, 2, 3, 1<<53)),
		store.And(circle, box), store.Or(circle, store.Condition{}), store.Without(position),
	} {
		got, err = snapshot.Handles(got, c)
		must(t, err)
		must(t, snapshot.View(func(tx *store.Tx) error {
			if want := slices.Sorted(tx.Entities(c)); !slices.Equal(got, want) {
				t.Errorf("condition %d gives %v, want %v", i, got, want)
			}
			return nil
		}))
	}
}
