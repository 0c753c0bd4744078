package console

import (
	"testing"

	"github.com/ecsql/ecsql/internal/sqltext"
)

func TestWritesAndSpawnsAreToldApart(t *testing.T) {
	for statement, want := range map[string]bool{
		"update a SET b = 1": false,
		"WITH a(b) AS (SELECT (1)), c AS (VALUES (1)) DELETE FROM d": false,
		"INSERT INTO a VALUES (1)":                                   false,
		`insert into "Entity"(x) VALUES (1)`:                         true,
		"WITH a AS (SELECT 1) INSERT INTO entity(x) SELECT * FROM a": true,
	} {
		if !sqltext.Writes(statement) || spawns(statement) != want {
			t.Errorf("%s: writes %v and spawns %v, want true and %v", statement, sqltext.Writes(statement), spawns(statement), want)
		}
	}
}
