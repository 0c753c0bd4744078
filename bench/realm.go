package main

import (
	"context"
	"errors"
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

// A realm is a server's world, in which most players are offline.
type realm struct {
	*store.World
	path      string
	players   int
	online    int
	scattered bool // those online are spread evenly among the rest, so each is on disk pages of its own; else they are the newest
	position  store.Table[store.Position]
	account   store.Table[Account]
	item      store.Table[Item]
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

// realms is the folder of the closed files, which take too long to build for each row.
var realms string

func removeRealms() {
	if realms != "" {
		_ = os.RemoveAll(realms) // It is in the system's temporary folder.
	}
}

// closedRealm returns a realm with so many entities unloaded. Whoever changes it must put it back as it was.
func (t *trial) closedRealm(unloaded int, scattered bool) (_ *realm, err error) {
	if realms == "" {
		realms, err = os.MkdirTemp("", "ecsql-realms-")
		if err != nil {
			return nil, err
		}
	}
	r := realm{path: filepath.Join(realms, fmt.Sprintf("%d-%t.db", unloaded, scattered)), scattered: scattered}
	r.online = t.size(loadedInRealm)/entitiesEach + 1
	r.players = r.online + t.size(unloaded)/entitiesEach
	if _, err := os.Stat(r.path); err == nil {
		return &r, nil
	}
	builder := r
	return &r, builder.build()
}

func (r *realm) build() (err error) {
	if err := r.open(store.Options{}); err != nil {
		return err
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
