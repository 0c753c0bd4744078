package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestSQLSpawns(t *testing.T) {
	w := newSQLFleet(t)
	const spawned = "; SELECT handle, template, x, y, z, calibre FROM entity LEFT JOIN position USING (handle) LEFT JOIN gun USING (handle) WHERE handle = last_insert_rowid()"
	for _, c := range [][2]string{
		{"INSERT INTO entity DEFAULT VALUES", "4 <nil> <nil> <nil> <nil> <nil>"},
		{"INSERT INTO entity (y) VALUES ('2')", "5 <nil> 0 2 0 <nil>"},
		{"INSERT INTO entity (template) VALUES ('raft')", "6 raft 7 8 9 6"},
		{`INSERT INTO main."Entity" (template, x, z) VALUES ('raft', 1, NULL)`, "7 raft 1 8 9 6"},
		{"WITH n(i) AS (VALUES (1), (2)) INSERT INTO[entity](x) SELECT i FROM n", "9 <nil> 2 0 0 <nil>"},
		{"INSERT INTO entity VALUES (50, NULL, 'raft')", "50 raft 7 8 9 6"},
		{"INSERT INTO entity AS e (handle) VALUES (60), (NULL)", "61 <nil> <nil> <nil> <nil> <nil>"},
		{"INSERT INTO entity (rowid) VALUES (70)", "70 <nil> <nil> <nil> <nil> <nil>"},
		{"INSERT INTO entity DEFAULT VALUES; INSERT INTO gun (handle, calibre) VALUES (last_insert_rowid(), 3)", "71 <nil> <nil> <nil> <nil> 3"},
		{"SELECT 1", "71 <nil> <nil> <nil> <nil> 3"},
	} {
		w.expect(c[1], c[0]+spawned)
	}
	w.expect("28", "INSERT INTO entity (template) SELECT template FROM entity; SELECT count(*) FROM entity")

	w.refuses(store.ErrExists, "have been given out", "DELETE FROM entity WHERE handle = 50; INSERT INTO entity (handle) VALUES (50)")
	w.refuses(store.ErrExists, "already alive", "INSERT INTO entity (handle) VALUES (500), (500)")
	w.refuses(store.ErrValue, "cannot be a handle", "INSERT INTO entity (handle) VALUES (9007199254740993)")
	w.refuses(store.ErrValue, "cannot be a handle", "INSERT INTO entity (handle) VALUES (9223372036854775807), (NULL)")
	w.refuses(store.ErrMisuse, "slot", "INSERT INTO entity (slot) VALUES (99)")
	w.refuses(store.ErrValue, `position.x: "far" is not a number`, "INSERT INTO entity (x) VALUES ('far')")
	w.refuses(nil, `did you mean "raft"`, "INSERT INTO entity (template) VALUES ('rafts')")
	w.refuses(nil, "table entity has no column named w", "INSERT INTO entity (w) VALUES (1)")
}

func TestSQLDespawnsAndRelabels(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("2 raft 0", "UPDATE entity SET template = 'raft' WHERE handle = 2; SELECT handle, template, count(calibre) FROM entity LEFT JOIN gun USING (handle) WHERE template NOT NULL")
	w.refuses(store.ErrMisuse, "never change", "UPDATE entity SET handle = 9 WHERE handle = 1")
	w.refuses(store.ErrMisuse, "never change", "UPDATE entity SET slot = slot + 1")
	w.refuses(store.ErrMisuse, "rowid", "UPDATE ship SET rowid = 9")
	w.expect("2 <nil> 0; 3 <nil> 0", "DELETE FROM entity WHERE handle = 1; SELECT handle, target, (SELECT count(*) FROM gun) FROM ship")
	w.expect("0", "DELETE FROM entity; SELECT count(*) FROM position")
}

func TestSQLUpdateReadsTheWorldAsItWas(t *testing.T) {
	// Plain SQLite gives three zeros, as each row sees the one before it changed.
	newSQLFleet(t).expect("0; 1; 2", `UPDATE ship SET crew = coalesce((SELECT crew FROM ship s WHERE s.handle = ship.handle - 1), 0);
		SELECT crew FROM ship`)
	newSQLFleet(t).expect("1 Cog; 2 Bee; 3 Ark", "UPDATE ship SET handle = 4 - handle; SELECT handle, name FROM ship")
}

func TestSQLNullInAnInsertIsTheDefault(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("4  red 10 5 0 0 [] 0 0 <nil>", `INSERT INTO entity DEFAULT VALUES;
		INSERT INTO ship VALUES (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL); SELECT * FROM ship WHERE handle = 4`)
	w.refuses(store.ErrValue, "entity 1: ship.crew: cannot be NULL", "UPDATE ship SET crew = NULL")
	w.refuses(store.ErrNoEntity, "needs the handle of an entity", "INSERT INTO wind (x) VALUES (1)")
}

func TestSQLRulesAreCheckedAtCommit(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("Bee 1; Ark 2; Cog 3", `UPDATE ship SET crew = crew - 100; UPDATE ship SET name = 'Bee' WHERE handle = 1;
		UPDATE ship SET name = 'Ark' WHERE handle = 2; UPDATE ship SET crew = crew + 100; SELECT name, crew FROM ship`)
	for text, rule := range map[string]error{
		"UPDATE ship SET crew = 11":                            store.ErrBounds,
		"UPDATE ship SET name = 'same'":                        store.ErrUnique,
		"UPDATE ship SET target = 99":                          store.ErrRef,
		"UPDATE position SET x = 1e999":                        store.ErrValue,
		"UPDATE ship SET name = handle || CAST(x'ff' AS TEXT)": store.ErrValue,
	} {
		err := w.Update(func(tx *store.Tx) error { w.must(sqlExec(text)(tx)); return nil })
		if _, named := errors.AsType[*store.RuleError](err); !named || !errors.Is(err, rule) {
			t.Errorf("%s: got %v, want %v", text, err, rule)
		}
	}
}

func TestSQLTypesAreCheckedAtOnce(t *testing.T) {
	w := newSQLFleet(t)
	for set, words := range map[string]string{
		"crew = -9223372036854775809": "not an int", "crew = 1.5": "1.5 is not an int", "max_crew = 1 << 31": "does not fit an int32", "draught = 1e300": "does not fit a float32",
		"moored = 2": "not a bool", "side = 'bleu'": `"blue"`, "seal = 'text'": "not a blob", "name = x'00'": "not text",
		"target = -1": "not a handle", "home_x = 'one'": "not a number",
	} {
		w.refuses(store.ErrValue, words, "UPDATE ship SET "+set)
	}
	w.refuses(store.ErrExists, "entity 1 already has ship; UPDATE it", "INSERT INTO ship (handle) VALUES (1)")
	w.refuses(store.ErrExists, "already has", "UPDATE ship SET handle = 1")
	w.refuses(store.ErrNoEntity, "entity 9 is not alive", "INSERT INTO wind (handle) VALUES (1), (9)")
	w.refuses(store.ErrNoEntity, "entity 9 is not alive", "INSERT INTO gun (handle) VALUES (9)")
}

func TestSQLStoresWhatAFieldCanHold(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("0 1 <nil>", "UPDATE ship SET draught = 0.1, target = 0; SELECT draught = 0.1, abs(draught - 0.1) < 1e-8, target FROM ship LIMIT 1")
	for _, f := range []string{"9007199254740992.0", "1e15", "1e-7", "0.1 + 0.2", "-1e999"} {
		w.expect("1", fmt.Sprintf("UPDATE ship SET name = %s WHERE handle = 1; SELECT name = CAST(%[1]s AS TEXT) FROM ship LIMIT 1", f))
	}
}

func TestSQLInstancesHaveNoGaps(t *testing.T) {
	w := newSQLFleet(t)
	const guns = "; SELECT * FROM gun"
	w.expect("1 0 9; 1 1 12; 1 2 6; 1 3 1", "INSERT INTO gun VALUES (1, NULL, NULL), (1, 40, 1)"+guns)
	w.expect("1 0 12; 1 1 6; 1 2 1", "DELETE FROM gun WHERE instance = 0"+guns)
	w.expect("1 0 1; 1 1 6; 1 2 12", "UPDATE gun SET instance = 2 - instance"+guns)
	w.expect("1 0 1; 1 1 12; 2 0 6", "UPDATE gun SET handle = 2 WHERE calibre = 6"+guns)
	w.refuses(store.ErrExists, "already has instance 0 of gun", "INSERT INTO gun VALUES (1, 0, 5)")
	w.refuses(store.ErrValue, "counts from 0", "UPDATE gun SET instance = -1")
}

func TestSQLUpdateFromWritesEachRowOnce(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("2 1", "UPDATE ship SET crew = ship.crew + 1 FROM ship foe WHERE foe.target = ship.handle; SELECT crew, changes() FROM ship LIMIT 1")
	w.expect("10 2; 13 2", "UPDATE gun SET calibre = calibre + 1 FROM ship WHERE ship.target = gun.handle; SELECT calibre, changes() FROM gun")
}

func TestSQLWritesAreLikeAnyOthers(t *testing.T) {
	w := newSQLFleet(t)
	ships := store.MustBind[sqlShip](w.World)
	var heard []string
	defer ships.Observe(func(c store.Change[sqlShip]) {
		heard = append(heard, fmt.Sprint(c.Handle, c.Before.Crew, c.After.Crew))
	})()
	failure := errors.New("no")
	const all = `UPDATE ship SET crew = 7 WHERE handle = 2; INSERT INTO wind VALUES (1, 2, 3); INSERT INTO "order" VALUES (1, 'go')`
	const state = `SELECT sum(crew), (SELECT count(*) FROM wind), (SELECT count(*) FROM "order") FROM ship`
	if err := w.Update(func(tx *store.Tx) error { w.must(sqlExec(all)(tx)); return failure }); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	w.expect("6 0 0", state)
	w.must(w.Update(func(tx *store.Tx) error {
		ships.Set(tx, 3, sqlShip{Name: "Cog", MaxCrew: 9, Crew: 4})
		if err := tx.Try(sqlExec(all + "; UPDATE ship SET crew = -1")); !errors.Is(err, store.ErrBounds) {
			t.Errorf("the Try gave %v", err)
		}
		w.expectIn(tx, "7 0 0", state)
		w.expectIn(tx, "12 1 1", all+";"+state)
		if ship, _ := ships.Get(tx, 2); ship.Crew != 7 {
			t.Errorf("Go sees %+v", ship)
		}
		return nil
	}))
	if want := []string{"2 2 7", "3 3 4"}; !slices.Equal(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

// A column without an index is searched through a map once it has been searched often.
func TestSQLRepeatedSearchesFollowWrites(t *testing.T) {
	w := newSQLFleet(t)
	ships := store.MustBind[sqlShip](w.World)
	w.must(w.Update(func(tx *store.Tx) error {
		search := func(want string) {
			t.Helper()
			for range 6 {
				w.expectIn(tx, want, "SELECT handle FROM ship WHERE crew = 2")
			}
		}
		search("2")
		for _, crew := range []int{2, 1, 2} {
			w.must(sqlExec("UPDATE ship SET crew = ? WHERE handle = 1", crew)(tx))
			search(map[int]string{1: "2", 2: "1; 2"}[crew])
		}
		_ = tx.Try(func(tx *store.Tx) error {
			ships.Remove(tx, 2)
			search("1")
			return errors.New("undone")
		})
		search("1; 2")
		store.Join1(ships.Mut()).Where(store.Only(3)).Each(tx, func(_ store.Handle, s *sqlShip) {
			search("1; 2")
			s.Crew = 2
			search("1; 2; 3")
			s.Crew = 0
		})
		search("1; 2")
		return nil
	}))
}

// SQLite compares again what an index has found, as text, and does not tell a virtual table where the values of an IN come from.
func TestSQLTextInASubqueryOfNumbersIsComparedAsText(t *testing.T) {
	w := newSQLFleet(t)
	w.exec("UPDATE ship SET name = '01' WHERE handle = 1; UPDATE ship SET name = '2' WHERE handle = 2")
	w.expect("2", "SELECT name FROM ship WHERE name IN (SELECT crew FROM ship)")
	w.expect("01; 2", "SELECT name FROM ship WHERE +name IN (SELECT crew FROM ship)")
	w.expect("01; 2", "SELECT a.name FROM ship b CROSS JOIN ship a ON a.name = b.crew")
}

func TestSQLRowsComeInNoPromisedOrder(t *testing.T) {
	w := newSQLFleet(t)
	w.exec("DELETE FROM entity WHERE handle = 1")
	w.exec("INSERT INTO entity DEFAULT VALUES")
	w.expect("4; 2; 3", "SELECT handle FROM entity")
	w.expect("2; 3; 4", "SELECT handle FROM entity ORDER BY handle")
}

func TestSQLComparesRowValues(t *testing.T) {
	w := newSQLFleet(t)
	w.expect("Cog", "SELECT name FROM ship WHERE (crew, name) > (2, 'Bee')")
	w.expect("Ark; Bee", "SELECT name FROM ship WHERE (crew, handle) < (2, 3)")
	w.expect("12", "SELECT calibre FROM gun WHERE (handle, instance) IN (VALUES (1, 1), (2, 0))")
	w.expect("Bee", "SELECT name FROM ship WHERE (side, name) IN (VALUES ('blue', 'Bee'), ('blue', 'Ark'))")
}

func TestSQLOrFailKeepsNothing(t *testing.T) {
	newSQLFleet(t).refuses(store.ErrValue, "entity 3", "UPDATE OR FAIL ship SET crew = iif(handle < 3, 0, 'x')")
}

func TestSQLLeavesGoOnlyFieldsAlone(t *testing.T) {
	type Route struct {
		Step int
		Path []int
	}
	s, err := schema.New(schema.Of[Route](schema.Transient))
	if err != nil {
		t.Fatal(err)
	}
	w := openSQLWorld(t, store.Memory, store.Options{Schema: s})
	routes := store.MustBind[Route](w.World)
	w.must(w.Update(func(tx *store.Tx) error {
		routes.Set(tx, tx.Spawn(), Route{Path: []int{4, 5}})
		w.expectIn(tx, "2 1", "UPDATE route SET step = 1; UPDATE route SET handle = ?; SELECT * FROM route", tx.Spawn())
		if got, _ := routes.Get(tx, 2); fmt.Sprint(got) != "{1 [4 5]}" {
			t.Errorf("got %v", got)
		}
		return nil
	}))
}
