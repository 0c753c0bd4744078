package sqlcompiled

import "testing"

// SQLite drops the ORDER BY of a subquery that is joined to anything, even to one row of constants.
func TestAnOrderedSubqueryJoinedToConstants(t *testing.T) {
	agree(t,
		`SELECT a, b FROM (SELECT 0 AS a), (SELECT handle AS b FROM unit ORDER BY hp DESC)`,
		`WITH k AS (SELECT 3 AS least) SELECT handle a FROM (SELECT * FROM k), (SELECT * FROM unit ORDER BY hp) WHERE hp > least LIMIT 5`)
}

// SQLite drops the results and the ORDER BY of an EXISTS, so it lets them name an aggregate that has no value there.
func TestAnAggregateWhereSQLiteNeverLooks(t *testing.T) {
	agree(t,
		`SELECT sum(hp) AS a FROM unit WHERE EXISTS (SELECT a FROM cargo)`,
		`SELECT count(*) AS a FROM unit WHERE EXISTS (SELECT 1 FROM cargo ORDER BY a) GROUP BY side`)
}
