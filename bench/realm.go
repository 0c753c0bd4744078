package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// The components of a realm. A player has an account and a position, and its items go where it goes.
type (
	Account struct {
		Name  string `ecs:"unique"`
		Coins int64
	}
	Item struct {
		Owner store.Handle `ecs:"on_delete=despawn"`
		Kind  int64
	}
)

const (
	itemsEach     = 20
	entitiesEach  = 1 + itemsEach
	loadedInRealm = 10_000
)

// An arrangement is how a realm lies in its file.
type arrangement struct {
	scattered bool // those online are spread evenly among the rest, so each is on pages of its own; else they are the newest
	pageSize  int  // 0 for the default
}

// A realm is a server's world, in which most players are offline.
type realm struct {
	*store.World
	arrangement
	path     string
	players  int
	online   int
	position store.Table[store.Position]
	account  store.Table[Account]
	item     store.Table[Item]
}

func playerName(i int) string { return fmt.Sprintf("%08x", uint32(i)*2654435761) }

func (r *realm) isOnline(i int) bool {
	if r.scattered {
		return i*r.online/r.players != (i+1)*r.online/r.players
	}
	return i >= r.players-r.online
}

func (r *realm) open(o store.Options) (err error) {
	o.Schema, err = schema.New(schema.Of[Account](), schema.Of[Item]())
	if err != nil {
		return err
	}
	r.World, err = store.Open(r.path, o)
	if err != nil {
		return err
	}
	r.position = store.MustBind[store.Position](r.World)
	r.account = store.MustBind[Account](r.World)
	r.item = store.MustBind[Item](r.World)
	return nil
}

var keptRealms = flag.String("realms", "", "keep the worlds with unloaded entities in this `folder`, and use those that it has")

// ownRealms is where they are otherwise, until the program ends. They take too long to build for each row.
var ownRealms string

func realmFolder() (_ string, err error) {
	if *keptRealms != "" {
		return *keptRealms, os.MkdirAll(*keptRealms, 0o755)
	}
	if ownRealms == "" {
		ownRealms, err = os.MkdirTemp("", "ecsql-realms-")
	}
	return ownRealms, err
}

func removeRealms() {
	if ownRealms != "" {
		_ = os.RemoveAll(ownRealms) // It is in the system's temporary folder.
	}
}

// closedRealm returns a realm with so many entities unloaded. Whoever changes it must leave the same players online.
func (t *trial) closedRealm(unloaded int, a arrangement) (*realm, error) {
	folder, err := realmFolder()
	if err != nil {
		return nil, err
	}
	r := realm{arrangement: a}
	r.online = t.size(loadedInRealm)/entitiesEach + 1
	r.players = r.online + t.size(unloaded)/entitiesEach
	r.path = filepath.Join(folder, fmt.Sprintf("%d-of-%d-%t-%d.db", r.online, r.players, a.scattered, a.pageSize))
	if _, err := os.Stat(r.path); err == nil {
		return &r, nil
	}
	builder := r
	builder.path += ".part" // so that one that was interrupted is not used
	if a.pageSize == 0 {
		err = builder.build()
	} else {
		err = t.repage(&builder, unloaded)
	}
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", builder.path, err)
	}
	return &r, os.Rename(builder.path, r.path)
}

// repage makes a realm as a copy of the one with the default pages.
func (t *trial) repage(r *realm, unloaded int) error {
	original, err := t.closedRealm(unloaded, arrangement{scattered: r.scattered})
	if err != nil {
		return err
	}
	if err := r.open(store.Options{From: original.path, PageSize: r.pageSize}); err != nil {
		return err
	}
	return r.Close()
}

func (r *realm) build() (err error) {
	if err := r.open(store.Options{}); err != nil {
		return err
	}
	if !r.Created() {
		return errors.Join(errors.New("an earlier run left it unfinished; remove it"), r.Close())
	}
	const batch = 5000
	for first := 0; first < r.players && err == nil; first += batch {
		err = r.Update(func(tx *store.Tx) error {
			for i := first; i < min(first+batch, r.players); i++ {
				if h := r.spawnPlayer(tx, i); !r.isOnline(i) {
					tx.Unload(h)
				}
			}
			return nil
		})
	}
	return errors.Join(err, r.Compact(), r.Close())
}

func (r *realm) spawnPlayer(tx *store.Tx, i int) store.Handle {
	h := tx.Spawn()
	place, _ := motion(i)
	r.position.Set(tx, h, place)
	r.account.Set(tx, h, Account{playerName(i), 100})
	for kind := range int64(itemsEach) {
		r.item.Set(tx, tx.Spawn(), Item{h, kind})
	}
	return h
}

// tick moves the players, and pays one in ten.
func (r *realm) tick() error {
	return r.Tick(context.Background(), dt, func(tx *store.Tx) error {
		store.Join2(r.position.Mut(), r.account.Mut()).Each(tx, func(h store.Handle, p *store.Position, a *Account) {
			p.X += dt
			if int64(h)%10 == tx.Counters().Tick%10 {
				a.Coins++
			}
		})
		return nil
	})
}

// offlineNames returns a source of the names of random players who are offline.
func (r *realm) offlineNames() func() string {
	random := rand.New(rand.NewPCG(3, 3))
	return func() string {
		for {
			if i := random.IntN(r.players); !r.isOnline(i) {
				return playerName(i)
			}
		}
	}
}
