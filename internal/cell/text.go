package cell

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/suggest"
)

// Parse reads a whole field as a person types it, and returns a cell for each lane.
func (c *Codec) Parse(text string) ([]Cell, error) {
	parts := []string{text}
	if c.Lanes > 1 {
		parts = strings.Split(unbracket(strings.TrimSpace(text)), ",")
		if len(parts) < 2 || len(parts) > c.Lanes {
			return nil, fmt.Errorf("%q is not a %s; write it as (%s)", text, c.Name, "1, 2, 3"[:c.Lanes*3-2])
		}
		if len(parts) == 3 && (mayBeDecimal(parts[0], parts[1], parts[2]) || mayBeDecimal(parts[1], parts[2], parts[1])) {
			return nil, fmt.Errorf("%q is ambiguous; write decimal points, and a space after each comma or after none", text)
		}
	}
	cells := make([]Cell, c.Lanes)
	for i, part := range parts {
		var err error
		cells[i], err = c.parse(c, part)
		if err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// mayBeDecimal reports whether the comma between whole and fraction is tight where the one before other has a space,
// as in "1,5, 2".
func mayBeDecimal(whole, fraction, other string) bool {
	digits := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	return digits(strings.TrimLeft(whole, " +-\u2212")) && digits(strings.TrimRight(fraction, " ")) && strings.HasPrefix(other, " ")
}

// Format prints one cell, or the lanes of a vector, so that Parse reads back the same.
func (c *Codec) Format(cells ...Cell) string {
	if len(cells) == 1 {
		return c.format(c, cells[0])
	}
	parts := make([]string, len(cells))
	for i, v := range cells {
		parts[i] = c.format(c, v)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func unbracket(s string) string {
	if n := len(s); n >= 2 && (s[0] == '(' && s[n-1] == ')' || s[0] == '[' && s[n-1] == ']') {
		return s[1 : n-1]
	}
	return s
}

func parseBool(_ *Codec, text string) (Cell, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return OfInt(1), nil
	case "false", "no", "off", "0":
		return OfInt(0), nil
	}
	return Cell{}, fmt.Errorf("%q is not a bool; write true or false", text)
}

// numeral tidies a typed number, and refuses the spellings that mean different numbers to different people.
func numeral(text string) (string, error) {
	s := strings.ReplaceAll(strings.TrimSpace(text), "\u2212", "-")
	digits := strings.TrimLeft(s, "+-")
	switch {
	case strings.Contains(s, ",") && strings.Trim(digits, "0123456789,. ") == "":
		return "", fmt.Errorf("%q is ambiguous; write a number with a decimal point and no commas", text)
	case len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "0123456789_") == "":
		return "", fmt.Errorf("%q is ambiguous (decimal or octal); leave out the leading zero, or write 0o for octal", text)
	}
	return s, nil
}

func parseInt(c *Codec, text string) (Cell, error) {
	s, err := numeral(text)
	if err != nil {
		return Cell{}, err
	}
	n, err := strconv.ParseInt(s, 0, 64)
	if err == nil {
		return intFromSQL(c, n)
	}
	if errors.Is(err, strconv.ErrRange) {
		return Cell{}, fmt.Errorf("%s does not fit an %s", s, c.Name)
	}
	if whole, ok := strings.CutSuffix(strings.TrimLeft(s, "+-"), ".000"); ok && len(whole) <= 3 && strings.Trim(whole, "0") != "" {
		return Cell{}, fmt.Errorf("%q is ambiguous (%s or %[2]s000); write an int without a point", text, whole)
	}
	// From 2^53 on, the float may not be the number that was typed.
	if f, err := strconv.ParseFloat(s, 64); err == nil && f == math.Trunc(f) && math.Abs(f) < MaxHandle {
		return intFromSQL(c, f)
	}
	return Cell{}, fmt.Errorf("%q is not an int", text)
}

func parseFloat(c *Codec, text string) (Cell, error) {
	s, err := numeral(text)
	if err != nil {
		return Cell{}, err
	}
	f, err := strconv.ParseFloat(s, c.Memory.Bits())
	if errors.Is(err, strconv.ErrRange) {
		return Cell{}, fmt.Errorf("%s does not fit a %s", s, c.Memory)
	}
	if err != nil {
		n, err := strconv.ParseInt(s, 0, 64)
		if err != nil {
			return Cell{}, fmt.Errorf("%q is not a number", strings.TrimSpace(text))
		}
		return floatFromSQL(c, n)
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return Cell{}, fmt.Errorf("%s is not a finite number", s)
	}
	return OfFloat(f + 0), nil
}

func parseText(_ *Codec, text string) (Cell, error) { return Cell{Text: text}, nil }

func parseTemplate(_ *Codec, text string) (Cell, error) {
	name := strings.TrimSpace(text)
	if strings.EqualFold(name, "none") {
		return Cell{}, nil
	}
	return Cell{Text: name}, nil
}

func formatTemplate(_ *Codec, v Cell) string { return cmp.Or(v.Text, "none") }

func parseBlob(_ *Codec, text string) (Cell, error) {
	b, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	if err != nil {
		return Cell{}, fmt.Errorf("%.60q is not base64, which is how bytes are written", text)
	}
	return Cell{Text: string(b)}, nil
}

func parseEnum(c *Codec, text string) (Cell, error) {
	if i := slices.Index(c.Values, text); i >= 0 {
		return OfInt(int64(i)), nil
	}
	return Cell{}, fmt.Errorf("%.60q is not one of %.200s%s", text, strings.Join(c.Values, ", "), suggest.Hint(text, c.Values))
}

func parseRef(c *Codec, text string) (Cell, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "none", "null", "~", "":
		return Cell{}, nil
	}
	s, err := numeral(text)
	if err != nil {
		return Cell{}, err
	}
	n, err := strconv.ParseInt(s, 0, 64)
	if err != nil {
		return Cell{}, fmt.Errorf("%q is not a handle; write a number or none", text)
	}
	return refFromSQL(c, n)
}

func formatBool(_ *Codec, v Cell) string  { return strconv.FormatBool(v.Bits != 0) }
func formatInt(_ *Codec, v Cell) string   { return strconv.FormatInt(v.Int(), 10) }
func formatFloat(c *Codec, v Cell) string { return floatText(v.Float(), c.Memory.Bits()) }
func formatText(_ *Codec, v Cell) string  { return v.Text }
func formatBlob(_ *Codec, v Cell) string  { return base64.StdEncoding.EncodeToString([]byte(v.Text)) }

func floatText(f float64, bits int) string {
	if size := math.Abs(f); size == 0 || size >= 1e-4 && size < 1e15 {
		return strconv.FormatFloat(f, 'f', -1, bits)
	}
	return strconv.FormatFloat(f, 'e', -1, bits)
}

// A draft may hold a number that names no value, until the commit refuses it.
func formatEnum(c *Codec, v Cell) string {
	if v.Bits < uint64(len(c.Values)) {
		return c.Values[v.Bits]
	}
	return formatInt(c, v)
}

func formatRef(c *Codec, v Cell) string {
	if v.Bits == 0 {
		return "none"
	}
	return formatInt(c, v)
}
