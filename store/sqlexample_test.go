package store_test

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/ecsql/ecsql/store"
)

func ExampleTx_Exec() {
	w, _, _, _ := pond()
	defer w.Close()
	var wounded []struct {
		Handle store.Handle
		Points int
	}
	check(w.Update(func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE health SET points = points - :damage WHERE handle IN (SELECT handle FROM near(?, ?, 8))`,
			15, 0, sql.Named("damage", 3))
		if err != nil {
			return err
		}
		return tx.Select(&wounded, `SELECT handle, points FROM health WHERE points < 10 ORDER BY handle`)
	}))
	fmt.Println(wounded)
	// Output: [{2 7} {3 7}]
}

func ExampleWorld_Prepare() {
	w, _, _, _ := pond()
	defer w.Close()
	_, err := w.Prepare("heal.sql", `UPDATE health SET point = 10`)
	fmt.Println(err)

	drag, err := w.Prepare("drag.sql", `UPDATE velocity SET x = x * (1 - :dt)`)
	check(err)
	var fastest float64
	check(w.Tick(context.Background(), 0.25, func(tx *store.Tx) error {
		if err := tx.Run(drag); err != nil {
			return err
		}
		return tx.Get(&fastest, `SELECT max(x) FROM velocity`)
	}))
	fmt.Println(fastest)
	// Output:
	// heal.sql:1:19: no such column: point; did you mean "points"?
	// 0.75
}
