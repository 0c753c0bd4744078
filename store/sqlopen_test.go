package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/store"
)

// stream calls fn after each row of a query, and prints the rows as show does.
func (w sqlWorld) stream(tx *store.Tx, text string, fn func()) string {
	w.t.Helper()
	rows, err := tx.Query(text)
	w.must(err)
	var lines []string
	for rows.Next() {
		values, err := rows.SliceScan()
		if w.must(err); len(lines) > 100 {
			w.t.Fatalf("%s does not end", text)
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintln(values...), "\n"))
		fn()
	}
	w.must(rows.Err())
	return strings.Join(lines, "; ")
}

func TestSQLRowsStayOpenThroughWrites(t *testing.T) {
	queries := map[string]string{
		"scan":    "SELECT handle, name FROM ship",
		"index":   "SELECT handle, name FROM ship WHERE side = 'blue'",
		"column":  "SELECT handle, name FROM ship WHERE max_crew = 10",
		"area":    "SELECT handle, name FROM position CROSS JOIN ship USING (handle) WHERE x BETWEEN -1 AND 20 AND y BETWEEN -1 AND 1",
		"nearest": "SELECT handle, name FROM nearest(0, 0) JOIN ship USING (handle)",
		"entity":  "SELECT handle, name FROM entity CROSS JOIN ship USING (handle)",
	}
	const spawn = "INSERT INTO entity (x) VALUES (5); INSERT INTO ship (handle, name, side) VALUES (last_insert_rowid(), last_insert_rowid(), 'blue')"
	undone := func(text string) func(*store.Tx) error {
		return func(tx *store.Tx) error {
			if tx.Try(sqlExec(text)) == nil {
				return errors.New("the Try did not fail")
			}
			return nil
		}
	}
	writes := []struct {
		name  string
		write func(*store.Tx) error
		last  string
	}{
		{"spawn", sqlExec(spawn), "; 3 Cog"},
		{"change", sqlExec("UPDATE ship SET name = 'Cob' WHERE handle = 3"), "; 3 Cob"},
		{"move", sqlExec("UPDATE position SET x = x + 1; SELECT * FROM near(0, 0, 9)"), "; 3 Cog"},
		{"remove", sqlExec("DELETE FROM ship WHERE handle = 3"), ""},
		{"despawn and spawn", func(tx *store.Tx) error { tx.Despawn(3); return sqlExec(spawn)(tx) }, ""},
		{"broken rule", undone("DELETE FROM entity WHERE handle = 3; UPDATE ship SET crew = -1"), "; 3 Cog"},
		{"failed statement", undone(spawn + "; UPDATE ship SET crew = iif(handle < 3, 0, 'x')"), "; 3 Cog"},
	}
	w := newSQLFleet(t)
	for access, query := range queries {
		for _, c := range writes {
			_ = w.Update(func(tx *store.Tx) error {
				got := strings.TrimPrefix(w.stream(tx, query, func() { w.must(c.write(tx)) }), "1 Ark; ")
				if want := "2 Bee" + c.last; got != want {
					t.Errorf("%s, %s: got %q, want %q", access, c.name, got, want)
				}
				return errors.New("the next case needs the same world")
			})
		}
	}
}

func TestSQLOuterRowOutlivesItsEntity(t *testing.T) {
	for outer, want := range map[string]string{
		"SELECT s.name, n FROM ship s CROSS JOIN two WHERE s.handle = 1":                      "Ark 1; Ark 2",
		"SELECT g.calibre, n FROM gun g CROSS JOIN two":                                       "9 1; 9 2; 12 1; 12 2",
		"SELECT e.handle, e.template, n FROM entity e CROSS JOIN two WHERE template NOT NULL": "1 raft 1; 1 raft 2",
	} {
		w := newSQLFleet(t)
		w.must(w.Update(func(tx *store.Tx) error {
			w.must(sqlExec("UPDATE ship SET crew = 4; UPDATE entity SET template = 'raft' WHERE handle = 1")(tx))
			if got := w.stream(tx, "WITH two(n) AS (VALUES (1), (2)) "+outer, func() { tx.Despawn(1) }); got != want {
				t.Errorf("%s: got %q, want %q", outer, got, want)
			}
			return nil
		}))
	}
}

func TestSQLStatementNestsInItself(t *testing.T) {
	w := newSQLFleet(t)
	const text = "SELECT name FROM ship WHERE crew > 1"
	w.must(w.View(func(tx *store.Tx) error {
		var descend func(depth int)
		descend = func(depth int) {
			got := w.stream(tx, text, func() {
				var names []string
				if w.must(errors.Join(sqlExec(text)(tx), tx.Select(&names, text))); len(names) != 2 {
					t.Errorf("Select gave %q", names)
				} else if depth > 0 {
					descend(depth - 1)
				}
			})
			if got != "Bee; Cog" {
				t.Errorf("at depth %d: %q", depth, got)
			}
		}
		descend(3)
		return nil
	}))
}

func TestSQLRowsEndWithTheirTransaction(t *testing.T) {
	w := newSQLFleet(t)
	var ended []*sqlx.Rows
	open := func(tx *store.Tx) {
		rows, err := tx.Query("SELECT name FROM ship")
		if w.must(err); !rows.Next() {
			t.Fatal("no rows")
		}
		ended = append(ended, rows)
	}
	w.must(w.Update(func(tx *store.Tx) error {
		_ = tx.Try(func(tx *store.Tx) error { open(tx); return errors.New("undone") })
		if ended[0].Next() {
			t.Error("rows outlived the Try that they were opened in")
		}
		open(tx)
		return nil
	}))
	func() {
		defer func() { _ = recover() }()
		_ = w.Update(func(tx *store.Tx) error { open(tx); panic("boom") })
	}()
	for i, rows := range ended {
		if rows.Next() {
			t.Errorf("query %d is still open", i)
		}
	}
	w.expect("Ark; Bee; Cog", "SELECT name FROM ship")
}
