package store_test

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store"
)

const postOffice = `
- {name: account, fields: [{name: name, type: string, unique: true}, {name: coins, type: int, min: 0}]}
- {name: letter, required: [stamp], fields: [{name: sender, type: ref}, {name: to, type: ref, on_delete: despawn}]}
- {name: stamp, multiple: true, fields: [{name: cents, type: int, index: true}]}
- {name: mayor, singleton: true, fields: []}
`

// newPostOffice has ann (1) unloaded with her letter (3) from bob (2), who is loaded.
func newPostOffice(t *testing.T) *saveSlot {
	return newSaveSlot(t).declare(postOffice).generate().play(`
		INSERT INTO entity (handle, x) VALUES (1, 0), (2, 0), (3, 0);
		INSERT INTO account VALUES (1, 'ann', 10), (2, 'bob', 20);
		INSERT INTO letter VALUES (3, 2, 1);
		INSERT INTO stamp (handle, cents) VALUES (3, 5), (3, 7);
		INSERT INTO ecs_unload (handle) VALUES (1)`)
}

// outside returns the rows of a query on the file, as another program sees them.
func (s *saveSlot) outside(query string) string {
	s.Helper()
	db, err := sqlite.Open(nil, s.path, sqlite.ReadWrite)
	succeed(s.T, err)
	var rows []string
	succeed(s.T, errors.Join(db.Scan(query, func(row []driver.Value) error {
		rows = append(rows, fmt.Sprint(row))
		return nil
	}), db.Close()))
	return strings.Join(rows, " ")
}

func (s *saveSlot) wantOutside(query, want string) {
	s.Helper()
	if got := s.outside(query); got != want {
		s.Errorf("%s gives %s, want %s", query, got, want)
	}
}

func TestTheFileMarksUnloadedEntitiesAndKeepsTheirRows(t *testing.T) {
	s := newSaveSlot(t).declare(postOffice).play("INSERT INTO entity DEFAULT VALUES")
	s.wantOutside("SELECT features, (SELECT count(*) FROM sqlite_schema WHERE name = 'ecs_loaded') FROM ecs_state", "[ 0]")

	s = newPostOffice(t)
	s.wantOutside("SELECT features FROM ecs_state", "[unloaded]")
	s.wantOutside("SELECT handle, min(slot, 0) FROM entity ORDER BY 1", "[1 -1] [2 0] [3 -2]")
	s.wantOutside("SELECT * FROM stamp", "[3 0 5] [3 1 7]")
	s.use(func(w *store.World) {
		s.exec(w, "UPDATE position SET x = 4") // It goes to the journal.
		s.wantOutside("SELECT x FROM position WHERE handle = 2", "[0]")
		s.exec(w, "INSERT INTO ecs_unload (handle) VALUES (2); INSERT INTO entity (x) VALUES (9)")
		s.wantOutside("SELECT x FROM position WHERE handle = 2", "[4]")
	})
	s.wantOutside("SELECT handle, x FROM position WHERE x > 0", "[2 4] [4 9]")
}

func TestTheFileFindsUnloadedRows(t *testing.T) {
	s := newPostOffice(t).play(`WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 3099)
		INSERT INTO entity (handle) SELECT i FROM n;
		INSERT INTO account SELECT handle, 'n' || handle, handle % 3 FROM entity WHERE handle >= 100;
		INSERT INTO stamp (handle, cents) SELECT handle, 100 + handle % 2 FROM entity, (VALUES (1), (2)) WHERE handle >= 100;
		INSERT INTO ecs_unload (handle) SELECT handle FROM entity WHERE handle >= 100 AND handle % 10 <> 0`)
	s.use(func(w *store.World) {
		for _, query := range []string{
			"account WHERE coins = 1", "account WHERE coins IN (0, 2) AND name > 'n2'", "account WHERE name BETWEEN 'n1' AND 'n15'",
			"account WHERE name IN (SELECT 'n' || handle FROM entity UNION SELECT 'n777')", "stamp WHERE cents = 101",
			"stamp WHERE cents IN (5, 100, 101)", "stamp WHERE cents < 101", "letter WHERE sender = 2", "entity WHERE handle > 3000",
		} {
			const sums = "SELECT count(*) || ' ' || sum(handle) FROM "
			want := s.outside(sums + query + " AND handle IN (SELECT handle FROM entity WHERE slot < 0)")
			if strings.Contains(query, "UNION") {
				want = "[1 777]"
			}
			s.want(w, sums+"unloaded."+query, strings.Trim(want, "[]"))
		}
	})
}

func TestCheckReadsTheUnloadedRowsThatOpenDoesNot(t *testing.T) {
	sound := newPostOffice(t)
	succeed(t, errors.Join(store.Check(sound.path)...))
	data, err := os.ReadFile(sound.path)
	succeed(t, err)
	for edit, words := range map[string]string{
		"UPDATE account SET coins = -1 WHERE handle = 1":                 "entity 1: account.coins is -1",
		"UPDATE account SET name = CAST(x'ff' AS TEXT) WHERE handle = 1": "entity 1: account.name",
		"UPDATE letter SET sender = 77":                                  "entity 3: letter.sender refers to entity 77",
		"DELETE FROM stamp":                                              "entity 3: letter requires stamp",
		"INSERT INTO mayor VALUES (1), (3)":                              "mayor is a singleton",
		"INSERT INTO stamp VALUES (50, 0, 1)":                            "stamp has a row for entity 50",
		"UPDATE entity SET template = 'ghost' WHERE handle = 3":          "ghost",
	} {
		s := newSaveSlot(t)
		succeed(t, os.WriteFile(s.path, data, 0o644))
		s.edit("PRAGMA ignore_check_constraints = ON; " + edit)
		s.use(func(*store.World) {})
		if err := errors.Join(store.Check(s.path)...); !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), words) {
			t.Errorf("after %s, Check found %v", edit, err)
		}
	}
	sound.edit(`DROP INDEX "account.name"`)
	sound.refused(store.ErrDamaged, `CREATE UNIQUE INDEX "account.name"`)
}

func TestAHandleThatIsOutOfOrderEndsTheSearch(t *testing.T) {
	s := newPostOffice(t).play("INSERT INTO entity (handle) VALUES (40)")
	s.edit(`DROP TABLE stamp;
		CREATE TABLE stamp (handle INTEGER, instance INTEGER, cents INTEGER, PRIMARY KEY (handle, instance));
		INSERT INTO stamp VALUES ('many', 0, 1)`)
	s.refused(store.ErrDamaged, `found "many"`)
}

func TestUpgradeReachesUnloadedRows(t *testing.T) {
	s := newPostOffice(t)
	s.declare(strings.Replace(postOffice, "{name: coins, type: int, min: 0}", "{name: gold, type: float, min: 0}", 1)).generate("account.coins=gold")
	want := func(w *store.World) {
		s.want(w, "SELECT name, gold, typeof(gold) FROM unloaded.account", "ann 10 real")
		s.want(w, "SELECT name FROM account", "bob")
	}
	reader, copier := s.game, s.game
	reader.ReadOnly = true
	copier.From = s.path
	s.untouchedBy(func() {
		for path, o := range map[string]store.Options{s.path: reader, store.Memory: copier, newSaveSlot(t).path: copier} {
			w := openFile(t, path, o)
			want(w)
			succeed(t, w.Close())
		}
	})
	s.use(want)
	succeed(t, errors.Join(store.Check(s.path)...))
	s.byHand(3, "DELETE FROM stamp;").refused(migrations.ErrFailed, "entity 3: letter requires stamp")
}

func TestAnUpgradeThatAddsLeavesUnloadedRowsAlone(t *testing.T) {
	s := newPostOffice(t)
	s.edit("PRAGMA ignore_check_constraints = ON; UPDATE account SET coins = -1 WHERE handle = 1") // Whatever read it would fail.
	added := strings.Replace(postOffice, "{name: coins,", "{name: title, type: string, default: Esq}, {name: coins,", 1)
	s.declare(added + "- {name: parcel, fields: []}").generate().use(func(w *store.World) {
		s.want(w, "SELECT name, title, coins FROM unloaded.account", "ann Esq -1")
	})
}

func TestATradeAndItsUnloadedAuditAreSavedTogether(t *testing.T) {
	s := newPostOffice(t)
	s.byHand(2, "CREATE INDEX trap ON entity (abs(-9223372036854775798 - handle));") // SQLite refuses entity 10.
	const trade = `UPDATE account SET coins = coins - 1; INSERT INTO entity (handle) VALUES (?1);
		INSERT INTO stamp (handle, cents) VALUES (?1, 1); INSERT INTO ecs_unload (handle) VALUES (?1)`
	s.use(func(w *store.World) {
		s.exec(w, trade, 9)
		if err := w.Update(func(tx *store.Tx) error { _, err := tx.Exec(trade, 10); return err }); err == nil {
			t.Error("the save did not fail")
		}
		s.want(w, "SELECT coins, handle FROM (SELECT coins FROM account), unloaded.stamp WHERE cents = 1", "19 9")
	})
	s.wantOutside("SELECT coins, stamp.handle FROM account, stamp WHERE name = 'bob' AND cents = 1", "[19 9]")
}
func TestRefreshTellsUnloadsFromDespawns(t *testing.T) {
	s := newPostOffice(t)
	reader := openFile(t, s.path, store.Options{ReadOnly: true})
	var events []string
	reader.Observe(func(c store.Change[store.Entity]) { events = append(events, fmt.Sprint(c.Kind, " ", c.Handle)) })
	s.play("INSERT INTO ecs_unload (handle) VALUES (2); INSERT INTO ecs_load (handle) VALUES (1); INSERT INTO entity DEFAULT VALUES")
	succeed(t, reader.Refresh())
	slices.Sort(events)
	if got := strings.ToLower(strings.Join(events, ", ")); got != "loaded 1, loaded 3, spawned 4, unloaded 2" {
		t.Errorf("the events are %s", got)
	}
}
