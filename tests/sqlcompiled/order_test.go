package sqlcompiled

import "testing"

// SQLite drops the ORDER BY of a subquery that is joined to anything, even to one row of constants.
func TestAnOrderedSubqueryJoinedToConstants(t *testing.T) {
	agree(t,
		`SELECT a, b FROM (SELECT 0 AS a), (SELECT handle AS b FROM unit ORDER BY hp DESC)`,
		`WITH k AS (SELECT 3 AS least) SELECT handle a FROM (SELECT * FROM k), (SELECT * FROM unit ORDER BY hp) WHERE hp > least LIMIT 5`)
}
