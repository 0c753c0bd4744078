//go:build unix

package chaos

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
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
	busyLease    = time.Second
	calmLease    = 10 * time.Second // which a busy machine does not miss
	maxLag       = busyLease / 2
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

// Cargo only takes room.
type Cargo struct{ Data schema.Bytes }

type bankConfig struct {
	URL, Account, Zone, Other, Path string
	Lease, SaveEvery                time.Duration
	BackupBytes                     int64
	Calm                            bool // it starts without transfers, crossings and ticks
	Bare                            bool // it has no schema, and so cannot found its zone
}

// A report is a line from a bank to the test.
type report struct {
	Role     string `json:",omitempty"`
	Transfer string `json:",omitempty"`
	Error    string `json:",omitempty"` // of that transfer
	State    *state `json:",omitempty"`
}

// A state is that of a bank's world.
type state struct {
	Digest  string
	Version int64
	Outbox  int
}

// An order is a line from the test to a bank.
type order struct {
	Calm, State, Stop bool
	Transfer          string
	Cargo             int    // bytes to have in place of the loaded cargo
	Exile             string // a zone to send the first account to
}

type bank struct {
	bankConfig
	stop   func()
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

// replaceCargo returns the new one, which does not compress.
func replaceCargo(tx *store.Tx, bytes int) store.Handle {
	_, _ = tx.Exec("DELETE FROM entity WHERE handle IN (SELECT handle FROM cargo)") // Its fault sticks.
	data := make([]byte, bytes)
	_, _ = rand.Read(data) // It never fails.
	h := tx.Spawn()
	store.MustBind[Cargo](tx.World()).Set(tx, h, Cargo{schema.Bytes(data)})
	return h
}

func bankOptions() (store.Options, error) {
	s, err := schema.New(schema.Of[Account](), schema.Of[Key](), schema.Of[Receipt](), schema.Of[Cargo]())
	return store.Options{Schema: s, Init: openAccounts}, err
}

func runBank(c bankConfig) error {
	o, err := bankOptions()
	if err != nil {
		return err
	}
	if c.Bare {
		o = store.Options{}
	}
	o.SaveEvery = c.SaveEvery
	o.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil))
	conn, err := nats.Connect(c.URL, nats.UserInfo(c.Account, password), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond),
		nats.PingInterval(c.Lease/2), nats.IgnoreDiscoveredServers(), nats.Timeout(c.Lease))
	if err != nil {
		return fmt.Errorf("%w: %w", cluster.ErrUnreachable, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	b := &bank{bankConfig: c, stop: stop}
	b.calm.Store(c.Calm)
	go b.obey()
	return labelled(cluster.Run(ctx, conn, cluster.Options{
		Zone: c.Zone, Path: c.Path, Lease: c.Lease, MaxLag: maxLag, BackupBytes: c.BackupBytes, Store: o,
		Lead: b.lead, StandBy: b.standBy, Arrived: arrived, Returned: b.returned,
	}))
}

// labelled adds to an error's text which kind it matches, for the test to read in the log.
func labelled(err error) error {
	for _, kind := range []error{cluster.ErrDamaged, cluster.ErrNoZone, cluster.ErrUnreachable} {
		if errors.Is(err, kind) {
			return fmt.Errorf("%w %s", err, label(kind))
		}
	}
	return err
}

func label(kind error) string { return fmt.Sprintf("[%v]", kind) }

func arrived(tx *store.Tx, _ cluster.Crossing) error {
	if tx.Counters().Version%5 == 0 {
		return errors.New("the gates are shut")
	}
	return nil
}

func (b *bank) returned(_ *store.Tx, c cluster.Crossing) error {
	if c.Zone != b.Other {
		log.Printf("%v are back: %s", c.Handles, c.Reason)
	}
	return nil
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
		case o.State:
			b.tellState()
		case o.Stop:
			b.stop()
		case o.Cargo > 0:
			b.update(func(tx *store.Tx) { replaceCargo(tx, o.Cargo) })
		case o.Exile != "":
			b.update(func(tx *store.Tx) { cluster.Send(tx, o.Exile, 1) })
		default:
			go b.transfer(b.loop.Load(), o.Transfer)
		}
	}
	os.Exit(0)
}

// update is for a leader, and ends the process if it fails.
func (b *bank) update(fn func(*store.Tx)) {
	err := b.world.Load().Update(func(tx *store.Tx) error {
		fn(tx)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bank) tellState() {
	var s state
	if w := b.world.Load(); w != nil {
		err := w.View(func(tx *store.Tx) error {
			s = state{tx.Digest(), tx.Counters().Version, len(cluster.Outbox(tx))}
			return nil
		})
		if err != nil { // The world has just been closed.
			s = state{}
		}
	}
	b.tell(report{State: &s})
}
