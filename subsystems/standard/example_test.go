package standard_test

import (
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/subsystems/standard"
)

// One ball hits another that is at rest, and hands over its speed.
func Example() {
	s, err := schema.New(standard.Components()...)
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s, Init: func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO entity(x) VALUES (0), (3);
			INSERT INTO collider(handle) VALUES (1), (2);
			INSERT INTO velocity(handle, x) VALUES (1, 5), (2, 0)`)
		return err
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	loop := subsystems.NewLoop(w, subsystems.Options{})
	err = loop.Add(standard.Movement(), standard.Collision(), standard.Attachment(),
		standard.Combat(), standard.Wounds(), standard.Expiry())
	for i := 0; i < 60 && err == nil; i++ {
		err = loop.Step()
	}
	if err != nil {
		log.Fatal(err)
	}

	var speeds []float64
	err = w.View(func(tx *store.Tx) error { return tx.Select(&speeds, `SELECT x FROM velocity ORDER BY handle`) })
	fmt.Println(speeds, err)
	// Output: [0 5] <nil>
}
