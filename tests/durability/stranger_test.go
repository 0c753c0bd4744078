package durability

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"

// counting starts a statement with the table n, whose column i runs from 1 to last.
func counting(last int) string {
	return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d) ", last)
}

// repeated joins n copies of text, with @ as 1 to n and ^ as the number before.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := 1; i <= n; i++ {
		all.WriteString(strings.NewReplacer("@", fmt.Sprint(i), "^", fmt.Sprint(i-1)).Replace(text))
	}
	return all.String()
}

func declare(table, name, rest string) string {
	return fmt.Sprintf(`INSERT INTO %s VALUES ('%s', '{"name":"%[2]s",%s}');`, table, name, rest)
}

func wideFields() string {
	return `"fields":[{"name":"f0","type":"float"}` + repeated(999, `,{"name":"f@","type":"float"}`) + "]"
}

// Each of these would run for ever, or take more memory than a machine has, if it were not refused.
func TestAStrangersFileIsRefused(t *testing.T) {
	const forge = "PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES "
	world := closedWorld(t, 0)
	for name, c := range map[string]struct{ sql, words string }{
		"a huge slot":     {"UPDATE entity SET slot = 1 << 40 WHERE handle = 7", "entity 7 has the slot 1099511627776"},
		"a negative slot": {"UPDATE entity SET slot = -1 WHERE handle = 7", "entity 7 has the slot -1"},
		"a trigger":       {"CREATE TRIGGER spy AFTER UPDATE ON ecs_state BEGIN " + endless + "; END", "the trigger spy"},
		"a view for a component": {
			"DROP TABLE health; CREATE VIEW health (handle, points) AS SELECT 1, (" + endless + ")", "the table health is missing",
		},
		"a view for the counters":   {"DROP TABLE ecs_state; CREATE VIEW ecs_state (features) AS " + endless, "ecs_state is missing"},
		"a view for the format":     {"DROP TABLE ecs_format; CREATE VIEW ecs_format (version_id) AS " + endless, "ecs_format is missing"},
		"a view for a pragma":       {"CREATE VIEW pragma_table_xinfo AS " + endless, "hides one of SQLite's own"},
		"a virtual table":           {"CREATE VIRTUAL TABLE words USING fts5(text)", "virtual tables"},
		"a generated field":         {"ALTER TABLE health ADD COLUMN twice INT AS (2 * points)", "health.twice is a generated column"},
		"a costly generated column": {"CREATE TABLE t (a, b AS (zeroblob(a)))", "computes with zeroblob()"},
		"a costly index":            {"CREATE TABLE t (a); CREATE INDEX i ON t (printf('%.*c', a, 'x'))", "computes with printf()"},
		"generated columns that double": {
			"CREATE TABLE t (c0); PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE TABLE t (c0" +
				repeated(60, ", c@ AS (c^ + c^)") + ")' WHERE name = 't'",
			"another generated column",
		},
		"a second statement":        {forge + "('view', 'v', 'v', 0, 'CREATE VIEW v AS SELECT 1; ATTACH ''other.db'' AS o')", "malformed"},
		"a table that runs a query": {forge + "('table', 't', 't', 2, 'CREATE TABLE t AS " + endless + "')", "damaged"},
		"a name with SQL in it": {
			declare("ecs_declarations", `a\"; DROP TABLE entity; --`, `"storage":"transient"`), "cannot name a component",
		},
		"a bound with SQL in it": {
			declare("ecs_declarations", "a", `"storage":"transient","fields":[{"name":"b","type":"int","min":"0); DROP TABLE entity; --"}]`),
			"a.b",
		},
		"a template that is a path": {declare("ecs_templates", "../up", `"parts":[]`), "cannot name a template"},
		"templates in a ring": {
			declare("ecs_templates", "a", `"parent":"b"`) + declare("ecs_templates", "b", `"parent":"a"`), "cycle",
		},
		"a declaration nested without end": {
			declare("ecs_templates", "a", `"parts":[{"component":"health","values":{"points":`+strings.Repeat("[", 20000)), "cannot be read",
		},
		"templates that multiply": {
			declare("ecs_declarations", "wide", `"storage":"transient","multiple":true,`+wideFields()) +
				declare("ecs_templates", "t0", `"parts":[{"component":"wide","instances":[{}`+strings.Repeat(",{}", 20000)+"]}]") +
				counting(2000) + `INSERT INTO ecs_templates SELECT 't' || i, json_object('name', 't' || i, 'parent', 't0') FROM n`,
			"values in all",
		},
		"wide transient rows in scattered slots": {
			declare("ecs_declarations", "wide", `"storage":"transient",`+wideFields()) +
				declare("ecs_templates", "t", `"parts":[{"component":"wide"}]`) +
				counting(20000) + "INSERT INTO entity SELECT 1000 + i, 1024 + 256 * i, 't' FROM n",
			"more memory than",
		},
		"a long transient list for each entity": {
			declare("ecs_declarations", "list", `"storage":"transient","multiple":true,"fields":[{"name":"n","type":"int","min":"0"}]`) +
				declare("ecs_templates", "t", `"parts":[{"component":"list","instances":[{}`+strings.Repeat(",{}", 16000)+"]}]") +
				counting(50000) + "INSERT INTO entity SELECT 1000 + i, 1024 + i, 't' FROM n",
			"more memory than",
		},
		"a default that every row borrows": {
			"CREATE TABLE t (a);" + counting(10000) + "INSERT INTO t SELECT i FROM n; ALTER TABLE t ADD COLUMN b DEFAULT '" +
				strings.Repeat("x", 1<<20) + "'",
			"more memory than",
		},
	} {
		t.Run(name, func(t *testing.T) { rejected(t, world.edited(t, c.sql), store.ErrDamaged, c.words) })
	}
}

// What a file may have is carried along, and runs only when users' SQL asks for it.
func TestAStrangersCodeDoesNotRun(t *testing.T) {
	var o oracle
	path := closedWorld(t, 0).edited(t, `
		CREATE VIEW forever AS `+endless+`;
		CREATE VIEW v0 AS SELECT 1 AS a;`+repeated(40, "CREATE VIEW v@ AS SELECT x.a FROM v^ x, v^ y;")+`
		CREATE TABLE checked (a DEFAULT (zeroblob(2000000000)) CHECK (length(zeroblob(a))), b AS (a + 1), c AS (abs(a)));
		CREATE TRIGGER "ecs_guard.0" AFTER UPDATE ON ecs_state BEGIN `+endless+`; END;
		PRAGMA ignore_check_constraints = ON; INSERT INTO checked VALUES (2000000000)`)
	g := playing(t, path, store.Options{}, 5)
	must(t, errors.Join(g.Backup(path+".bak"), g.View(func(tx *store.Tx) error { return tx.Get(new(int), "SELECT a FROM checked") })))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := g.Tick(ctx, 1, func(tx *store.Tx) error {
		tx.Despawn(1)
		return tx.Get(new(int), "SELECT * FROM forever")
	})
	refused(t, err, context.DeadlineExceeded, "")
	must(t, errors.Join(g.steps(5), g.Close()))
	o.expect(t, path, 10, 10)
	o.expect(t, path+".bak", 5, 5)
}

func TestAStrangersViewsHaveNoMorePowerThanSQL(t *testing.T) {
	path := closedWorld(t, 0).edited(t, `
		CREATE VIEW extension AS SELECT load_extension('nothing');
		CREATE VIEW pages AS SELECT data FROM sqlite_dbpage;
		CREATE VIEW engine AS SELECT data FROM ecs_journal;
		CREATE VIEW luck AS SELECT random();
		CREATE VIEW clock AS SELECT unixepoch('now');
		CREATE VIEW healthy AS SELECT * FROM health;
		CREATE TABLE prices (price)`)
	g := playing(t, path, store.Options{}, 0)
	run := func(sql string) error {
		return g.Tick(t.Context(), 1, func(tx *store.Tx) error { _, err := tx.Exec(sql); return err })
	}
	must(t, run("SELECT * FROM healthy, prices"))
	for _, sql := range []string{
		"SELECT * FROM extension", "SELECT * FROM pages", "SELECT * FROM engine", "SELECT * FROM luck", "SELECT * FROM clock",
		"DELETE FROM healthy", "INSERT INTO prices VALUES (1)", "VACUUM INTO '" + filepath.Join(filepath.Dir(path), "other.db") + "'",
	} {
		if err := run(sql); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
	must(t, g.Close())
	if names(t, path) != "world.db" {
		t.Errorf("the folder has %s", names(t, path))
	}
}

func TestTheHighestSlotCostsLittle(t *testing.T) {
	path := closedWorld(t, 0).edited(t, "UPDATE entity SET slot = (1 << 26) - 1 WHERE handle = 7")
	before := footprintOf(path)
	g := playing(t, path, store.Options{}, 5)
	if grown := footprintOf(path).HeapKB - before.HeapKB; grown > 32<<10 {
		t.Errorf("the world takes %d KB", grown)
	}
	must(t, g.Close())
}
