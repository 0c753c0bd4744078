package cell

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestParseList(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"list of int": {"": "[]", "[]": "[]", "[1,2]": "[1,2]", "1, 2": "[1,2]", " [ 1 , 0x10, ] ": "[1,16]", "7": "[7]",
			"1,000": "!ambiguous", "[1.5]": "!item 0", "[1, , 2]": "!item 1: it is missing", "[1, 2": "!not closed", "[null]": "!NULL", "[true]": "!not of type"},
		"list of float32": {"[0.1, -0.0, 1e30]": "[0.1,0.0,1.0e+30]", "[1e39]": "!does not fit", "1,5": "!ambiguous"},
		"list of bool":    {"yes, off": "[true,false]", "[1, false]": "[true,false]"},
		"list of string": {`a,b`: `["a","b"]`, `[it's, "a, b", 'c''s']`: `["it's","a, b","c's"]`, `["", "\n<é>\u0000"]`: `["","\n<é>\u0000"]`,
			`[a], [b]`: `["[a]","[b]"]`, `"open`: "!not closed"},
		"list of enum":     {"aft, port": `["aft","port"]`, "[Port]": `!did you mean "port"`},
		"list of template": {"orc, None": `["orc",""]`, "[null]": `[""]`},
		"list of vec2": {"(1, 2), (3, 4)": "[[1.0,2.0],[3.0,4.0]]", "[(1,2)]": "[[1.0,2.0]]", `[{"y":2,"x":1}]`: "[[1.0,2.0]]",
			"[1, 2]": "!not of type vec2", `[{"x":1,"w":2}]`: "!not of type", "[[1,2,3]]": "!not of type"},
		"list of vec3": {"[[1,2]]": "[[1.0,2.0,0.0]]"},
	} {
		for text, want := range cases {
			cells, err := codec(name).Parse(text)
			wantText(t, codec(name), text, cells, err, want)
		}
	}
}

func TestSQLTakesOnlyJSONForAList(t *testing.T) {
	c := codec("list of string")
	for _, v := range []any{"a, b", "", "null", `{"a":1}`, `["a"] x`, "[\"\xff\"]", []byte("[]"), int64(1), nil} {
		if _, err := c.FromSQL(v); err == nil {
			t.Errorf("%q was taken", v)
		}
	}
}

// Patches bring lists as bytes, which may be anything.
func TestAnyBytesAreEitherRefusedOrSurviveSQL(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, item := range Names() {
		c := codec("list of " + item)
		if c == nil {
			continue
		}
		survived := 0
		for range 3000 {
			data := make([]byte, []int{0, 1, 2, 4, 8, 9, 13, 16, 24, 48}[random.IntN(10)])
			for i := range data {
				if i%4 == 0 || c.Item.Numeric() {
					data[i] = byte(random.IntN([]int{2, 3, 256}[random.IntN(3)]))
				}
			}
			list := Cell{Text: string(data)}
			text := c.ToSQL(list)
			if c.Check(list) != nil {
				continue
			}
			if back, err := c.FromSQL(text); err != nil || back != list {
				t.Fatalf("%s %q came back from %s as %q, %v", c.Name, data, text, back.Text, err)
			}
			survived += min(1, len(data))
		}
		if survived == 0 {
			t.Errorf("no %s was sound", c.Name)
		}
	}
}

func TestAListIsCheckedItemByItem(t *testing.T) {
	c := codec("list of vec2")
	for want, lanes := range map[string][]Cell{
		"a list whose item 1 is NaN, not a finite number":      {{}, {}, {}, OfFloat(math.NaN())},
		"not a list of vec2":                                   {{}},
		"a list of 16777232 bytes, over the limit of 16777216": make([]Cell, MaxListBytes/8+2),
	} {
		if err := c.Check(c.packLanes(lanes)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
