package complete

import (
	"strings"
	"testing"
)

func fleet() Names {
	return Names{
		Tables: []Table{
			{"entity", []string{"handle", "template"}},
			{"hull", []string{"handle", "plates", "maxPlates"}},
			{"order", []string{"handle", "group", "priority"}},
			{"near", []string{"handle", "distance"}},
			{"größe", []string{"handle", "höhe"}},
		},
		Functions: []string{"count", "max", "noise"},
		Templates: []string{"barge", "bob's boat", "ship"},
	}
}

func TestSQL(t *testing.T) {
	for text, want := range map[string]string{
		"sel|":                     "select ",
		"SELECT 1; UP|":            "UPDATE ",
		"SELECT * f|":              "false ,filter ,from ,full ",
		"SELECT *\nFROM h|":        "hull",
		"SELECT * FROM hull, e|":   "entity",
		"SELECT * FROM o|":         `"order"`,
		`SELECT * FROM "h|`:        `"hull"`,
		"SELECT * FROM GRÖ|":       "größe",
		"SELECT * FROM hull WHE|":  "WHEN ,WHERE ",
		"SELECT pr|":               "priority",
		"SELECT pr| FROM hull":     "",
		"SELECT 1, ma| FROM hull":  "maxPlates",
		"SELECT cou| FROM hull":    "count(",
		"SELECT h.| FROM hull h":   "handle,maxPlates,plates",
		"SELECT hull.p|":           "plates",
		"UPDATE hull SET |":        "handle,maxPlates,plates",
		"INSERT INTO entity(x, t|": "template,then ,true ",
		"SELECT 1 /* fr|":          "",

		`SELECT o.g| FROM hull JOIN "order" AS o`:  `"group"`,
		"SELECT n.d| FROM near(0, max(1, 2), 3) n": "distance",
		"SELECT * FROM entity WHERE template='b|":  "'barge','bob''s boat'",
		"SELECT * FROM hull ORDER BY handle, pla|": "plates,plan ",
	} {
		before, after, _ := strings.Cut(text, "|")
		word, choices := fleet().SQL(before, after)
		if got := strings.Join(choices, ","); got != want || !strings.HasSuffix(before, word) {
			t.Errorf("%s: %q becomes %q, want %q", text, word, got, want)
		}
	}
}

func TestTheEnginesOwnTables(t *testing.T) {
	names := fleet()
	names.Tables = append(names.Tables, Table{"ecs_load", []string{"handle"}}, Table{"json_each", []string{"key", "value"}})
	names.Unloaded = []string{"entity", "hull"}
	for text, want := range map[string]string{
		"SELECT * FROM e|":                       "entity",
		"INSERT INTO ec|":                        "ecs_load",
		"SELECT * FROM unl|":                     "unloaded.",
		"SELECT * FROM near JOIN unloaded.|":     "entity,hull",
		"SELECT h.p| FROM unloaded.hull h":       "plates",
		"SELECT j.v| FROM hull, json_each(a) j ": "value",
	} {
		before, after, _ := strings.Cut(text, "|")
		if _, choices := names.SQL(before, after); strings.Join(choices, ",") != want {
			t.Errorf("%s: got %q, want %q", text, choices, want)
		}
	}
}

func TestHint(t *testing.T) {
	for _, c := range [][3]string{
		{"SELECT * FROM |hul", "no such table: hul", `; did you mean "hull"?`},
		{"SELECT * FROM |weather", "no such table: weather", ""},
		{"SELECT |cuont(*)", "no such function: cuont", `; did you mean "count"?`},
		{"SELECT |max_plates FROM hull", "no such column: max_plates", `; did you mean "maxPlates"?`},
		{"SELECT |h.plats FROM hull h", "no such column: h.plats", `; did you mean "plates"?`},
		{"SELECT |hul.plates FROM hull", "no such column: hul.plates", `; did you mean "hull"?`},
		{"SELECT |plates FROM entity", "no such column: plates", "; it is a column of hull"},
		{"|INSERT INTO hull(plate) VALUES (1)", "table hull has no column named plate", `; did you mean "plates"?`},
		{"|selct 1", `near "selct": syntax error`, `; did you mean "SELECT"?`},
		{"SELECT * |FORM hull", `near "FORM": syntax error`, `; did you mean "FROM"?`},
		{"SELECT * FROM hull WHER |plates", `near "plates": syntax error`, `; did you mean "WHERE"?`},
		{"SELECT * FROM |order", `near "order": syntax error`, `; as a name, write "order"`},
		{"SELECT * FROM |hul", `no such table: hul; did you mean "hull"?`, ""},
	} {
		if got := fleet().Hint(strings.Replace(c[0], "|", "", 1), c[1], strings.Index(c[0], "|")); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}
