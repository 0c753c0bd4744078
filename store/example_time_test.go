package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type Owner struct {
	Who store.Handle `ecs:"on_delete=despawn"`
}

// openArmoury returns a world in which entity 1 owns entity 2.
func openArmoury(o store.Options) *store.World {
	var err error
	if o.Schema, err = schema.New(schema.Of[Owner]()); err != nil {
		log.Fatal(err)
	}
	o.Init = func(tx *store.Tx) error {
		knight := tx.Spawn()
		store.MustBind[Owner](tx.World()).Set(tx, tx.Spawn(), Owner{knight})
		return nil
	}
	w, err := store.Open(store.Memory, o)
	if err != nil {
		log.Fatal(err)
	}
	return w
}

func ExampleDiff() {
	w := openArmoury(store.Options{})
	defer w.Close()

	before := w.Snapshot()
	defer before.Close()
	err := w.Update(func(tx *store.Tx) error {
		tx.Despawn(1) // The knight's sword goes with it.
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	after := w.Snapshot()
	defer after.Close()

	undo := store.Diff(before, after).Inverse()
	for edit := range undo.Edits() {
		fmt.Println(edit.Handle, edit.Kind, edit.Component, edit.Field, edit.After)
	}
	err = w.Update(func(tx *store.Tx) error { return tx.Apply(undo) })
	fmt.Println(err)
	// Output:
	// 1 spawned entity status loaded
	// 2 spawned entity status loaded
	// 2 added owner who 1
	// <nil>
}

func ExampleWorld_Rewind() {
	w := openArmoury(store.Options{KeepTicks: 60})
	defer w.Close()
	spawn := func(tx *store.Tx) error {
		fmt.Println("tick", tx.Counters().Tick, "spawns", tx.Spawn())
		return nil
	}
	for range 2 {
		if err := w.Tick(context.Background(), 1, spawn); err != nil {
			log.Fatal(err)
		}
	}

	past, err := w.At(store.AtTick(1))
	if err != nil {
		log.Fatal(err)
	}
	defer past.Close()
	if err := w.Rewind(past); err != nil {
		log.Fatal(err)
	}
	if err := w.Tick(context.Background(), 1, spawn); err != nil {
		log.Fatal(err)
	}
	// Output:
	// tick 1 spawns 3
	// tick 2 spawns 4
	// tick 2 spawns 4
}
