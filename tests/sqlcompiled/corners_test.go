package sqlcompiled

import (
	"slices"
	"strings"
	"testing"
)

// agree runs queries that the generator does not make, compiled where they can be and interpreted.
func agree(t *testing.T, queries ...string) {
	t.Helper()
	var statements []statement
	for _, text := range slices.Repeat(queries, 2) { // One may be compiled only when it comes again.
		statements = append(statements, statement{text: text})
	}
	options := gameOptions(t)
	got := outcomes(t, open(t, options, 8), statements)
	options.InterpretSQL = true
	want := outcomes(t, open(t, options, 8), statements)
	for i, st := range statements {
		if got[i] != want[i] || strings.HasPrefix(want[i], "error") {
			t.Errorf("%s\ngot  %.80q\nwant %.80q", st.text, got[i], want[i])
		}
	}
}

// SQLite makes up a name for a column of a subquery that has none, has an earlier one's, or is called true or false.
func TestColumnsOfSubqueriesAreNamedAsBySQLite(t *testing.T) {
	const pairs = `SELECT * FROM unit u JOIN position p ON p.handle = u.target`
	agree(t,
		`SELECT count(*) a FROM velocity JOIN (`+pairs+`) USING (handle)`,
		`WITH pairs AS (`+pairs+`) SELECT count(*) a FROM entity NATURAL JOIN pairs`,
		`WITH q(hp, HP) AS (SELECT hp, level FROM unit) SELECT count(*) a FROM unit JOIN q USING (hp)`,
		`SELECT count(*) a FROM (SELECT count(*) FROM unit) NATURAL JOIN (SELECT min(handle) FROM unit)`,
		`SELECT count(*) a FROM (SELECT hp + 1 FROM unit) NATURAL JOIN (SELECT hp + 1 FROM unit LIMIT 3)`,
		`SELECT true a, false b FROM (SELECT hp AS true, level AS False FROM unit)`)
}

func TestTheNameOfAResultHidesOuterColumnsInFrom(t *testing.T) {
	agree(t,
		`SELECT (SELECT count(*) FROM (SELECT 3 AS x FROM near(x, 0, 2))) a FROM position`,
		`SELECT (SELECT count(*) FROM (SELECT hp AS x FROM unit JOIN price ON price.level < x)) a FROM position LIMIT 9`,
		`SELECT count(*) a FROM (SELECT hp AS true FROM unit JOIN price ON price.level < true)`)
}

func TestAnExpressionOfASubqueryBesideAnAggregateOfNoRows(t *testing.T) {
	agree(t,
		`WITH k AS (SELECT 1e300 AS least) SELECT least a, count(*) b FROM unit, k WHERE hp > least`,
		`WITH k AS (SELECT 1e300 AS least) SELECT count(*) a FROM unit, k WHERE hp > least HAVING least`,
		`SELECT *, count(*) b FROM (SELECT 7 AS a FROM unit WHERE hp > 1e300)`,
		`WITH k AS (SELECT ifnull(target, 7) AS n FROM unit WHERE hp > 1e300) SELECT p.n a, count(*) b FROM k p, k q`)
}

func TestTiesOfALookupTableThatIsKeptInDescendingOrder(t *testing.T) {
	agree(t, `SELECT name a FROM ladder ORDER BY rank`, `SELECT name a FROM ladder ORDER BY rank LIMIT 1`)
}

func TestALookupTableThatIsReadBackwardsAndThenSorted(t *testing.T) {
	agree(t,
		`SELECT tier a, level b FROM weather CROSS JOIN price ORDER BY tier DESC`,
		`SELECT tier a, level b FROM weather CROSS JOIN price GROUP BY tier ORDER BY tier DESC`,
		`SELECT rank a, name b FROM weather CROSS JOIN ladder GROUP BY rank`)
}

func TestALookupTableWithoutRowidIsReadAlongItsKey(t *testing.T) {
	agree(t,
		`SELECT start a, finish b, toll c FROM weather CROSS JOIN road WHERE start IN (2, 1)`,
		`SELECT start a, sum(toll) b FROM road CROSS JOIN weather GROUP BY start`)
}

func TestAnAggregateThatIsAlwaysNullStillMakesOneRow(t *testing.T) {
	agree(t,
		`SELECT ifnull(sum(gold), 0) a FROM unit LEFT JOIN vacant USING (level)`,
		`SELECT handle a FROM unit WHERE EXISTS (SELECT max(gold) + 1 FROM vacant)`,
		`SELECT abs(max(NULL)) a FROM unit`,
		`SELECT 1 IS max(NULL) a FROM unit`,
		`SELECT coalesce(CASE WHEN count(*) > 3 THEN NULL END, 5) a FROM unit`,
		`SELECT (SELECT count(v.gold + 1) FROM price) a FROM unit LEFT JOIN vacant v USING (level)`)
}

func TestANameThatSQLiteMakesUpHidesOuterColumns(t *testing.T) {
	agree(t,
		`SELECT (SELECT "hp + 1" FROM (SELECT hp + 1 FROM unit)) a FROM (SELECT 9 "hp + 1")`,
		`SELECT (SELECT t."hp:1" FROM (SELECT hp, level hp FROM unit) t) a FROM (SELECT 9 "hp:1") t`,
		`SELECT (SELECT column1 FROM (SELECT hp AS true FROM unit)) a FROM (SELECT 9 column1)`)
}

func TestTheNameOfADatabasePassesOverSubqueries(t *testing.T) {
	agree(t,
		`WITH unit AS (SELECT 5 hp) SELECT (SELECT main.unit.hp FROM unit) a FROM main.unit`,
		`SELECT (SELECT main.unit.hp FROM (SELECT 5 hp) unit) a FROM unit`)
}

func TestWhatSQLiteRewritesBeforeItPlans(t *testing.T) {
	agree(t,
		`SELECT true AS a, hp b FROM unit WHERE hp IS a`,
		`SELECT true AS a, hp b FROM unit WHERE EXISTS (SELECT 1 FROM price WHERE hp IS a)`,
		`SELECT hp a FROM unit WHERE hp IS (level NOT IN ())`,
		`SELECT (SELECT count(u.hp + (level AND 0)) FROM price) a FROM unit u`,
		`SELECT hp a FROM unit ORDER BY 5 IS NOT NULL`,
		`SELECT hp a, count(*) b FROM unit GROUP BY 5 IS NOT NULL`)
}
