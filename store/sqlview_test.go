package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store"
)

// sqlMigrated returns the options of a fleet whose second migration is given.
func sqlMigrated(t *testing.T, statements string) store.Options {
	t.Helper()
	dir, s := t.TempDir(), sqlSchema(t)
	_, err := migrations.New(dir, "first", migrations.Options{Schema: s})
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "00002_second.sql"), []byte("-- +goose Up\n"+statements+"\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	return store.Options{Schema: s, Migrations: os.DirFS(dir), Init: sqlExec(sqlFleet)}
}

func TestSQLViewsAndLookupTables(t *testing.T) {
	o := sqlMigrated(t, `
		CREATE TABLE price (calibre INTEGER PRIMARY KEY, gold REAL, since DATE, mark BLOB, name TEXT COLLATE NOCASE);
		CREATE INDEX price_gold ON price (gold);
		INSERT INTO price VALUES (9, 1.5, '2001-02-03', x'', 'ARK'), (12, 4, NULL, NULL, 'none');
		CREATE VIEW worth AS SELECT handle, sum(gold) AS gold FROM gun JOIN price USING (calibre) GROUP BY 1;
		CREATE VIEW harbour AS SELECT name, x FROM near(0, 0, 5) JOIN ship USING (handle) JOIN position USING (handle);
		CREATE VIEW luck AS SELECT noise(1) AS n;
		CREATE VIEW dice AS SELECT random() AS n;`)
	path := filepath.Join(t.TempDir(), "world.db")
	use := func(w sqlWorld) {
		w.expect("1 5.5", "SELECT * FROM worth")
		w.expect("2001-02-03 X''", "SELECT since, quote(mark) FROM price WHERE gold = 1.5")
		w.expect("1", "SELECT handle FROM price CROSS JOIN ship ON price.name = ship.name")
		_ = w.Update(func(tx *store.Tx) error {
			w.expectIn(tx, "1 8", "UPDATE gun SET calibre = 12; SELECT * FROM worth")
			w.expectIn(tx, "Cog 1; Ark 2", "UPDATE position SET x = iif(handle = 2, 9, 2.5 - handle / 2.0); SELECT * FROM harbour")
			return errors.New("undone")
		})
		for _, text := range []string{"DELETE FROM price", "UPDATE price SET gold = 0", "INSERT INTO price DEFAULT VALUES"} {
			w.refuses(store.ErrMisuse, "only migrations write lookup tables", text)
		}
		w.refuses(nil, "it is a view", "DELETE FROM worth")
		w.refuses(nil, `no such table: prise; did you mean "price"?`, "SELECT * FROM prise")
		w.must(w.tick(func(tx *store.Tx) error { w.expectIn(tx, "1", "SELECT n = noise(1) FROM luck"); return nil }))
		if err := w.tick(sqlExec("SELECT * FROM dice")); !errors.Is(err, store.ErrUnsteady) {
			t.Errorf("a view brought random() into a tick: %v", err)
		}
		w.must(w.Close())
	}
	use(openSQLWorld(t, store.Memory, o))
	use(openSQLWorld(t, path, o))
	own, err := store.Open(path, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	use(sqlWorld{own, t})
}

func TestSQLInViewsOnManyGoroutines(t *testing.T) {
	w := newSQLFleet(t)
	// Each tick moves the fleet by one and adds a gun, so a whole version has both at its tick.
	read := func(tx *store.Tx) error {
		for range 3 {
			var whole bool
			if err := tx.Get(&whole, `SELECT (SELECT count(*) FROM gun) = 2 + :tick AND (SELECT handle FROM near(:tick, 0, 0)) IS 1
				AND (SELECT sum(x) FROM ship JOIN position USING (handle) WHERE target = 1) = 13 + 2 * :tick`); err != nil || !whole {
				return errors.Join(err, fmt.Errorf("tick %d is not whole", tx.Counters().Tick))
			}
		}
		return nil
	}
	var readers sync.WaitGroup
	for range 20 { // more than the connections that are kept
		readers.Go(func() {
			for {
				if err := w.View(read); err != nil {
					if !errors.Is(err, store.ErrClosed) {
						t.Error(err)
					}
					return
				}
			}
		})
	}
	defer readers.Wait()
	defer w.Close()
	for range 20 {
		w.must(w.tick(func(tx *store.Tx) error {
			w.must(sqlExec("UPDATE position SET x = x + 1; INSERT INTO gun (handle) VALUES (2)")(tx))
			return errors.Join(read(tx), w.View(read))
		}))
	}
}

func TestSQLViewOutlivesItsWorld(t *testing.T) {
	w := newSQLFleet(t)
	w.must(w.View(func(tx *store.Tx) error {
		if got := w.stream(tx, "SELECT name FROM ship", func() { w.must(w.Close()) }); got != "Ark; Bee; Cog" {
			t.Errorf("got %s", got)
		}
		return nil
	}))
}
