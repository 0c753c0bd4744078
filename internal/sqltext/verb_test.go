package sqltext

import "testing"

func TestWritesGoesByTheVerb(t *testing.T) {
	for statement, want := range map[string]bool{
		"":                                   false,
		"/* SELECT */ delete FROM a":         true,
		"SELECT replace(a, 'UPDATE', '')":    false,
		"EXPLAIN UPDATE a SET b = 1":         false,
		"WITH a(b) AS (SELECT 1) SELECT b":   false,
		"WITH a AS (VALUES (1)) INSERT INTO": true,
	} {
		if got := Writes(statement); got != want {
			t.Errorf("Writes(%q) = %v", statement, got)
		}
	}
}
