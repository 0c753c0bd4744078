package store_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

func TestSQLRefusalsSayWhatToWriteInstead(t *testing.T) {
	w := newSQLFleet(t)
	copied := filepath.Join(t.TempDir(), "copy.db")
	for advice, texts := range map[string][]string{
		"WHERE NOT EXISTS": {"INSERT OR IGNORE INTO wind (handle) VALUES (1)", "update /* */ or\nignore ship set crew = 1", "UPDATE OR \vIGNORE ship SET crew = 1"},
		"UPDATE the rows that are there": {
			"INSERT OR REPLACE INTO wind (handle) VALUES (1)", "REPLACE INTO wind (handle) VALUES (1)", "UPDATE OR REPLACE ship SET crew = 1",
			"WITH h AS (SELECT 1) REPLACE INTO wind (handle) SELECT * FROM h", "INSERT INTO wind (handle) VALUES (1) ON CONFLICT DO NOTHING",
			"INSERT INTO wind (handle) VALUES (1) ON CONFLICT (handle) DO UPDATE SET x = 1",
		},
		"last_insert_rowid()": {"INSERT INTO entity DEFAULT VALUES RETURNING handle", "UPDATE ship SET crew = 1 RETURNING *", "DELETE FROM ship RETURNING *"},
		"use Try":             {"BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT a", "RELEASE a", "DELETE FROM ship; commit"},
		"a migration": {
			"CREATE TABLE t (a)", "CREATE TEMP VIEW v AS SELECT 1", "DROP TABLE ship", "ALTER TABLE ship RENAME TO boat", "EXPLAIN DROP TABLE ship",
			"CREATE TRIGGER t AFTER INSERT ON ship BEGIN SELECT 1; END", "CREATE VIRTUAL TABLE t USING ecsql(0)",
		},
		"on no file":                {"ATTACH '" + copied + "' AS other", "DETACH main", "VACUUM INTO '" + copied + "'", "ANALYZE", "REINDEX"},
		"table_info":                {"PRAGMA writable_schema = ON", "EXPLAIN PRAGMA query_only = ON", "PRAGMA main.hard_heap_limit = 1", "SELECT * FROM pragma_optimize"},
		"not entity or a component": {"DELETE FROM near", "INSERT INTO nearest (handle) VALUES (1)"},
		"engine's own":              {"SELECT x FROM ecs_spawn", "SELECT * FROM ECS_SPAWN WHERE x > 1", "UPDATE ecs_spawn SET x = 1", "DELETE FROM ecs_spawn"},
	} {
		for _, text := range texts {
			w.refuses(store.ErrMisuse, advice, text)
		}
	}
	for _, text := range []string{"DELETE FROM sqlite_schema", "UPDATE sqlite_temp_schema SET sql = ''"} {
		w.refuses(nil, "may not be modified", text)
	}
	w.refuses(nil, "not authorized", "SELECT load_extension('none')")
	w.refuses(nil, "no such table", "SELECT * FROM ecs_state")
	if _, err := os.Stat(copied); err == nil {
		t.Error("SQL made a file")
	}
}

func TestSQLThatOnlyLooksForbiddenRuns(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("OR IGNORE; RETURNING b", `SELECT 'OR IGNORE; RETURNING' AS "returning", replace('a', 'a', 'b') -- REPLACE INTO`)
	w.expect("1", "SELECT 1 FROM (SELECT 1 AS conflict, 0 AS ignore) JOIN ship ON conflict WHERE handle = 1 OR ignore")
	w.expect("3", "UPDATE OR ABORT ship SET crew = 1; UPDATE OR FAIL ship SET crew = 1; UPDATE OR ROLLBACK ship SET crew = 1; SELECT sum(crew) FROM ship")
	w.expect("handle INTEGER; instance INTEGER; calibre INTEGER", "SELECT name, type FROM pragma_table_info('gun')")
	w.expect("0 handle INTEGER 0 <nil> 0; 1 group TEXT 0 <nil> 0", `PRAGMA table_info("order")`)
	w.expect("Ark; Cog", "SELECT name FROM json_each('[1, 3]') JOIN ship ON handle = value")
}

func TestSQLInAViewCannotWrite(t *testing.T) {
	w := newSQLFleet(t)
	for _, text := range []string{"DELETE FROM ship WHERE 0", "INSERT INTO entity DEFAULT VALUES", "WITH a AS (SELECT 1) UPDATE wind SET x = 1", "SELECT 1; DELETE FROM gun"} {
		for _, fn := range []func(*store.Tx) error{sqlExec(text), func(tx *store.Tx) error { _, err := tx.Query(text); return err }} {
			if err := w.View(fn); !errors.Is(err, store.ErrReadOnly) {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
	w.must(w.View(sqlExec("EXPLAIN QUERY PLAN DELETE FROM ship")))
}

func TestSQLErrorsNameTheirPlace(t *testing.T) {
	w := newSQLFleet(t)
	for text, want := range map[string]string{
		"SELEC 1":               `1:1: near "SELEC": syntax error`,
		"\ufeffSELECT 'é', , 1": `1:13: near ",": syntax error`,
		"SELECT 1;\r\n-- two\r\n  SELECT crw FROM ship":   `3:10: no such column: crw; did you mean "crew"?`,
		"SELECT *\nFROM ships":                            `2:6: no such table: ships; did you mean "ship"?`,
		"SELECT * FROM neerest(1, 2)":                     `1:15: no such table: neerest; did you mean "nearest"?`,
		"SELECT s.nmae FROM ship s":                       `1:8: no such column: s.nmae; did you mean "name"?`,
		"UPDATE ship SET maxcrew = 1":                     `1:17: no such column: maxcrew; did you mean "max_crew"?`,
		"INSERT INTO gun (handle, caliber) VALUES (1, 1)": `1:26: table gun has no column named caliber; did you mean "calibre"?`,
		"INSERT INTO entity (x) VALUES (?7 + oops)":       `1:37: no such column: oops`,
		"SELECT nois(1)":                                  `1:8: no such function: nois; did you mean "noise"?`,
		"SELECT handle FROM ship, gun":                    `1:8: ambiguous column name: handle`,
		"SELECT 1; SELECT :dt, :tick, :td":                `1:30: a script has no parameters but :dt and :tick`,
		"SELECT ?":                                        `1:8: a script has no parameters but :dt and :tick`,
		"SELECT * FROM near(1, 2)":                        `1:15: near takes three numbers, from tables that come before it: near(x, y, radius)`,
		"SELECT (1":                                       `1:10: incomplete input`,
		"SELECT 'a":                                       `1:8: unrecognized token: "'a"`,
		"SELECT 1 \x00; DELETE FROM ship":                 `1:10: SQL cannot hold a NUL; pass such text as a parameter`,
		"SELECT 1;\nINSERT OR IGNORE INTO gun":            `2:8: OR IGNORE is not allowed: leave those rows out with WHERE NOT EXISTS (…)`,
		`SELECT * FROM ship WHERE name = "Ark"`:           `1:33: no such column: "Ark" - should this be a string literal in single-quotes?`,
	} {
		_, err := w.Prepare("a.sql", text)
		if _, placed := errors.AsType[*store.SQLError](err); !placed || err.Error() != "a.sql:"+want {
			t.Errorf("%q\n got: %v\nwant: a.sql:%s", text, err, want)
		}
	}
	w.refuses(nil, "SQL at 2:3: malformed JSON", "DELETE FROM gun;\n  SELECT json(name) FROM ship")
	w.refuses(store.ErrValue, "SQL at 1:11: entity 1: ship.crew", "SELECT 1; UPDATE ship SET crew = 'x'")
}

func TestSQLErrorsStick(t *testing.T) {
	w := newSQLFleet(t)
	var n int
	for want, fn := range map[string]func(*store.Tx){
		"no such table":       func(tx *store.Tx) { _, _ = tx.Exec("DELETE FROM nowhere") },
		"converting":          func(tx *store.Tx) { _ = tx.Get(&n, "SELECT name FROM ship") },
		"must pass a pointer": func(tx *store.Tx) { _ = tx.Select(nil, "SELECT name FROM ship") },
		"malformed JSON": func(tx *store.Tx) {
			rows, err := tx.Query("SELECT json(iif(handle = 3, name, 1)) FROM ship")
			for w.must(err); rows.Next(); {
			}
		},
	} {
		err := w.Update(func(tx *store.Tx) error { w.must(sqlExec("DELETE FROM gun")(tx)); fn(tx); return nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	w.expect("2", "SELECT count(*) FROM gun")
	w.must(w.Update(func(tx *store.Tx) error {
		if err := tx.Get(&n, "SELECT 1 WHERE 0"); !errors.Is(err, sql.ErrNoRows) {
			t.Errorf("got %v", err)
		}
		return nil
	}))
}

func TestSQLNeedsALiveTransactionOfItsWorld(t *testing.T) {
	w := newSQLFleet(t)
	foreign, err := newSQLFleet(t).Prepare("a.sql", "DELETE FROM gun")
	w.must(err)
	var ended *store.Tx
	w.must(w.Update(func(tx *store.Tx) error { ended = tx; return sqlExec("SELECT 1")(tx) }))
	for name, err := range map[string]error{
		"ended":   sqlExec("DELETE FROM gun")(ended),
		"foreign": w.Update(func(tx *store.Tx) error { return tx.Run(foreign) }),
		"nil":     w.Update(func(tx *store.Tx) error { return tx.Run(nil) }),
		"parallel": w.Update(func(tx *store.Tx) error {
			return tx.Parallel([]store.Node{tx.Space(store.Condition{})}, func(_ int, tx *store.Tx) error { return sqlExec("SELECT 1")(tx) })
		}),
	} {
		if !errors.Is(err, store.ErrMisuse) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
