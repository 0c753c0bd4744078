// Package sqlvalue holds a value of SQL without boxing it.
package sqlvalue

import (
	"cmp"
	"math"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
)

// A Kind is one of SQLite's storage classes, in the order in which they sort.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Int
	Float
	Number // of an expression whose values are sometimes Int and sometimes Float; no Value has it
	Text
	Blob
)

// Numeric reports whether the values of a kind are numbers.
func (k Kind) Numeric() bool { return k == Int || k == Float || k == Number }

// MaxExact is the integer up to which a float holds them all.
const MaxExact = 1 << 53

// A Value is a value of SQL. The zero one is NULL.
type Value struct {
	Kind Kind
	cell.Cell
}

// OfInt returns an integer.
func OfInt(n int64) Value { return Value{Int, cell.OfInt(n)} }

// OfFloat returns a float, or NULL for NaN.
func OfFloat(f float64) Value {
	if math.IsNaN(f) {
		return Value{}
	}
	return Value{Float, cell.OfFloat(f)}
}

// OfText returns text.
func OfText(text string) Value { return Value{Text, cell.Cell{Text: text}} }

// Of is the reverse of [Value.Any]. It also takes a bool, as SQLite's driver does.
func Of(v any) Value {
	switch v := v.(type) {
	case int64:
		return OfInt(v)
	case float64:
		return OfFloat(v)
	case string:
		return OfText(v)
	case []byte:
		return Value{Blob, cell.Cell{Text: string(v)}}
	case bool:
		if v {
			return OfInt(1)
		}
		return OfInt(0)
	}
	return Value{}
}

// Any returns an int64, a float64, a string, a []byte or nil.
func (v Value) Any() any {
	switch v.Kind {
	case Int:
		return v.Int()
	case Float:
		return v.Float()
	case Text:
		return v.Text
	case Blob:
		return append([]byte{}, v.Text...)
	}
	return nil
}

// Real returns a number as the nearest float.
func (v Value) Real() float64 {
	if v.Kind == Int {
		return float64(v.Int())
	}
	return v.Float()
}

// Numeric applies numeric affinity: text that spells a number becomes it, and other values stay as they are.
func (v Value) Numeric() Value {
	if v.Kind != Text {
		return v
	}
	if n := cell.Number(v.Text); n != nil {
		return Of(n)
	}
	return v
}

// Whole returns the integer that a value equals under numeric affinity, if there is one.
func (v Value) Whole() (int64, bool) {
	switch v = v.Numeric(); v.Kind {
	case Int:
		return v.Int(), true
	case Float:
		return cell.Whole(v.Float())
	}
	return 0, false
}

// Compare orders values as ORDER BY does without a collation.
func Compare(a, b Value) int {
	switch {
	case a.Kind.Numeric() && b.Kind.Numeric():
		return cell.Compare(a.Class(), a.Cell, b.Class(), b.Cell)
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	}
	return strings.Compare(a.Text, b.Text)
}

// Class returns that of a number's cell.
func (v Value) Class() cell.Class {
	if v.Kind == Float {
		return cell.Real
	}
	return cell.Integer
}

// KindOf returns the kind of a column's values other than NULL. It is false for a type that SQL sees in another form
// than memory has, apart from an enum.
func KindOf(c *cell.Codec) (Kind, bool) {
	switch c.Class {
	case cell.Bool, cell.Integer, cell.Ref:
		return Int, true
	case cell.Real:
		return Float, true
	case cell.Text, cell.Enum:
		return Text, true
	case cell.Blob:
		return Blob, true
	}
	return Null, false
}

// OfCell returns a column's value as SQL sees it.
func OfCell(c *cell.Codec, v cell.Cell) Value {
	switch {
	case c.Class == cell.Real:
		return OfFloat(v.Float())
	case c.Class == cell.Integer || c.Class == cell.Ref && v.Bits != 0:
		return OfInt(v.Int())
	case c.Class == cell.Text:
		return OfText(v.Text)
	}
	return Of(c.ToSQL(v))
}
