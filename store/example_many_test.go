package store_test

import (
	"fmt"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type Score struct {
	Points int64 `ecs:"index"`
}

func ExampleTable_Descending() {
	s, err := schema.New(schema.Of[Score]())
	check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	check(err)
	defer w.Close()
	scores := store.MustBind[Score](w)
	check(w.Update(func(tx *store.Tx) error {
		players := tx.SpawnMany(4, "")
		scores.SetMany(tx, players, []Score{{30}, {70}, {10}, {70}})
		scores.Edit(tx, players[0], func(s *Score) { s.Points += 5 })

		for h, score := range scores.Descending(tx, "points", store.Between(scores, "points", 20, nil)) {
			fmt.Println(h, score.Points)
		}
		return nil
	}))
	// Output:
	// 2 70
	// 4 70
	// 1 35
}

func ExampleTable_Optional() {
	s, err := schema.New(schema.Of[Score]())
	check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	check(err)
	defer w.Close()
	position, scores := store.MustBind[store.Position](w), store.MustBind[Score](w)
	check(w.Update(func(tx *store.Tx) error {
		position.SetMany(tx, tx.SpawnMany(2, ""), make([]store.Position, 2))
		scores.Set(tx, 2, Score{9})

		store.Join2(position, scores.Optional()).Each(tx, func(h store.Handle, _ store.Position, s store.Maybe[Score]) {
			score, has := s.Get()
			fmt.Println(h, score.Points, has)
		})
		return nil
	}))
	// Output:
	// 1 0 false
	// 2 9 true
}

func ExampleTx_Unload() {
	type Account struct {
		Name string `ecs:"unique"`
	}
	type Carried struct {
		By store.Handle `ecs:"on_delete=despawn"`
	}
	s, err := schema.New(schema.Of[Account](), schema.Of[Carried]())
	check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	check(err)
	defer w.Close()
	accounts, carried := store.MustBind[Account](w), store.MustBind[Carried](w)

	check(w.Update(func(tx *store.Tx) error {
		player, sword := tx.Spawn(), tx.Spawn()
		accounts.Set(tx, player, Account{Name: "ada"})
		carried.Set(tx, sword, Carried{By: player})
		tx.Unload(player) // and the sword with it
		fmt.Println(tx.Len(), tx.Alive(sword), tx.Loaded(sword))
		return nil
	}))
	check(w.Update(func(tx *store.Tx) error {
		var player store.Handle
		if err := tx.Get(&player, `SELECT handle FROM unloaded.account WHERE name = ?`, "ada"); err != nil {
			return err
		}
		tx.Load(player)
		fmt.Println(tx.Len())
		return nil
	}))
	// Output:
	// 0 true false
	// 2
}
