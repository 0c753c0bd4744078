package output

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func printed(t *testing.T, p Printer, columns []string, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	p.Out = &out
	result := p.Start(columns...)
	for _, row := range rows {
		if err := result.Row(row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := result.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		value            any
		table, csv, json string
	}{
		{nil, `NULL`, ``, `null`},
		{"", ``, `""`, `""`},
		{int64(math.MinInt64), `-9223372036854775808`, `-9223372036854775808`, `-9223372036854775808`},
		{3.0, `3.0`, `3.0`, `3.0`},
		{math.Copysign(0, -1), `-0.0`, `-0.0`, `-0.0`},
		{0.30000000000000004, `0.30000000000000004`, `0.30000000000000004`, `0.30000000000000004`},
		{5e-324, `5e-324`, `5e-324`, `5e-324`},
		{1e21, `1e+21`, `1e+21`, `1e+21`},
		{math.Inf(1), `Inf`, `Inf`, `9e999`},
		{math.Inf(-1), `-Inf`, `-Inf`, `-9e999`},
		{"007", `007`, `"007"`, `"007"`},
		{"1e999", `1e999`, `"1e999"`, `"1e999"`},
		{" a", ` a`, `" a"`, `" a"`},
		{`<a, "b">`, `<a, "b">`, `"<a, ""b"">"`, `"<a, \"b\">"`},
		{"a\r\n\x1b[2J\x00", `a\r\n\x1b[2J\x00`, "\"a\r\n\x1b[2J\x00\"", `"a\r\n\u001b[2J\u0000"`},
		{"\u202e\u009b", `\u202e\u009b`, "\u202e\u009b", "\"\u202e\u009b\""},
		{"a\xff", `a\xff`, "a\xff", `{"base64":"Yf8="}`},
		{[]byte{0, 255}, `x'00ff'`, `x'00ff'`, `{"base64":"AP8="}`},
		{[]byte(nil), `x''`, `x''`, `{"base64":""}`},
		{"x'00'", `x'00'`, `"x'00'"`, `"x'00'"`},
	} {
		as := func(f Format) string { return printed(t, Printer{Format: f}, []string{"v"}, []any{c.value}) }
		got := []string{strings.Split(as(Table), "\n")[2], as(CSV), as(JSON)}
		if diff := cmp.Diff([]string{c.table, "v\n" + c.csv + "\n", `[{"v":` + c.json + "}]\n"}, got); diff != "" {
			t.Errorf("%#v: %s", c.value, diff)
		}
	}
}

func TestReadersGetTheSameValuesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("a1.,\"'\n\t \\é漢\x00\u2028")
	for range 2000 {
		number, text := math.Float64frombits(random.Uint64()), ""
		if math.IsNaN(number) {
			continue
		}
		for range random.IntN(6) {
			text += string(letters[random.IntN(len(letters))])
		}
		columns, row := []string{"Number", "Text"}, []any{number, text}

		var objects []struct {
			Number float64
			Text   string
		}
		if err := json.Unmarshal([]byte(printed(t, Printer{Format: JSON}, columns, row, row)), &objects); err != nil {
			t.Fatal(err)
		} else if objects[1].Number != number || objects[1].Text != text {
			t.Fatalf("JSON turned %#v into %#v", row, objects[1])
		}
		records, err := csv.NewReader(strings.NewReader(printed(t, Printer{Format: CSV}, columns, row))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if back, _ := strconv.ParseFloat(records[1][0], 64); back != number || records[1][1] != text {
			t.Fatalf("CSV turned %#v into %q", row, records[1])
		}
	}
}

func TestJSONKeepsColumnsOfOneName(t *testing.T) {
	got := printed(t, Printer{Format: JSON}, []string{"x", "x", "x:1", "x"}, []any{"a", "b", "c", "d"})
	if want := `[{"x":"a","x:2":"b","x:1":"c","x:3":"d"}]` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTableAligns(t *testing.T) {
	got := printed(t, Printer{}, []string{"name", "n", "note"},
		[]any{"漢字漢", int64(1), ""}, []any{"e\u0301", nil, "b"}, []any{"🙂\n", 12.25, nil})
	want := "name        n  note\n" +
		"------  -----  ----\n" +
		"漢字漢      1\n" +
		"e\u0301        NULL  b\n" +
		"🙂\\n    12.25  NULL\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOneLongValueDoesNotPadEveryRow(t *testing.T) {
	long := strings.Repeat("a", 5000)
	lines := strings.Split(printed(t, Printer{}, []string{"a", "b"}, []any{long, "x"}, []any{"a", "x"}), "\n")
	if lines[2] != long+"  x" || len(lines[3]) != widestColumn+len("  x") {
		t.Errorf("the rows are %d and %d long", len(lines[2]), len(lines[3]))
	}
}

func TestColor(t *testing.T) {
	got := printed(t, Printer{Color: true}, []string{"a"}, []any{nil}, []any{"NULL"})
	if want := bold + "a" + plain + "\n" + dim + "----" + plain + "\n" + dim + "NULL" + plain + "\nNULL\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestEmptyAndAbandonedResults(t *testing.T) {
	for format, want := range map[Format][2]string{
		Table: {"a\n-\n", "a\n-\nb\n"}, CSV: {"a\n", "a\nb\n"}, JSON: {"[]\n", `[{"a":"b"}` + "\n"},
	} {
		var out strings.Builder
		result := Printer{Out: &out, Format: format}.Start("a")
		if err := result.Row("b"); err != nil {
			t.Fatal(err)
		}
		result.Abandon()
		if got := [2]string{printed(t, Printer{Format: format}, []string{"a"}), out.String()}; got != want {
			t.Errorf("%s: got %q", format, got)
		}
	}
}

// An endless result reaches the reader, and stops when the reader has gone.
func TestRowsAreStreamed(t *testing.T) {
	for _, format := range Formats() {
		reader, writer := io.Pipe()
		reader.Close()
		result := Printer{Out: writer, Format: Format(format)}.Start("n")
		var err error
		for n := int64(0); err == nil && n < 20_000; n++ {
			err = result.Row(n)
		}
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestSheetKeepsTextAsText(t *testing.T) {
	var rows [][]any
	for _, value := range []any{"=1+1", "+1", "-a", "@a", "\t=1", " =1", "＝1", "007", "1-2", "'tis", "TRUE", `=a("b,c")`, "élan", "", nil, int64(-3), -0.5} {
		rows = append(rows, []any{value})
	}
	want := "\ufeff'=head\n'=1+1\n'+1\n'-a\n'@a\n'\t=1\n' =1\n'＝1\n'007\n'1-2\n''tis\n'TRUE\n\"'=a(\"\"b,c\"\")\"\nélan\n\"\"\n\n-3\n-0.5\n"
	if diff := cmp.Diff(want, printed(t, Printer{Format: Sheet}, []string{"=head"}, rows...)); diff != "" {
		t.Error(diff)
	}
	if got := printed(t, Printer{Format: Sheet, Continues: true}, []string{"a"}); got != "a\n" {
		t.Errorf("a second result is %q", got)
	}
	if got := printed(t, Printer{Format: CSV}, []string{"a"}, []any{"=1+1"}); got != "a\n=1+1\n" {
		t.Errorf("CSV is %q", got)
	}
}
