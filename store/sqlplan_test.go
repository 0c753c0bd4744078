package store_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// sqlPlans are statements, with the order in which they visit their tables and how they find the rows of each.
var sqlPlans = map[string]string{
	"SELECT * FROM ship":                                         "ship scan",
	"SELECT * FROM ship WHERE crew > 1":                          "ship scan",
	"SELECT * FROM ship WHERE handle = 1":                        "ship by handle",
	"SELECT * FROM entity WHERE rowid IN (1, 2)":                 "entity by handle",
	"SELECT * FROM gun WHERE handle = 1":                         "gun by handle",
	"SELECT * FROM ship WHERE name = 'Ark'":                      "ship by index name",
	"SELECT * FROM ship WHERE side = 'red'":                      "ship by index side",
	"SELECT * FROM ship WHERE target = 1":                        "ship by index target",
	"SELECT * FROM ship WHERE side = 'red' AND name = 'Ark'":     "ship by index name",
	"SELECT * FROM ship WHERE name = 'ark' COLLATE NOCASE":       "ship scan",
	"SELECT * FROM ship WHERE side = 'red' AND handle IN (1, 2)": "ship by handle",
	"SELECT * FROM ship WHERE name IN ('Ark', 'Bee')":            "ship by index name",
	"DELETE FROM ship WHERE target = 1":                          "ship by index target",

	"SELECT * FROM position WHERE x > 0":                                 "position scan",
	"SELECT * FROM position WHERE x BETWEEN 0 AND 1":                     "position by quad tree",
	"SELECT * FROM position WHERE x >= 0 AND x < 1 AND y > 0 AND y <= 1": "position by quad tree",

	"SELECT * FROM ship JOIN position USING (handle) WHERE y BETWEEN 0 AND 1 AND x BETWEEN 0 AND 1":                           "position by quad tree, ship by handle",
	"SELECT * FROM position JOIN ship USING (handle)":                                                                         "ship scan, position by handle",
	"SELECT * FROM position a, position b, ship WHERE a.handle = ship.handle AND b.handle = target":                           "ship scan, a by handle, b by handle",
	"SELECT * FROM ship JOIN gun ON calibre = crew WHERE name = 'Ark'":                                                        "ship by index name, gun by unindexed calibre",
	"UPDATE position SET x = position.x + wind.x FROM wind WHERE wind.handle = position.handle":                               "wind scan, position by handle",
	"SELECT * FROM ship JOIN nearest(0, 0) USING (handle) WHERE side = 'blue' LIMIT 1":                                        "nearest by quad tree, ship by handle",
	"SELECT * FROM gun JOIN ship USING (handle) JOIN nearest(0, 0) USING (handle) WHERE target = 1 ORDER BY distance LIMIT 1": "nearest by quad tree, gun by handle, ship by handle",
	"SELECT * FROM near(0, 0, 1) ORDER BY distance, handle":                                                                   "near by quad tree",
}

var sqlPlanStep = regexp.MustCompile(`SCAN (\w+) VIRTUAL TABLE INDEX \w+:(.*)`)

func (w sqlWorld) expectPlans() {
	w.t.Helper()
	for text, want := range sqlPlans {
		var steps []struct {
			ID, Parent, NotUsed int
			Detail              string
		}
		w.must(w.View(func(tx *store.Tx) error { return tx.Select(&steps, "EXPLAIN QUERY PLAN "+text) }))
		var got []string
		for _, step := range steps {
			got = append(got, sqlPlanStep.ReplaceAllString(step.Detail, "$1 $2"))
		}
		if got := strings.Join(got, ", "); got != want {
			w.t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}

func TestSQLUsesIndexes(t *testing.T) { newSQLFleet(t).expectPlans() }

// Each world is opened afresh, as a resumed game is, so that its statements are planned with its rows in place.
func TestSQLPlansDependOnTheSchemaAlone(t *testing.T) {
	for _, crowded := range []string{"position (handle)", "ship (handle, name)", "gun (handle)", "wind (handle)"} {
		path := filepath.Join(t.TempDir(), "world.db")
		w := openSQLWorld(t, path, store.Options{})
		w.exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000) INSERT INTO entity (handle) SELECT i FROM n;
			INSERT INTO %s SELECT handle%s FROM entity`, crowded, strings.Repeat(", handle", strings.Count(crowded, ","))))
		w.must(w.Close())
		openSQLWorld(t, path, store.Options{}).expectPlans()
	}
}

// Every entity but the first two would fail the query, if SQLite were given it.
func TestSQLNearestStopsAtItsLimit(t *testing.T) {
	w := newSQLFleet(t)
	const unseen = "json(iif(n.handle < 3, 1, '{'))"
	w.refuses(nil, "malformed JSON", "SELECT * FROM nearest(0, 0) n WHERE "+unseen)
	for _, order := range []string{"", "ORDER BY distance", "ORDER BY distance, n.handle"} {
		w.expect("Bee", "SELECT name FROM ship JOIN nearest(0, 0) n USING (handle) WHERE side = 'blue' AND "+unseen+order+" LIMIT 1")
		w.expect("Bee", `SELECT (SELECT name FROM nearest(p.x, p.y) n JOIN ship USING (handle) WHERE side = 'blue' AND `+unseen+order+` LIMIT 1)
			FROM position p WHERE handle = 1`)
	}
}

func TestSQLNearestLeadsItsJoin(t *testing.T) {
	w := newSQLFleet(t)
	w.exec("INSERT INTO gun (handle) VALUES (2), (3); INSERT INTO wind (handle) VALUES (2), (3)")
	for _, rest := range []string{
		"WHERE side = 'blue'", "WHERE target = 1", "WHERE crew > 1", "WHERE max_crew = 10",
		"WHERE name IN ('Bee', 'Cog')", "WHERE name = 'Bee' OR name = 'Cog'", "WHERE side IN ('red', 'blue')",
		"WHERE ship.handle IN (2, 3)", "WHERE handle IN (SELECT handle FROM wind)", "WHERE name = 'Bee' OR ship.handle = 3",
		"WHERE EXISTS (SELECT 1 FROM wind WHERE wind.handle = ship.handle)", "JOIN gun USING (handle) WHERE calibre = 6",
		"JOIN position USING (handle) WHERE x BETWEEN 1 AND 20 AND y BETWEEN -1 AND 1",
		"JOIN ship me ON me.handle = ship.target WHERE me.name = 'Ark'", "JOIN ship me ON me.side <> ship.side WHERE me.handle = 1",
	} {
		w.expect("Cog", "SELECT ship.name FROM ship JOIN nearest(11, 0) USING (handle) "+rest+" LIMIT 1")
	}
}

func TestSQLUsesFieldsThatAreUniqueTogether(t *testing.T) {
	s, err := schema.New(schema.Component{Name: "item", Unique: [][]string{{"owner", "pocket"}},
		Fields: []schema.Field{{Name: "owner", Type: schema.TypeRef}, {Name: "pocket", Type: schema.TypeInt}}})
	if err != nil {
		t.Fatal(err)
	}
	w := openSQLWorld(t, store.Memory, store.Options{Schema: s})
	w.must(w.View(func(tx *store.Tx) error {
		if plan := w.show(tx, "EXPLAIN QUERY PLAN SELECT * FROM item WHERE pocket = 2 AND owner = 1"); !strings.HasSuffix(plan, "by index owner pocket") {
			t.Error(plan)
		}
		return nil
	}))
}
