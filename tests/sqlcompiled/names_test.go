package sqlcompiled

import (
	"slices"
	"testing"
)

// SQLite makes up a name for a column of a subquery that has none, has an earlier one's, or is called true or false.
func TestColumnsOfSubqueriesAreNamedAsBySQLite(t *testing.T) {
	const pairs = `SELECT * FROM unit u JOIN position p ON p.handle = u.target`
	var statements []statement
	for _, text := range []string{
		`SELECT count(*) a FROM velocity JOIN (` + pairs + `) USING (handle)`,
		`WITH pairs AS (` + pairs + `) SELECT count(*) a FROM entity NATURAL JOIN pairs`,
		`WITH q(hp, HP) AS (SELECT hp, level FROM unit) SELECT count(*) a FROM unit JOIN q USING (hp)`,
		`SELECT count(*) a FROM (SELECT count(*) FROM unit) NATURAL JOIN (SELECT min(handle) FROM unit)`,
		`SELECT count(*) a FROM (SELECT hp + 1 FROM unit) NATURAL JOIN (SELECT hp + 1 FROM unit LIMIT 3)`,
		`SELECT true a, false b FROM (SELECT hp AS true, level AS False FROM unit)`,
	} {
		statements = append(statements, statement{text: text})
	}
	statements = slices.Repeat(statements, 2) // One may be compiled only when it comes again.

	options := gameOptions(t)
	got := outcomes(t, open(t, options, 8), statements)
	options.InterpretSQL = true
	want := outcomes(t, open(t, options, 8), statements)
	for i, st := range statements {
		if got[i] != want[i] {
			t.Errorf("%s\ngot  %.80q\nwant %.80q", st.text, got[i], want[i])
		}
	}
}
