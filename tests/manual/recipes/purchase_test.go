package recipes_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

type Purse struct {
	Coins int `ecs:"min=0"`
}

type Receipt struct {
	Order string `ecs:"unique"`
	Buyer store.Handle
}

type Purchase struct{ Order string }

func Example_purchase() {
	defer inScratchFolder()()
	w := open("shop.db", store.Options{Schema: declare(schema.Of[Purse](), schema.Of[Receipt]())})
	defer w.Close()
	exec(w, `INSERT INTO entity DEFAULT VALUES; INSERT INTO purse VALUES (1, 70)`)
	purses, receipts := store.MustBind[Purse](w), store.MustBind[Receipt](w)
	loop := subsystems.NewLoop(w, subsystems.Options{})

	buy := subsystems.NewCommand("buy", func(t *subsystems.Tick, buyer store.Handle, p Purchase) (store.Handle, error) {
		if !purses.Edit(t.Tx, buyer, func(purse *Purse) { purse.Coins -= 30 }) {
			return 0, errors.New("the buyer has no purse")
		}
		receipt := t.Spawn()
		receipts.Set(t.Tx, receipt, Receipt{Order: p.Order, Buyer: buyer})
		return receipt, nil
	})
	check(loop.Add(buy.Durable()))

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- loop.Run(ctx) }()
	const player = 1
	for _, order := range []string{"a", "a", "b", "c"} {
		receipt, err := buy.Call(ctx, loop, player, Purchase{Order: order})
		switch {
		case errors.Is(err, store.ErrUnique):
			fmt.Println("paid already")
		case errors.Is(err, store.ErrBounds):
			fmt.Println("too dear")
		case err != nil:
			fmt.Println(err)
		default:
			fmt.Println("receipt", receipt)
		}
	}
	cancel()
	check(<-ended)
	fmt.Println(ask(w, `SELECT coins FROM purse`))
	// Output:
	// receipt 2
	// paid already
	// receipt 3
	// too dear
	// 10
}
