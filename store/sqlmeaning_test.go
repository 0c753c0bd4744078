package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store"
)

func TestSQLJoinsKeepALookupColumnsCollation(t *testing.T) {
	w := openSQLWorld(t, store.Memory, sqlMigrated(t, `
		CREATE TABLE banned (name TEXT COLLATE NOCASE, side TEXT COLLATE RTRIM);
		INSERT INTO banned VALUES ('BEE', 'blue  ');`))
	w.expect("2", "SELECT handle FROM banned JOIN ship USING (name)")
	w.expect("2; 3", "SELECT handle FROM banned CROSS JOIN ship USING (side)")
	w.expect("2", "SELECT handle FROM banned NATURAL LEFT JOIN ship")
	w.expect("", "SELECT handle FROM ship JOIN banned USING (name)")
	w.expect("2", "SELECT handle FROM ship WHERE name IN (SELECT 'BEE' COLLATE NOCASE)")
	w.expect("2; 3", "SELECT handle FROM ship WHERE name > 'ARK' COLLATE NOCASE")
}

func TestSQLReadsATimeAsATime(t *testing.T) {
	w := newSQLFleet(t)
	at := time.Date(2024, 3, 1, 0, 30, 5, 250e6, time.FixedZone("east", 3600))
	for _, arg := range []any{at, &at, sql.NullTime{Time: at, Valid: true}} {
		w.expect("2024-02-29 23:30:05 1.70924940525e+09", "SELECT datetime(?1), unixepoch(?1, 'subsec')", arg)
	}
	w.must(w.View(func(tx *store.Tx) error {
		var back time.Time
		w.must(tx.Get(&back, "SELECT ?", at))
		if !back.Equal(at) {
			t.Errorf("%v came back as %v", at, back)
		}
		return nil
	}))
}

func TestSQLScansWhatEqualsTheGoType(t *testing.T) {
	w := newSQLFleet(t)
	w.must(w.View(func(tx *store.Tx) error {
		var whole int
		var record struct {
			Small    uint32
			Optional *int64
			Null     sql.NullInt64
			Target   store.Handle
		}
		var targets []*int
		w.must(tx.Get(&whole, "SELECT round(2e6)"))
		w.must(tx.Get(&record, "SELECT 3e9 AS small, 1e18 AS optional, 2e6 AS 'null', target FROM ship WHERE handle = 1"))
		w.must(tx.Select(&targets, "SELECT target FROM ship"))
		if whole != 2e6 || record.Small != 3e9 || *record.Optional != 1e18 || record.Null.Int64 != 2e6 || record.Target != 0 {
			t.Errorf("got %v and %+v", whole, record)
		}
		if len(targets) != 3 || targets[0] != nil || *targets[2] != 1 {
			t.Errorf("got the targets %v", targets)
		}
		return nil
	}))
	if err := w.View(func(tx *store.Tx) error { return tx.Get(new(int), "SELECT 2.5") }); err == nil {
		t.Error("2.5 was scanned into an int")
	}
}

func TestSQLDoesNotMultiplyChainedSubqueries(t *testing.T) {
	const links = 40
	w := newSQLFleet(t)
	aliased, listed, nested := "WITH c0 AS (SELECT crew AS x FROM ship)", "WITH c0(x0) AS (SELECT crew FROM ship)", "SELECT crew AS x FROM ship"
	for i := 1; i <= links; i++ {
		aliased += fmt.Sprintf(", c%d AS (SELECT x + x AS x FROM c%d)", i, i-1)
		listed += fmt.Sprintf(", c%d(x%[1]d) AS (SELECT max(x%d, 0) + x%[2]d FROM c%[2]d)", i, i-1)
		nested = "SELECT x + x x FROM (" + nested + ")"
	}
	want := fmt.Sprint(int64(3) << links)
	w.expect(want, fmt.Sprintf("%s SELECT * FROM c%d WHERE x > 2 << %[2]d", aliased, links))
	w.expect(want, fmt.Sprintf("%s SELECT max(x%d) FROM c%[2]d", listed, links))
	w.expect(want, "SELECT max(x) FROM ("+nested+")")
	w.expect("0", "SELECT count(*) FROM ("+strings.Repeat("SELECT * FROM (", 3)+"SELECT 1 WHERE 0))))")
}

func TestSQLSearchesTextAsSQLiteDoesInLinearTime(t *testing.T) {
	w := newSQLFleet(t)
	plain, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	w.must(err)
	defer plain.Close()
	values := []string{"NULL", "''", "'a'", "'né né'", "'é'", "' n'", "1.5", "15", "5", "x''", "x'c3a9'", "x'6ec3a9'", "char(0)", "'a' || char(0) || 'a'"}
	for _, a := range values {
		for _, b := range values {
			query := fmt.Sprintf(`SELECT quote(instr(%s, %s)) || typeof(replace(%[1]s, %[2]s, 'xy')) || hex(replace(%[1]s, %[2]s, 'xy')) ||
				quote(replace(%[1]s, %[2]s, NULL)) || hex(replace('a5', 5, %[2]s))`, a, b)
			var want string
			w.must(plain.Get(&want, query))
			w.expect(want, query)
		}
	}
	long := strings.Repeat("a", 8<<20)
	w.expect("0 1", "SELECT instr(?1, ?2), replace(?1, ?2, '') = ?1", long, long[:4<<20]+"b")
	if err := w.Update(sqlExec("SELECT replace(?1, 'a', ?1)", long)); !errors.Is(err, store.ErrValue) {
		t.Errorf("a replacement beyond the limit gave %v", err)
	}
}

func TestSQLHasInsertedNothingInAnEmptyWorld(t *testing.T) {
	openSQLWorld(t, store.Memory, store.Options{}).expect("0", "SELECT last_insert_rowid()")
}
