package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestSQLParameters(t *testing.T) {
	w := newSQLFleet(t)
	a := sql.Named("a", "A")
	w.expect("1 2", "SELECT ?, ?", 1, 2)
	w.expect("2 1 2 3", "SELECT ?2, ?1, ?2, ?", 1, 2, 3)
	w.expect("2 1", "SELECT $2, $1", 1, 2)
	w.expect("A 1 A A A", "SELECT :a, ?1, @a, $a, :a", a, 1)
	w.expect("A 1 A 2", "SELECT :a, ?, :a, ?", 1, a, 2)
	w.expect("? :b 1", "SELECT '?', ':b', ? /* ? */ -- :c", 1)
	w.expect("7 8 7", "UPDATE ship SET crew = ? WHERE handle = 1; SELECT crew, ?, ?1 FROM ship LIMIT 1", 7, 8)
	w.expect("A A", "UPDATE ship SET name = :a WHERE handle = 1; SELECT name, :a FROM ship LIMIT 1", a)
	w.expect("1 '; DELETE FROM ship; --\x00é", "SELECT count(*), name FROM (SELECT ? AS name)", "'; DELETE FROM ship; --\x00é")

	w.refuses(store.ErrMisuse, "takes 2 arguments, and got 1", "DELETE FROM gun WHERE ?; SELECT ?", 1)
	w.refuses(store.ErrMisuse, "takes 0 arguments, and got 1", "SELECT 1", 1)
	w.refuses(store.ErrMisuse, "1:12: no argument is named b", "SELECT :a, :b", a)
	w.refuses(nil, "variable number must be between", "SELECT ?0")
}

func TestSQLTakesTheGoTypesOfFields(t *testing.T) {
	w := newSQLFleet(t)
	blue, seal := sqlSide(1), schema.Bytes("a")
	for _, c := range []struct {
		arg  any
		want string
	}{
		{store.Handle(2), "2"}, {true, "1"}, {float32(0.5), "0.5"}, {blue, "'blue'"}, {&blue, "'blue'"}, {seal, "X'61'"}, {&seal, "X'61'"},
		{schema.Bytes(""), "X''"}, {[]byte(nil), "X''"}, {"", "''"}, {nil, "NULL"}, {(*sqlSide)(nil), "NULL"},
		{sql.NullInt64{}, "NULL"}, {&sql.NullString{String: "s", Valid: true}, "'s'"},
	} {
		w.expect(c.want, "SELECT quote(?)", c.arg)
	}
	for _, arg := range []any{math.NaN(), sqlSide(2), schema.Vec2{}, uint64(1 << 63), []int{1}} {
		w.refuses(store.ErrValue, "argument 2", "SELECT ?, ?", 1, arg)
	}
}

func TestSQLResults(t *testing.T) {
	w := newSQLFleet(t)
	w.must(w.Update(func(tx *store.Tx) error {
		for _, c := range []struct {
			text           string
			affected, last int64
		}{
			{"-- nothing", 0, 0},
			{" ; ;/* open", 0, 0},
			{"; \v;", 0, 0},
			{"INSERT INTO entity (x) VALUES (1), (2); -- after the end", 2, 5},
			{"UPDATE ship SET crew = 1; SELECT 1; DELETE FROM gun", 5, 5},
			{"DELETE FROM entity WHERE handle = 1", 1, 5},
		} {
			result, err := tx.Exec(c.text)
			w.must(err)
			affected, _ := result.RowsAffected()
			if last, _ := result.LastInsertId(); affected != c.affected || last != c.last {
				t.Errorf("%s: %d rows and the handle %d, want %d and %d", c.text, affected, last, c.affected, c.last)
			}
		}
		w.expectIn(tx, "", "")
		return nil
	}))
}

func TestSQLKeepsWorkingWithMoreTextsThanItKeeps(t *testing.T) {
	w := newSQLFleet(t)
	w.must(w.View(func(tx *store.Tx) error {
		rows, err := tx.Query("SELECT name FROM ship")
		w.must(err)
		for i := range 1100 {
			w.expectIn(tx, fmt.Sprint(i%600), fmt.Sprint("SELECT ", i%600))
		}
		for range 2 {
			w.expectIn(tx, "70000", "SELECT 1; SELECT length('"+strings.Repeat("a", 70000)+"')")
		}
		n := 0
		for ; rows.Next(); n++ {
		}
		if n != 3 {
			t.Errorf("the first query gave %d rows", n)
		}
		return rows.Err()
	}))
}

func sqlSelects[T any](w sqlWorld, text string, want ...T) {
	w.t.Helper()
	var (
		all   []T
		first T
	)
	w.must(w.View(func(tx *store.Tx) error { return errors.Join(tx.Select(&all, text), tx.Get(&first, text)) }))
	if diff := cmp.Diff(want, all) + cmp.Diff(want[0], first); diff != "" {
		w.t.Errorf("%s (-want +got)\n%s", text, diff)
	}
}

func TestSQLScansIntoGo(t *testing.T) {
	w := newSQLFleet(t)
	w.exec("UPDATE ship SET draught = 0.1, moored = 1, seal = x'00ff', home_x = 4, home_y = 5; INSERT INTO wind VALUES (1, 6, 7)")
	sqlSelects[store.Handle](w, "SELECT target FROM ship", 0, 1, 1)
	sqlSelects[sqlSide](w, "SELECT side FROM ship", 0, 1, 1)
	sqlSelects(w, "SELECT side FROM ship LIMIT 1", "red")
	sqlSelects(w, "SELECT seal FROM ship LIMIT 1", []byte{0, 255})
	sqlSelects(w, "SELECT x, y, z FROM position WHERE handle = 2", store.Position{X: 3})
	sqlSelects(w, "SELECT x, y FROM wind", struct{ Wind schema.Vec2 }{schema.Vec2{X: 6, Y: 7}})
	sqlSelects(w, "SELECT max(crew) FROM ship WHERE 0", sql.NullInt64{})

	type tagged struct {
		Guns int `db:"gun_count"`
		Side *sqlSide
	}
	sqlSelects(w, "SELECT 2 AS GunCount, NULL AS side UNION ALL SELECT 3, 'blue'", tagged{2, nil}, tagged{3, new(sqlSide(1))})

	type Ship = sqlShip
	type row struct {
		Handle store.Handle
		Ship
	}
	sqlSelects(w, "SELECT * FROM ship WHERE handle = 2", row{2, Ship{"Bee", 1, 10, 2, 0.1, true, "\x00\xff", schema.Vec2{X: 4, Y: 5}, 1}})

	for want, get := range map[string]func(*store.Tx) error{
		`"green" is not a value of store_test.sqlSide`: func(tx *store.Tx) error { return tx.Get(new(sqlSide), "SELECT 'green'") },
		"missing destination name max_crew":            func(tx *store.Tx) error { return tx.Get(new(tagged), "SELECT max_crew FROM ship") },
		"missing destination name x":                   func(tx *store.Tx) error { return tx.Get(new(struct{ A, B schema.Vec2 }), "SELECT 1 AS x") },
	} {
		if err := w.View(get); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSQLStructScanMatchesNamesAsGetDoes(t *testing.T) {
	w := newSQLFleet(t)
	w.must(w.View(func(tx *store.Tx) error {
		rows, err := tx.Query("SELECT max_crew, crew AS HANDS, name FROM ship")
		w.must(err)
		var got struct {
			MaxCrew, Hands int
			Title          string `db:"Name"`
		}
		if rows.Next(); rows.StructScan(&got) != nil || fmt.Sprint(got) != "{10 1 Ark}" {
			t.Errorf("got %v", got)
		}
		return nil
	}))
}

// Whatever the text, it gives an error with a place or keeps the rules, and never panics.
func FuzzSQL(f *testing.F) {
	for _, text := range slices.Sorted(maps.Keys(sqlPlans)) {
		f.Add(text)
	}
	f.Add(sqlFleet)
	f.Add("; \v; INSERT INTO main.entity (x) VALUES (?1), (:a); /* open")
	f.Add("WITH a AS (SELECT 1) UPDATE gun SET instance = 1 - instance, handle = 2 FROM a; PRAGMA table_info(gun)")
	s := sqlSchema(f)
	f.Fuzz(func(t *testing.T, text string) {
		w := openSQLWorld(t, store.Memory, store.Options{Schema: s, Init: sqlExec(sqlFleet)})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := w.UpdateContext(ctx, sqlExec(text))
		_, placed := errors.AsType[*store.SQLError](err)
		if _, rule := errors.AsType[*store.RuleError](err); err != nil && (!placed && !rule && ctx.Err() == nil || strings.Contains(err.Error(), "SQL panicked")) {
			t.Error(err)
		}
		w.expect("0", "SELECT count(*) FROM ship WHERE crew > max_crew OR handle NOT IN (SELECT handle FROM entity)")
	})
}
