package store_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func ExampleTx_Rebalance() {
	type Walker struct {
		Speed float64
		Path  schema.List[schema.Vec2] `ecs:"default=[(0, 5), (5, 5)]"`
		Drops schema.TemplateName
	}
	type Carried struct {
		By store.Handle `ecs:"on_delete=despawn"`
	}
	walks := func(speed float64) []schema.Part {
		return []schema.Part{{Component: "walker", Values: schema.Values{"speed": speed, "drops": "bag"}}}
	}
	s, err := schema.New(schema.Of[Walker](), schema.Of[Carried]())
	if err != nil {
		log.Fatal(err)
	}
	s, err = s.WithTemplates(
		schema.Template{Name: "bag"},
		schema.Template{Name: "beast", Abstract: true, Parts: walks(1)},
		schema.Template{Name: "laden", Abstract: true, Children: []schema.Child{{Template: "bag", Ref: "carried.by"}}},
		schema.Template{Name: "mule", Parents: []string{"beast", "laden"}},
	)
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	if err != nil {
		log.Fatal(err)
	}
	walkers := store.MustBind[Walker](w)

	err = w.Update(func(tx *store.Tx) error {
		mule := tx.SpawnFrom("mule")
		walker, _ := walkers.Get(tx, mule)
		next := walker.Path.At(0)
		walker.Path = walker.Path.Slice(1, walker.Path.Len())
		walkers.Set(tx, mule, walker)

		old := tx.Schema()
		tx.SetTemplates(schema.Template{Name: "beast", Abstract: true, Parts: walks(2)})
		changed := tx.Rebalance(old)

		walker, _ = walkers.Get(tx, mule)
		fmt.Println(tx.Len(), "entities; heading for", next, "with", changed, "changed:", walker)
		return nil
	})
	if err := errors.Join(err, w.Close()); err != nil {
		log.Fatal(err)
	}
	// Output: 2 entities; heading for {0 5} with 1 changed: {2 [[5.0,5.0]] bag}
}
