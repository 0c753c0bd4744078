package cell

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// MaxHandle is the highest handle, the last integer before a float64 starts to skip some.
const MaxHandle = 1 << 53

// FromSQL converts one column's value as a STRICT table would, and refuses what such a table refuses.
func (c *Codec) FromSQL(v any) (Cell, error) {
	switch {
	case v != nil:
		return c.fromSQL(c, v)
	case c.nullable:
		return Cell{}, nil
	}
	return Cell{}, errors.New("cannot be NULL")
}

// Constraint returns the condition that keeps other tools from storing what the type cannot hold, or "".
func (c *Codec) Constraint(column string) string {
	if c.constraint == nil {
		return ""
	}
	return c.constraint(c, column)
}

func boolConstraint(_ *Codec, column string) string { return column + " IN (0, 1)" }

func int32Constraint(_ *Codec, column string) string {
	return column + " BETWEEN -2147483648 AND 2147483647"
}

func enumConstraint(c *Codec, column string) string {
	values := make([]string, len(c.Values))
	for i, value := range c.Values {
		values[i] = literal(value)
	}
	return column + " IN (" + strings.Join(values, ", ") + ")"
}

// ToSQL returns one column's value as the driver takes it.
func (c *Codec) ToSQL(v Cell) any { return c.toSQL(c, v) }

// Literal returns one column's value as SQL text.
func (c *Codec) Literal(v Cell) string { return literal(c.ToSQL(v)) }

func literal(v any) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case float64:
		return RealText(v)
	case []byte:
		return "x'" + hex.EncodeToString(v) + "'"
	case string:
		if strings.ContainsFunc(v, func(r rune) bool { return r < ' ' }) {
			// A NUL would end the statement, and a line break could be taken for a migration's annotation.
			return "(CAST(" + literal([]byte(v)) + " AS TEXT))"
		}
		return "'" + strings.ReplaceAll(v, "'", "''") + "'"
	}
	return fmt.Sprint(v)
}

// RealText prints a float of SQL so that it reads back the same, and not as an integer.
func RealText(f float64) string { return withPoint(floatText(f, 64)) }

func withPoint(s string) string {
	if mantissa, exponent, ok := strings.Cut(s, "e"); ok && !strings.Contains(mantissa, ".") {
		return mantissa + ".0e" + exponent
	}
	if !strings.ContainsAny(s, ".eIN") {
		return s + ".0"
	}
	return s
}

// Number applies SQLite's numeric affinity: it returns an int64 or a float64, or nil for anything that is no number.
func Number(v any) any {
	switch x := v.(type) {
	case int64, float64:
		return v
	case string:
		x = strings.Trim(x, " \t\n\v\f\r")
		if n, err := strconv.ParseInt(x, 10, 64); err == nil {
			return n
		}
		if strings.Trim(x, "0123456789+-.eE") != "" {
			return nil
		}
		if f, err := strconv.ParseFloat(x, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return f
		}
	}
	return nil
}

// Whole returns v as an integer, if SQLite would find it equal to one.
func Whole(v any) (int64, bool) {
	switch x := Number(v).(type) {
	case int64:
		return x, true
	case float64:
		return int64(x), x == math.Trunc(x) && x >= -(1<<63) && x < 1<<63
	}
	return 0, false
}

// Describe prints a value of SQL for a message.
func Describe(v any) string {
	if s, ok := v.(string); ok {
		return fmt.Sprintf("%.60q", s)
	}
	return fmt.Sprintf("%.60s", literal(v))
}

func boolFromSQL(_ *Codec, v any) (Cell, error) {
	if n, ok := Whole(v); ok && (n == 0 || n == 1) {
		return OfInt(n), nil
	}
	return Cell{}, fmt.Errorf("%s is not a bool (0 or 1)", Describe(v))
}

func intFromSQL(c *Codec, v any) (Cell, error) {
	n, ok := Whole(v)
	if !ok || n == math.MinInt64 && Number(v) != any(n) { // That float may be the rounding of a lower number.
		return Cell{}, fmt.Errorf("%s is not an int", Describe(v))
	}
	if c.Narrow() && n != int64(int32(n)) {
		return Cell{}, fmt.Errorf("%d does not fit an int32", n)
	}
	return OfInt(n), nil
}

func floatFromSQL(c *Codec, v any) (Cell, error) {
	f, ok := v.(float64)
	if !ok {
		switch x := Number(v).(type) {
		case int64:
			f = float64(x)
		case float64:
			f = x
		default:
			return Cell{}, fmt.Errorf("%s is not a number", Describe(v))
		}
	}
	if c.Narrow() {
		rounded := float64(float32(f))
		if math.IsInf(rounded, 0) && !math.IsInf(f, 0) {
			return Cell{}, fmt.Errorf("%v does not fit a float32", f)
		}
		f = rounded
	}
	return OfFloat(f), nil
}

func textFromSQL(_ *Codec, v any) (Cell, error) {
	switch x := v.(type) {
	case string:
		return Cell{Text: x}, nil
	case int64, float64:
		return Cell{Text: literal(x)}, nil
	}
	return Cell{}, fmt.Errorf("%s is not text", Describe(v))
}

func blobFromSQL(_ *Codec, v any) (Cell, error) {
	if b, ok := v.([]byte); ok {
		return Cell{Text: string(b)}, nil
	}
	return Cell{}, fmt.Errorf("%s is not a blob", Describe(v))
}

func enumFromSQL(c *Codec, v any) (Cell, error) {
	name, err := textFromSQL(c, v)
	if err != nil {
		return Cell{}, err
	}
	return parseEnum(c, name.Text)
}

func refFromSQL(_ *Codec, v any) (Cell, error) {
	n, ok := Whole(v)
	if !ok || n < 0 || n > MaxHandle {
		return Cell{}, fmt.Errorf("%s is not a handle", Describe(v))
	}
	return OfInt(n), nil
}

func intToSQL(_ *Codec, v Cell) any   { return v.Int() }
func floatToSQL(_ *Codec, v Cell) any { return v.Float() }
func textToSQL(_ *Codec, v Cell) any  { return v.Text }
func enumToSQL(c *Codec, v Cell) any  { return formatEnum(c, v) }

// The slice is never nil, which the driver would bind as NULL.
func blobToSQL(_ *Codec, v Cell) any { return append([]byte{}, v.Text...) }

func refToSQL(_ *Codec, v Cell) any {
	if v.Bits == 0 {
		return nil
	}
	return v.Int()
}
