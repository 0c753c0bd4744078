package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	_ "modernc.org/sqlite"

	"github.com/ecsql/ecsql/store"
)

const manyUnloaded = 10_000_000

var scattered = arrangement{scattered: true}

func unloadedRows() (rows []row) {
	for _, among := range []struct {
		name string
		arrangement
	}{
		{" beside 10,000,000 unloaded / none", arrangement{}},
		{" scattered among 10,000,000 unloaded / none", scattered},
		{" scattered among 10,000,000 unloaded / none, 4 KiB pages", arrangement{scattered: true, pageSize: 4096}},
	} {
		add := func(name string, goal target, compare func(t *trial, large, small *realm) (result, error)) {
			rows = append(rows, row{name + among.name, goal, onRealms(among.arrangement, 0, compare)})
		}
		add("Open", atMost(1.5), compareRealmOpen)
		add("Close", atMost(1.5), compareRealmClose)
		add("tick, SaveEvery,", atMost(1.5), compareRealmTick(store.Options{SaveEvery: saveEvery}))
		add("saved tick", atMost(1.5), compareRealmTick(store.Options{}))
		add("heap", atMost(1.5), compareRealmHeap)
		add("1,000 saved despawns", atMost(3), compareRealmDespawns)
	}
	return slices.Concat(rows, []row{
		{"login with 20 items among 10,000,000 unloaded / 100,000", atMost(3), onRealms(scattered, 100_000, compareLogins)},
		{"login with 20 items among 10,000,000 unloaded / SELECTs by hand", atMost(2), onRealms(scattered, 0, compareLoginByHand)},
	}, peakRows())
}

// onRealms passes the large realm and its baseline to compare, closed. Those that it leaves open are closed afterwards.
func onRealms(a arrangement, baseline int, compare func(t *trial, large, small *realm) (result, error)) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		large, err := t.closedRealm(manyUnloaded, a)
		if err != nil {
			return result{}, err
		}
		small, err := t.closedRealm(baseline, a)
		if err != nil {
			return result{}, err
		}
		t.closers = append(t.closers, closing(large.closeIfOpen), closing(small.closeIfOpen))
		return compare(t, large, small)
	}
}

func (r *realm) reopen() error { return r.open(store.Options{}) }

func (r *realm) closeIfOpen() error {
	if r.World == nil {
		return nil
	}
	return r.Close()
}

func compareRealmOpen(t *trial, large, small *realm) (result, error) {
	return t.compareAfter(large.closeIfOpen, large.reopen, small.closeIfOpen, small.reopen)
}

// Each world has played a tick, so Close has hot values to fold into the tables.
func compareRealmClose(t *trial, large, small *realm) (result, error) {
	play := func(r *realm) work {
		return func() error {
			if err := r.reopen(); err != nil {
				return err
			}
			return r.tick()
		}
	}
	return t.compareAfter(play(large), large.closeIfOpen, play(small), small.closeIfOpen)
}

func compareRealmTick(o store.Options) func(t *trial, large, small *realm) (result, error) {
	return func(t *trial, large, small *realm) (result, error) {
		if err := errors.Join(large.open(o), small.open(o)); err != nil {
			return result{}, err
		}
		t.turn = 2 * o.SaveEvery
		t.settle = append(t.settle, large.Flush, small.Flush)
		return t.compare(large.tick, small.tick)
	}
}

func compareRealmHeap(_ *trial, large, small *realm) (result, error) {
	var heaps []float64
	for _, r := range []*realm{large, small} {
		before := liveHeap()
		if err := r.reopen(); err != nil {
			return result{}, err
		}
		if err := r.tick(); err != nil {
			return result{}, err
		}
		heaps = append(heaps, liveHeap()-before)
	}
	return result{heaps[0], heaps[1], inBytes}, nil
}

// logins returns the work of finding a player by name and loading it, and the step that unloads the one before.
func (t *trial) logins(r *realm) (logout, login work) {
	var player store.Handle
	name := r.offlineNames()
	logout = func() error {
		if player == 0 {
			return nil
		}
		err := r.Update(func(tx *store.Tx) error { tx.Unload(player); return nil })
		player = 0
		return err
	}
	login = func() error {
		return r.Update(func(tx *store.Tx) error {
			before := tx.Len()
			if err := tx.Get(&player, "SELECT handle FROM unloaded.account WHERE name = ?", name()); err != nil {
				return err
			}
			tx.Load(player)
			if tx.Len() != before+entitiesEach {
				return fmt.Errorf("%d entities were loaded", tx.Len()-before)
			}
			return nil
		})
	}
	t.settle = append(t.settle, logout, r.Flush) // So that the players come from the file.
	t.closers = slices.Insert(t.closers, 0, io.Closer(closing(logout)))
	return logout, login
}

type closing work

func (c closing) Close() error { return c() }

func compareLogins(t *trial, large, small *realm) (result, error) {
	o := store.Options{SaveEvery: time.Hour}
	if err := errors.Join(large.open(o), small.open(o)); err != nil {
		return result{}, err
	}
	ourStep, ours := t.logins(large)
	theirStep, theirs := t.logins(small)
	return t.compareAfter(ourStep, ours, theirStep, theirs)
}

func compareLoginByHand(t *trial, r, _ *realm) (result, error) {
	if err := r.open(store.Options{SaveEvery: time.Hour}); err != nil {
		return result{}, err
	}
	db, err := sql.Open("sqlite", r.path)
	if err != nil {
		return result{}, err
	}
	t.closers = slices.Insert(t.closers, 0, io.Closer(db))
	byHand, err := selectPlayer(db, r.offlineNames())
	if err != nil {
		return result{}, err
	}
	logout, login := t.logins(r)
	return t.compareAfter(logout, login, func() error { return nil }, byHand)
}

// selectPlayer reads a player and its items into structs, with two prepared statements.
func selectPlayer(db *sql.DB, name func() string) (work, error) {
	player, err := db.Prepare(`SELECT handle, template, name, coins, x, y, z
		FROM account JOIN entity USING (handle) JOIN position USING (handle) WHERE name = ?`)
	if err != nil {
		return nil, err
	}
	items, err := db.Prepare("SELECT handle, template, owner, kind FROM item JOIN entity USING (handle) WHERE owner = ?")
	return func() error {
		var h store.Handle
		var template sql.NullString
		var a Account
		var p store.Position
		if err := player.QueryRow(name()).Scan(&h, &template, &a.Name, &a.Coins, &p.X, &p.Y, &p.Z); err != nil {
			return err
		}
		rows, err := items.Query(h)
		if err != nil {
			return err
		}
		defer rows.Close()
		bag := map[store.Handle]Item{}
		for rows.Next() {
			var item Item
			if err := rows.Scan(&h, &template, &item.Owner, &item.Kind); err != nil {
				return err
			}
			bag[h] = item
		}
		return rows.Err()
	}, err
}

func compareRealmDespawns(t *trial, large, small *realm) (result, error) {
	if err := errors.Join(large.reopen(), small.reopen()); err != nil {
		return result{}, err
	}
	ourStep, ours := large.despawns(t.size(1000))
	theirStep, theirs := small.despawns(t.size(1000))
	return t.compareAfter(ourStep, ours, theirStep, theirs)
}

// despawns returns the step that gives the players online n more items, and the work of despawning those one by one.
func (r *realm) despawns(n int) (spawn, despawn work) {
	var items []store.Handle
	spawn = func() error {
		return r.Update(func(tx *store.Tx) error {
			owners := slices.Collect(tx.Entities(store.With(r.account)))
			items = tx.SpawnMany(n, "")
			for i, h := range items {
				r.item.Set(tx, h, Item{Owner: owners[i%len(owners)]})
			}
			return nil
		})
	}
	despawn = func() error {
		return r.Update(func(tx *store.Tx) error {
			for _, h := range items {
				tx.Despawn(h)
			}
			return nil
		})
	}
	return spawn, despawn
}
