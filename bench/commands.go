package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func commandRows() []row {
	beside := func(movers int, accounts schema.Storage) func(*trial) (result, error) {
		return func(t *trial) (result, error) {
			t.healthStorage = accounts
			return compareTransfers(t, t.size(movers))
		}
	}
	return []row{
		{"durable transfer, 10,000 moving / a transaction each", faster(20), beside(10_000, schema.Persistent)},
		{"durable transfer, 100,000 moving / a transaction each", faster(20), beside(100_000, schema.Persistent)},
		{"durable transfer, hot accounts, 10,000 moving / a transaction each", faster(20), beside(10_000, schema.Hot)},
		{"durable transfer, hot accounts, 100,000 moving / a transaction each", faster(20), beside(100_000, schema.Hot)},
	}
}

// A transfer moves a point from the health of its caller, which serves as an account, to another's.
type transfer struct{ To store.Handle }

const startingBalance = 1_000_000

// compareTransfers gives the time of a transfer between 100,000 accounts as the inverse of what 1,000 callers get done.
// Both sides wait for the disk. Ours also moves some of the accounts at 60 Hz, and each of its saves holds those too.
func compareTransfers(t *trial, movers int) (result, error) {
	accounts := t.size(100_000)
	g, err := t.newGame(accounts, store.Options{SaveEvery: saveEvery, Fsync: true}, func(g *game, tx *store.Tx, h store.Handle, i int) {
		g.health.Set(tx, h, Health{startingBalance, startingBalance})
		if i >= movers {
			g.velocity.Remove(tx, h)
		}
	})
	if err != nil {
		return result{}, err
	}
	plain, err := t.newTables(g)
	if err != nil {
		return result{}, err
	}
	if _, err := plain.Exec("PRAGMA synchronous = FULL"); err != nil {
		return result{}, err
	}
	pay := subsystems.NewCommand("pay", func(t *subsystems.Tick, by store.Handle, order transfer) (int64, error) {
		g.credit(t.Tx, order.To, 1)
		return g.credit(t.Tx, by, -1), nil
	})
	loop := subsystems.NewLoop(g.World, subsystems.Options{Rate: 60, CommandsBetweenTicks: true})
	movement := subsystems.Func("movement", func(t *subsystems.Tick) error { g.moveInRuns(t.Tx); return nil })
	if err := loop.Add(pay.Durable(), movement); err != nil {
		return result{}, err
	}

	crowd := crowd{callers: t.size(1_000), accounts: accounts, turn: 2 * time.Second}
	rounds := 5
	if t.quick {
		rounds = 1
		crowd.turn = 0
	}
	var ours, theirs []float64
	var ticking time.Duration
	for range rounds {
		start := time.Now()
		seconds, err := whileRunning(loop, func() (float64, error) {
			return crowd.time(func(from, to store.Handle) error {
				_, err := pay.Call(context.Background(), loop, from, transfer{to})
				return err
			})
		})
		if err != nil {
			return result{}, err
		}
		ticking += time.Since(start)
		ours = append(ours, seconds)
		seconds, err = crowd.time(plain.transfers())
		if err != nil {
			return result{}, err
		}
		theirs = append(theirs, seconds)
	}
	got := result{quantile(ours, 0.5), quantile(theirs, 0.5), inSeconds}
	if !t.quick {
		fmt.Fprintf(os.Stderr, "bench: %.0f durable transfers a second against %.0f, at %.1f ticks and %.0f saves a second\n",
			1/got.ours, 1/got.baseline, float64(loop.Stats().Ticks)/ticking.Seconds(), float64(g.Stats().Saves)/ticking.Seconds())
	}
	return got, errors.Join(plain.err, g.checkBalances(accounts))
}

func (g *game) credit(tx *store.Tx, h store.Handle, points int64) int64 {
	account, _ := g.health.Get(tx, h)
	account.Points += points
	g.health.Set(tx, h, account)
	return account.Points
}

func (g *game) checkBalances(accounts int) error {
	var sum int
	err := g.View(func(tx *store.Tx) error { return tx.Get(&sum, "SELECT sum(points) FROM health") })
	if err == nil && sum != accounts*startingBalance {
		return fmt.Errorf("the accounts hold %d, not %d", sum, accounts*startingBalance)
	}
	return err
}

// transfers returns a function that makes one transfer in a transaction of its own.
func (p *plainTables) transfers() func(from, to store.Handle) error {
	var mu sync.Mutex // SQLite has one writer.
	var payer, payee store.Handle
	transact := p.tick(func(s []*sql.Stmt) {
		p.exec(s[0], 1, int64(payee))
		p.exec(s[0], -1, int64(payer))
	}, "UPDATE health SET points = points + ? WHERE handle = ?")
	return func(from, to store.Handle) error {
		mu.Lock()
		defer mu.Unlock()
		payer, payee = from, to
		return transact()
	}
}

func whileRunning(loop *subsystems.Loop, measure func() (float64, error)) (float64, error) {
	if err := loop.Step(); err != nil { // A loop that was stopped takes no commands before its next step.
		return 0, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- loop.Run(ctx) }()
	seconds, err := measure()
	cancel()
	return seconds, errors.Join(err, <-ended)
}

// A crowd is goroutines that each make one transfer after another, between random accounts.
type crowd struct {
	callers, accounts int
	turn              time.Duration
}

// time returns the seconds that pass for each transfer.
func (c crowd) time(pay func(from, to store.Handle) error) (float64, error) {
	var done atomic.Int64
	var all sync.WaitGroup
	faults := make([]error, c.callers)
	account := func() store.Handle { return store.Handle(1 + rand.IntN(c.accounts)) }
	start := time.Now()
	for i := range c.callers {
		all.Go(func() {
			for more := true; more; more = faults[i] == nil && time.Since(start) < c.turn {
				faults[i] = pay(account(), account())
				done.Add(1)
			}
		})
	}
	all.Wait()
	return time.Since(start).Seconds() / float64(done.Load()), errors.Join(faults...)
}
