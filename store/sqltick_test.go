package store_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestSQLKnowsItsTick(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("0", "SELECT :tick")
	w.refuses(store.ErrMisuse, "1:8: :dt is known only in a tick", "SELECT :dt")
	script, err := w.Prepare("drift.sql", "UPDATE position SET y = y + :dt * :tick")
	w.must(err)
	for _, want := range []string{"1 0.25 0.25", "2 0.25 0.75"} {
		if w.tick(sqlExec("SELECT :tick, json('{')")) == nil {
			t.Fatal("the tick did not fail")
		}
		w.must(w.tick(func(tx *store.Tx) error {
			w.must(tx.Run(script))
			w.expectIn(tx, want, "SELECT :tick, :dt, y FROM position LIMIT 1")
			return nil
		}))
	}
	w.expect("2", "SELECT :tick")
}

func TestSQLInATickHasNoChanceAndNoClock(t *testing.T) {
	w := newSQLFleet(t)
	for _, call := range []string{
		"random()", "RandomBlob(1)", "total_changes()", "current_date", "current_time", "current_timestamp", "date()", "time('now')",
		"datetime(0, 'unixepoch')", "julianday()", "unixepoch()", "strftime('%s')", "timediff('now', 'now')",
	} {
		text := "SELECT 1 FROM ship WHERE handle = (SELECT " + call + ")"
		w.exec(text) // It is now prepared, and must be refused even so.
		_, prepared := w.Prepare("a.sql", text)
		for _, err := range []error{prepared, w.tick(sqlExec(text))} {
			if !errors.Is(err, store.ErrUnsteady) || !strings.Contains(err.Error(), "1:43: ") {
				t.Errorf("%s: %v", call, err)
			}
		}
	}
}

func TestSQLNoise(t *testing.T) {
	// Saved games replay by these values, so they must never change.
	const pinned = "SELECT noise(), noise(1), noise(1.5, 'a', x'62', NULL)"
	for seed, want := range map[int64][2]string{
		0: {"0.6524484863740322 0.82783805150817 0.042074105238195214", "0.1663964394676608 0.46809323304083184 0.0637064923474947"},
		7: {"0.7215081806049702 0.9112016612677574 0.2953346189612154", "0.15589407130731636 0.803755218508069 0.17965067223327424"},
	} {
		w := openSQLWorld(t, store.Memory, store.Options{Seed: seed})
		w.expect(want[0], pinned)
		w.must(w.tick(func(tx *store.Tx) error { w.expectIn(tx, want[1], pinned); return nil }))
	}

	w := newSQLFleet(t)
	w.expect("1 1", "SELECT noise(5) = noise(5.0), noise(0) = noise(-0.0)")
	w.expect("9", `SELECT count(DISTINCT column1) FROM (VALUES (noise()), (noise(NULL)), (noise(0)), (noise('0')), (noise(x'30')),
		(noise(1, 2)), (noise(2, 1)), (noise('a', 'b')), (noise('ab', '')))`)
	w.expect("10 0 9 1", `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10000),
		tenths AS (SELECT floor(noise(i) * 10) AS tenth, count(*) AS hits FROM n GROUP BY 1)
		SELECT count(*), min(tenth), max(tenth), min(hits BETWEEN 900 AND 1100) FROM tenths`)
}

func TestSQLRemembersNoOtherTransaction(t *testing.T) {
	w := newSQLFleet(t)
	w.exec("INSERT INTO wind (handle) VALUES (1), (2)")
	w.expect("0 3", "SELECT changes(), last_insert_rowid()")
}

// sqlForever is a table without an end.
const sqlForever = "WITH RECURSIVE forever(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM forever) "

func TestSQLRunawayIsCancelledAndItsTickUndone(t *testing.T) {
	w := newSQLFleet(t)
	before, enough := w.digest(), errors.New("enough")
	runaways := map[string]func(tx *store.Tx, cancel func()){
		"before it starts": func(tx *store.Tx, cancel func()) {
			cancel()
			_, _ = tx.Exec(sqlForever + "SELECT count(*) FROM forever")
		},
		"as it starts": func(tx *store.Tx, cancel func()) {
			go cancel()
			_, _ = tx.Exec(sqlForever + "UPDATE ship SET crew = iif(handle = 1, 0, (SELECT count(*) FROM forever))")
		},
		"after its first row": func(tx *store.Tx, cancel func()) {
			rows, err := tx.Query(sqlForever + "SELECT name FROM forever CROSS JOIN ship WHERE i * handle = 1")
			if w.must(err); !rows.Next() {
				t.Fatal("no first row")
			}
			if cancel(); rows.Next() || !errors.Is(rows.Err(), enough) {
				t.Errorf("the rows ended with %v", rows.Err())
			}
		},
	}
	for name, run := range runaways {
		for range 10 {
			ctx, cancel := context.WithCancelCause(t.Context())
			err := w.Tick(ctx, 1, func(tx *store.Tx) error {
				w.must(sqlExec(`DELETE FROM gun; UPDATE position SET x = 9; INSERT INTO "order" VALUES (1, 'go')`)(tx))
				run(tx, func() { cancel(enough) })
				return nil
			})
			if !errors.Is(err, enough) || w.digest() != before {
				t.Fatalf("%s: the tick gave %v, and the digest went from %s to %s", name, err, before, w.digest())
			}
			w.expect("0 0", `SELECT :tick, count(*) FROM "order"`)
		}
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	err := w.ViewContext(ctx, func(tx *store.Tx) error { runaways["after its first row"](tx, func() { cancel(enough) }); return nil })
	if !errors.Is(err, enough) {
		t.Errorf("the View gave %v", err)
	}
}

func TestSQLValuesAreBounded(t *testing.T) {
	w := newSQLFleet(t)
	for _, text := range []string{"SELECT zeroblob(1e9)", "SELECT randomblob(1e9)", "UPDATE ship SET seal = zeroblob((64 << 20) + 1)"} {
		w.refuses(store.ErrValue, "at most 64 MiB", text)
	}
	if err := w.View(sqlExec("SELECT zeroblob(1e9)")); !errors.Is(err, store.ErrValue) {
		t.Errorf("the View gave %v", err)
	}
	huge := strings.Repeat("a", 64<<20+1)
	w.refuses(store.ErrValue, "at most 64 MiB", "SELECT ?", huge)
	err := w.Update(func(tx *store.Tx) error {
		store.MustBind[sqlShip](w.World).Set(tx, 1, sqlShip{Seal: schema.Bytes(huge)})
		return errors.Join(sqlExec("SELECT seal FROM ship")(tx), errors.New("undone"))
	})
	if !errors.Is(err, store.ErrValue) {
		t.Errorf("reading what Go stored gave %v", err)
	}
	w.expect("67108864", "SELECT length(zeroblob(64 << 20))")
}
