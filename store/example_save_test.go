package store_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A world that saves in the background is flushed before the game promises a player anything.
func ExampleWorld_Flush() {
	type Purse struct{ Coins int64 }
	s, err := schema.New(schema.Of[Purse]())
	dir, dirErr := os.MkdirTemp("", "shop")
	if err := errors.Join(err, dirErr); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	w, err := store.Open(filepath.Join(dir, "world.db"), store.Options{Schema: s, SaveEvery: time.Second, Fsync: true})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	purse := store.MustBind[Purse](w)

	err = w.Update(func(tx *store.Tx) error {
		purse.Set(tx, tx.Spawn(), Purse{Coins: 500})
		return nil
	})
	if err == nil {
		err = w.Flush() // Only now may the player be told.
	}
	stats := w.Stats()
	fmt.Println(err, stats.SavedVersion == stats.Version)
	// Output: <nil> true
}
