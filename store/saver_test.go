package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

const counters = "- {name: tally, fields: [{name: n, type: int}]}\n- {name: log, multiple: true, fields: [{name: n, type: int, unique: true}]}"

func TestWaitersShareSaves(t *testing.T) {
	const waiters = 200
	s := newSaveSlot(t).declare(counters).play("INSERT INTO entity DEFAULT VALUES; INSERT INTO tally VALUES (1, 0)")
	s.game.SaveEvery = time.Hour
	s.use(func(w *store.World) {
		var committed, all sync.WaitGroup
		committed.Add(waiters)
		for range waiters {
			all.Go(func() {
				var version int64
				err := w.Update(func(tx *store.Tx) error {
					version = tx.Counters().Version + 1
					_, err := tx.Exec("UPDATE tally SET n = n + 1")
					return err
				})
				committed.Done()
				committed.Wait()
				if err := errors.Join(err, w.WaitSaved(t.Context(), version)); err != nil || w.Stats().SavedVersion < version {
					t.Errorf("version %d is not saved: %v", version, err)
				}
			})
		}
		all.Wait()
		s.wantOutside("SELECT n FROM tally", fmt.Sprint([]int{waiters}))
		if saves := w.Stats().Saves; saves != 1 {
			t.Errorf("it took %d saves", saves)
		}
	})
}

func TestWhatIsNotCommittedCannotBeWaitedFor(t *testing.T) {
	for _, every := range []time.Duration{0, time.Hour} {
		s := newSaveSlot(t).declare(counters)
		s.game.SaveEvery = every
		s.use(func(w *store.World) {
			succeed(t, w.Update(func(tx *store.Tx) error {
				for _, err := range []error{w.Flush(), w.WaitSaved(t.Context(), tx.Counters().Version+1)} {
					if !errors.Is(err, store.ErrMisuse) {
						t.Errorf("got %v", err)
					}
				}
				return nil
			}))
		})
	}
}

func TestASaveWritesTheInstancesThatChanged(t *testing.T) {
	s := newSaveSlot(t).declare(counters).play(`INSERT INTO entity DEFAULT VALUES;
		WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 999) INSERT INTO log (handle, n) SELECT 1, i FROM c`)
	s.use(func(w *store.World) {
		for _, step := range []struct {
			sql  string
			rows int64
		}{
			{"INSERT INTO log (handle, n) VALUES (1, -1)", 1},
			{"UPDATE log SET n = 11 - n WHERE n IN (5, 6)", 2},
			{"DELETE FROM log WHERE instance > 900", 1},
			{"DELETE FROM log WHERE instance = 898", 3},
		} {
			before := w.Stats().RowsWritten
			s.exec(w, step.sql)
			if rows := w.Stats().RowsWritten - before; rows != step.rows {
				t.Errorf("%s wrote %d rows", step.sql, rows)
			}
			const sums = "SELECT count(*), sum(n * instance) FROM log"
			s.want(w, sums, strings.Trim(s.outside(sums), "[]"))
		}
	})
}

func TestAValueThatAnIndexRefusesFailsItsCommit(t *testing.T) {
	for storage, every := range map[string]time.Duration{"persistent": time.Hour, "hot": 0} {
		s := newSaveSlot(t).declare("- {name: tally, storage: " + storage + ", fields: [{name: n, type: int}]}").generate()
		s.byHand(2, "CREATE INDEX size ON tally (abs(n));").game.SaveEvery = every
		s.use(func(w *store.World) {
			s.exec(w, "INSERT INTO entity DEFAULT VALUES; INSERT INTO tally VALUES (1, -5)")
			err := w.Update(func(tx *store.Tx) error {
				_, err := tx.Exec("UPDATE tally SET n = ?", int64(math.MinInt64))
				return err
			})
			if !errors.Is(err, store.ErrValue) || !strings.Contains(err.Error(), "entity 1: tally cannot be saved") {
				t.Errorf("a %s value got %v", storage, err)
			}
			s.exec(w, "UPDATE tally SET n = n - 1")
		})
		s.wantOutside("SELECT n FROM tally", "[-6]")
	}
}

// No commit can know that SQLite will refuse entity 10.
func TestASaveThatIsRefusedCanBeMended(t *testing.T) {
	var log bytes.Buffer
	s := newSaveSlot(t).declare(counters).generate().byHand(2, "CREATE INDEX trap ON entity (abs(-9223372036854775798 - handle));")
	s.game.SaveEvery = time.Hour
	s.game.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s.use(func(w *store.World) {
		s.exec(w, "INSERT INTO entity (handle) VALUES (9), (10)")
		for range 2 {
			if err := w.Flush(); err == nil || !strings.Contains(err.Error(), "integer overflow") {
				t.Errorf("got %v", err)
			}
		}
		s.exec(w, "DELETE FROM entity WHERE handle = 10")
	})
	s.wantOutside("SELECT handle FROM entity", "[9]")
	if text := log.String(); strings.Count(text, "save failed") != 1 || strings.Count(text, "saving works again") != 1 {
		t.Errorf("the log has %s", text)
	}
}

func TestUpgradesAreLogged(t *testing.T) {
	var log bytes.Buffer
	s := newSaveSlot(t).declare(counters).generate().play("SELECT 1")
	s.game.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s.byHand(2, "SELECT nonsense;").refused(migrations.ErrFailed)
	s.byHand(2, "SELECT 1;").play("SELECT 1").play("SELECT 1")
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "nonsense") || !strings.Contains(lines[1], "00002_by_hand.sql") {
		t.Errorf("the log has %q", lines)
	}
}

func TestPeek(t *testing.T) {
	s := newSaveSlot(t).declare(`
- {name: weather, storage: hot, singleton: true, fields: [{name: wind, type: float}]}
- {name: title, singleton: true, fields: [{name: text, type: string}]}
- {name: mayor, singleton: true, fields: []}`).generate()
	s.game.Seed = 7
	var id string
	peek := func(version int64) {
		t.Helper()
		got, err := store.Peek(s.path)
		succeed(t, err)
		want := store.Summary{
			Counters: store.Counters{Version: version, Seed: 7, NextHandle: 3}, ID: id, Schema: got.Schema,
			Singletons: map[string]schema.Values{"weather": {"wind": 2.5}, "title": {"text": "Dover"}},
			Migrations: []string{"00001_next.sql"},
		}
		if _, err := got.Schema.Component("mayor"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	s.use(func(w *store.World) {
		id = w.ID()
		s.exec(w, `INSERT INTO entity (handle) VALUES (1), (2); INSERT INTO weather VALUES (1, 1); INSERT INTO title VALUES (2, 'Dover');
			INSERT INTO ecs_unload (handle) VALUES (2)`)
		s.exec(w, "UPDATE weather SET wind = 2.5") // It is in the journal alone.
		peek(3)
	})
	s.edit("INSERT INTO position (handle) VALUES (99)") // Loading would stop at this.
	s.untouchedBy(func() { peek(3) })
	if _, err := store.Peek(s.path + "x"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestCopiesOfAWorldKeepItsID(t *testing.T) {
	s := newSaveSlot(t).release(1)
	backup := newSaveSlot(t).path
	var id string
	s.use(func(w *store.World) {
		id = w.ID()
		succeed(t, w.Backup(backup))
	})
	if other := openFile(t, store.Memory, s.game).ID(); id == "" || other == id {
		t.Errorf("two worlds have the IDs %q and %q", id, other)
	}
	for _, w := range []*store.World{openFile(t, s.path, s.release(5).game), openFile(t, store.Memory, store.Options{From: backup})} {
		if w.ID() != id {
			t.Errorf("%s became %s", id, w.ID())
		}
	}
}
