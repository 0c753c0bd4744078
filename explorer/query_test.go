package explorer

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/store"
)

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func TestValuesAreExact(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{})
	for expression, want := range map[string]value{
		big:                           {big, kindNumber, 0},
		"-9223372036854775807 - 1":    {"-9223372036854775808", kindNumber, 0},
		"0.1 + 0.2":                   {"0.30000000000000004", kindNumber, 0},
		"3.0":                         {"3.0", kindNumber, 0},
		"1e300":                       {"1e+300", kindNumber, 0},
		"1e999":                       {"+Inf", kindNumber, 0},
		"NULL":                        {"NULL", kindNull, 0},
		"'NULL'":                      {"NULL", kindString, 0},
		"'2020-01-02 03:04:05'":       {"2020-01-02 03:04:05", kindString, 0},
		"'é 船 \\'":                    {`é 船 \`, kindString, 0},
		"''":                          {`""`, kindQuoted, 0},
		"'a '":                        {`"a "`, kindQuoted, 0},
		`'"a"'`:                       {`"\"a\""`, kindQuoted, 0},
		"char(97, 0, 10, 160, 8238)":  {`"a\x00\n\u00a0\u202e"`, kindQuoted, 0},
		"CAST(x'ff' AS TEXT)":         {`"\xff"`, kindQuoted, 0},
		"x'00ff'":                     {"x'00ff'", kindBytes, 0},
		"x''":                         {"x''", kindBytes, 0},
		"zeroblob(20000)":             {"x'" + strings.Repeat("00", maxValueBytes) + "'", kindBytes, 20000 - maxValueBytes},
		"printf('%.6000c', '船')":      {strings.Repeat("船", maxValueBytes/3), kindString, 18000 - maxValueBytes/3*3},
		"7 AS handle":                 {"7", kindHandle, 0},
		"7 AS Tows":                   {"7", kindHandle, 0},
		big + " AS not_really_handle": {big, kindNumber, 0},
	} {
		got := ask[result](t, h, "query", queryRequest{SQL: "SELECT " + expression})
		if diff := cmp.Diff([][]value{{want}}, got.Rows); diff != "" {
			t.Errorf("%s:\n%.500s", expression, diff)
		}
	}
}

func TestLimitsOnRowsAndBytes(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{MaxRows: 1000, QueryTimeout: time.Minute})
	for _, c := range []struct {
		sql     string
		rows    int
		limited bool
	}{
		{endless + "SELECT i FROM n LIMIT 1000", 1000, false},
		{endless + "SELECT i FROM n", 1000, true},
		{endless + "SELECT zeroblob(10000) FROM n", maxResultBytes / (20003 + valueOverhead), true},
		{"-- nothing", 0, false},
	} {
		if got := ask[result](t, h, "query", queryRequest{SQL: c.sql}); len(got.Rows) != c.rows || got.Limited != c.limited {
			t.Errorf("%s: %d rows, limited %v; want %d, %v", c.sql, len(got.Rows), got.Limited, c.rows, c.limited)
		}
	}
}

func TestLimitOnTime(t *testing.T) {
	w := openHarbour(t, store.Memory)
	h, before := New(w, Options{Writable: true, QueryTimeout: 50 * time.Millisecond}), version(w)
	for _, sql := range []string{
		endless + "SELECT max(i) FROM n",
		endless + "SELECT i FROM n WHERE i = 1", // hangs after its first row
		"DELETE FROM moored; " + endless + "SELECT max(i) FROM n",
	} {
		refused(t, h, "query", queryRequest{SQL: sql}, "time limit of 50ms")
	}
	if version(w) != before {
		t.Error("a script that was stopped changed the world")
	}
	ask[result](t, New(w, Options{}), "query", queryRequest{SQL: "SELECT * FROM moored"})
}

func TestWritingIsOffUnlessTurnedOn(t *testing.T) {
	w := openHarbour(t, store.Memory)
	h, before := New(w, Options{}), version(w)
	for _, sql := range []string{
		"UPDATE hull SET plates = 1", "SELECT 1; DELETE FROM entity", "WITH t AS (SELECT 1) INSERT INTO entity(x) SELECT * FROM t",
	} {
		refused(t, h, "query", queryRequest{SQL: sql}, "writing was not turned on")
		refused(t, New(w, Options{Writable: true}), "query", queryRequest{SQL: sql, Again: true}, "")
	}
	refused(t, h, "set", typing{barge, "hull", 0, "plates", "1"}, "writing was not turned on")
	for _, route := range []string{"add", "remove", "spawn", "load", "despawn", "rewind"} {
		refused(t, h, route, despawnRequest{barge}, "writing was not turned on")
	}
	refused(t, h, "pause", nothing{}, "not attached to a loop")
	if version(w) != before {
		t.Error("the world changed")
	}
}

func TestAScriptIsOneTransaction(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{Writable: true})
	got := ask[result](t, h, "query", queryRequest{SQL: "WITH t AS (SELECT 7) UPDATE hull SET plates = (SELECT * FROM t); SELECT sum(plates) FROM hull"})
	if !got.Wrote || got.Changed != 2 || got.Rows[0][0].Text != "14" {
		t.Errorf("got %+v", got)
	}
	refused(t, h, "query", queryRequest{SQL: "UPDATE hull SET plates = 8; UPDATE hull SET plates = -1 WHERE handle = 2"}, "below its min")
	got = ask[result](t, h, "query", queryRequest{SQL: "SELECT sum(plates) FROM hull"})
	if got.Wrote || got.Rows[0][0].Text != "14" {
		t.Errorf("after a script that broke a rule: %+v", got)
	}
}

func TestErrorsPointIntoTheScript(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{})
	for sql, want := range map[string][2]int{
		"SELECT plats FROM hull":                {1, 8},
		"SELECT '船'; SELECT plats FROM hull":    {1, 20},
		"SELECT 1;\n SELECT\n  plats FROM hull": {3, 3},
	} {
		if got := refused(t, h, "query", queryRequest{SQL: sql}, "plats"); [2]int{got.Line, got.Column} != want {
			t.Errorf("%q: %+v; want it at %v", sql, got, want)
		}
	}
}
