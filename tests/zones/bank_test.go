//go:build unix

package zones

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// The game is a bank. Its accounts wander between two zones, each with a key that is loaded and one that is not.

const (
	accountsEach = 40
	openingGold  = 1000
	keysEach     = 2
	lease        = time.Second
	backupBytes  = 256 << 10
)

type Account struct{ Gold int64 }

type Key struct {
	Owner store.Handle `ecs:"on_delete=despawn"`
}

// A Receipt is unloaded at once. Its accounts are plain numbers, so that they outlast a crossing.
type Receipt struct {
	Transfer             string
	Payer, Payee, Amount int64
}

type bankConfig struct {
	URL, Zone, Other, Path string
	SaveEvery              time.Duration
	Calm                   bool // it starts without transfers, crossings and ticks
}

// A report is a line from a bank to the test.
type report struct {
	Role     string `json:",omitempty"`
	Transfer string `json:",omitempty"`
	Error    string `json:",omitempty"` // of that transfer
	Digest   string `json:",omitempty"`
	Version  int64  `json:",omitempty"`
	Outbox   int    `json:",omitempty"`
}

// An order is a line from the test to a bank.
type order struct {
	Calm, Digest bool
	Transfer     string
}

type bank struct {
	bankConfig
	calm   atomic.Bool
	world  atomic.Pointer[store.World]
	loop   atomic.Pointer[subsystems.Loop] // the last that it has led with
	output sync.Mutex
}

var transfer = subsystems.NewCommand("transfer", func(t *subsystems.Tick, _ store.Handle, id string) (bool, error) {
	accounts := store.MustBind[Account](t.World())
	payer, payee, amount := pick(t), pick(t), 1+t.Rand().Int64N(9)
	if payer == 0 {
		return false, errors.New("every account is abroad")
	}
	accounts.Edit(t.Tx, payer, func(a *Account) { a.Gold -= amount })
	accounts.Edit(t.Tx, payee, func(a *Account) { a.Gold += amount })
	h := t.Spawn()
	store.MustBind[Receipt](t.World()).Set(t.Tx, h, Receipt{id, int64(payer), int64(payee), amount})
	t.Unload(h)
	return true, nil
})

// pick returns a random account, or 0.
func pick(t *subsystems.Tick) (picked store.Handle) {
	seen := 0
	for h := range store.MustBind[Account](t.World()).All(t.Tx) {
		seen++
		if t.Rand().IntN(seen) == 0 {
			picked = h
		}
	}
	return picked
}

func openAccounts(tx *store.Tx) error {
	w := tx.World()
	for range accountsEach {
		h := tx.Spawn()
		store.MustBind[Account](w).Set(tx, h, Account{openingGold})
		store.MustBind[store.Position](w).Set(tx, h, store.Position{})
		keys := tx.SpawnMany(keysEach, "")
		store.MustBind[Key](w).SetMany(tx, keys, []Key{{h}, {h}})
		tx.Unload(keys[0])
	}
	return nil
}

func runBank(c bankConfig) error {
	s, err := schema.New(schema.Of[Account](), schema.Of[Key](), schema.Of[Receipt]())
	if err != nil {
		return err
	}
	conn, err := nats.Connect(c.URL, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.PingInterval(lease/2),
		nats.IgnoreDiscoveredServers(), nats.Timeout(lease))
	if err != nil {
		return errors.Join(cluster.ErrUnreachable, err)
	}
	b := &bank{bankConfig: c}
	b.calm.Store(c.Calm)
	go b.obey()
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	return cluster.Run(context.Background(), conn, cluster.Options{
		Zone: c.Zone, Path: c.Path, Lease: lease, MaxLag: lease / 2, BackupBytes: backupBytes, Lead: b.lead, StandBy: b.standBy,
		Store: store.Options{Schema: s, Init: openAccounts, SaveEvery: c.SaveEvery, Logger: logger},
		Arrived: func(tx *store.Tx, _ cluster.Crossing) error {
			if tx.Counters().Version%5 == 0 {
				return errors.New("the gates are shut")
			}
			return nil
		},
	})
}

func (b *bank) tell(r report) {
	b.output.Lock()
	defer b.output.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(r) // Without a test to read it, obey ends the process.
}

func (b *bank) standBy(_ context.Context, w *store.World) error {
	b.world.Store(w)
	b.tell(report{Role: "standby"})
	return nil
}

func (b *bank) lead(ctx context.Context, w *store.World) error {
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 30})
	err := loop.Add(transfer.Durable(), subsystems.SQL("drift", "UPDATE position SET x = x + 1"), subsystems.Func("wander", b.wander).Every(3))
	if err != nil {
		return err
	}
	b.world.Store(w)
	b.loop.Store(loop)
	if b.calm.Load() {
		loop.Pause()
	}
	b.tell(report{Role: "leader"})
	for range 3 {
		go func() {
			for ctx.Err() == nil && !b.calm.Load() {
				b.transfer(loop, rand.Text())
				time.Sleep(10 * time.Millisecond)
			}
		}()
	}
	return loop.Run(ctx)
}

// wander leaves some accounts at home, so that transfers go on while the other zone has no leader.
func (b *bank) wander(t *subsystems.Tick) error {
	if store.MustBind[Account](t.World()).Len(t.Tx) > accountsEach/4 {
		cluster.Send(t.Tx, b.Other, pick(t))
	}
	return nil
}

func (b *bank) transfer(loop *subsystems.Loop, id string) {
	r := report{Transfer: id}
	if _, err := transfer.Call(context.Background(), loop, 0, id); err != nil {
		r.Error = err.Error()
	}
	b.tell(r)
}

// obey ends the process when the test closes its stdin.
func (b *bank) obey() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var o order
		if err := json.Unmarshal(lines.Bytes(), &o); err != nil {
			panic(err)
		}
		switch {
		case o.Calm:
			b.calm.Store(true)
			if loop := b.loop.Load(); loop != nil {
				loop.Pause()
			}
		case o.Digest:
			b.tellDigest()
		default:
			go b.transfer(b.loop.Load(), o.Transfer)
		}
	}
	os.Exit(0)
}

// tellDigest says nothing while the process is between two worlds.
func (b *bank) tellDigest() {
	w := b.world.Load()
	if w == nil {
		return
	}
	var r report
	err := w.View(func(tx *store.Tx) error {
		r = report{Digest: tx.Digest(), Version: tx.Counters().Version, Outbox: len(cluster.Outbox(tx))}
		return nil
	})
	if err == nil {
		b.tell(r)
	}
}
