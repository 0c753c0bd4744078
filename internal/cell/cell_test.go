package cell

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func codec(name string) *Codec { return For(name, []string{"port", "aft"}) }

// wantText checks a result as it prints or, where want starts with "!", that the error holds the rest.
func wantText(t *testing.T, c *Codec, input any, cells []Cell, err error, want string) {
	t.Helper()
	if cause, refused := strings.CutPrefix(want, "!"); refused {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s %#v: got %v, %v; want an error with %q", c.Name, input, cells, err, cause)
		}
	} else if err != nil || c.Format(cells...) != want {
		t.Errorf("%s %#v: got %v, %v; want %s", c.Name, input, cells, err, want)
	}
}

func TestParse(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"bool": {"Yes": "true", " off": "false", "2": "!not a bool"},
		"int": {"+7": "7", "\u22127": "-7", "1_000": "1000", "0x10": "16", "1e3": "1000", "2.0": "2", "1.5": "!not an int", "": "!not an int",
			"010": "!ambiguous", "1,000": "!ambiguous", "1.000": "!ambiguous", "9223372036854775808": "!does not fit", "9007199254740993.0": "!not an int"},
		"int32":   {"-2147483648": "-2147483648", "2147483648": "!does not fit"},
		"float":   {".5": "0.5", "1e300": "1e+300", "5e-324": "5e-324", "1,5": "!ambiguous", "nan": "!finite", "1e999": "!does not fit", "x": "!not a number"},
		"float32": {"0.1": "0.1", "1e39": "!does not fit"},
		"string":  {" no ": " no "},
		"bytes":   {"AAE": "AAE=", "AA\nE=": "AAE=", "*": "!base64"},
		"enum":    {"aft": "aft", "Port": `!did you mean "port"`},
		"vec2":    {"1,2": "(1, 2)", "[1, 2]": "(1, 2)", "1": "!not a vec2", "1, 2, 3": "!not a vec2"},
		"vec3":    {"(1, 2)": "(1, 2, 0)", "(1, 2": "!not a number"},
		"ref":     {"None": "none", "9007199254740992": "9007199254740992", "9007199254740993": "!not a handle", "-1": "!not a handle"},
	} {
		for text, want := range cases {
			cells, err := codec(name).Parse(text)
			wantText(t, codec(name), text, cells, err, want)
		}
	}
}

type conversion struct {
	name  string
	value any
	want  string
}

func TestFromSQL(t *testing.T) {
	for _, c := range []conversion{
		{"int", 5.0, "5"}, {"int", " 5 ", "5"}, {"int", 5.5, "!not an int"}, {"int", nil, "!NULL"}, {"int", 0x1p63, "!not an int"},
		{"bool", int64(2), "!not a bool"}, {"float", "1e2", "100"}, {"float", "0x10", "!not a number"}, {"string", 1.0, "1.0"},
		{"string", []byte("a"), "!not text"}, {"bytes", "a", "!not a blob"}, {"enum", "aft", "aft"}, {"ref", nil, "none"},
	} {
		v, err := codec(c.name).FromSQL(c.value)
		wantText(t, codec(c.name), c.value, []Cell{v}, err, c.want)
	}
}

func TestPack(t *testing.T) {
	for _, c := range []conversion{
		{"float", 3, "3"}, {"int", uint8(3), "3"}, {"int", 1.5, "!not an int"}, {"int", "3", "!not of type"}, {"int", uint64(1 << 63), "!not of type"},
		{"enum", uint16(1), "aft"}, {"enum", uint16(2), "!not of type"}, {"bytes", []byte{0, 1}, "AAE="}, {"bool", nil, "!nil"},
		{"vec3", []any{1, 2.5}, "(1, 2.5, 0)"}, {"vec2", struct{ X, Y float32 }{1, 2}, "(1, 2)"}, {"vec2", [3]int{}, "!not of type"},
	} {
		cells, err := codec(c.name).Pack(c.value)
		wantText(t, codec(c.name), c.value, cells, err, c.want)
	}
}

func TestNumbersSurviveTextSQLAndGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		bits := random.Uint64()
		for name, v := range map[string]Cell{
			"int": {Bits: bits}, "int32": OfInt(int64(int32(bits))), "float": {Bits: bits},
			"float32": OfFloat(float64(math.Float32frombits(uint32(bits)))),
		} {
			c := codec(name)
			if c.Check(v) != nil {
				continue
			}
			parsed, _ := c.Parse(c.Format(v))
			stored, _ := c.FromSQL(c.ToSQL(v))
			packed, _ := c.Pack(c.Unpack(c.Memory, []Cell{v}))
			if got := slices.Concat(parsed, packed, []Cell{stored}); !reflect.DeepEqual(got, []Cell{v, v, v}) {
				t.Fatalf("%s %s came back as %v", name, c.Format(v), got)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for name, v := range map[string]Cell{"float": OfFloat(math.Inf(1)), "enum": OfInt(2), "bool": OfInt(2), "string": {Text: "\xff"}} {
		if codec(name).Check(v) == nil || codec(name).Check(Cell{}) != nil {
			t.Errorf("%s must refuse %v and accept its zero", name, v)
		}
	}
}

func TestCompareIsExact(t *testing.T) {
	for _, c := range []struct {
		n    int64
		f    float64
		want int
	}{{1<<53 + 1, 1 << 53, 1}, {math.MaxInt64, 0x1p63, -1}, {math.MinInt64, -0x1p63, 0}, {1, 1.5, -1}} {
		if Compare(Integer, OfInt(c.n), Real, OfFloat(c.f)) != c.want || Compare(Real, OfFloat(c.f), Integer, OfInt(c.n)) != -c.want {
			t.Errorf("%d against %v is not %d", c.n, c.f, c.want)
		}
	}
}
