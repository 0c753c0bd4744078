package access

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Values come as the statement has them, so this file applies SQLite's affinities.

// A Match says which rows of a column can equal a value.
type Match uint8

// The matches.
const (
	NoRow   Match = iota
	SameKey       // those that hold the key
	AnyRow        // it depends on where the value came from, so SQLite must look at each
)

// KeyOf returns the cell that a column holds where it equals a value.
func KeyOf(c *state.Column, v sqlvalue.Value) (cell.Cell, Match) {
	kind, known := sqlvalue.KindOf(c.Codec)
	switch {
	case v.Kind == sqlvalue.Null:
	case !known || kind == sqlvalue.Text && v.Kind.Numeric():
		return cell.Cell{}, AnyRow
	case kind == sqlvalue.Float:
		v = v.Numeric()
		if v.Kind.Numeric() {
			return cell.OfFloat(v.Real() + 0), SameKey // Adding turns -0 into 0.
		}
	case kind == sqlvalue.Int:
		if n, whole := v.Whole(); whole && (n != 0 || c.Codec.Class != cell.Ref) {
			return cell.OfInt(n), SameKey
		}
	case kind != v.Kind:
	case c.Codec.Class != cell.Enum:
		return v.Cell, SameKey
	default:
		if i := slices.Index(c.Codec.Values, v.Text); i >= 0 {
			return cell.OfInt(int64(i)), SameKey
		}
	}
	return cell.Cell{}, NoRow
}

// boundOf returns an end of a span that leaves out no row which meets a constraint. It may be open.
func boundOf(c Constraint, v sqlvalue.Value) state.Bound {
	kind, _ := sqlvalue.KindOf(c.Column.Codec)
	if kind.Numeric() {
		v = v.Numeric()
	}
	exact := state.Bound{Value: v.Cell, Given: true, Exclusive: c.Op == Less || c.Op == Greater}
	switch {
	case c.Column.Codec.Class == cell.Enum:
		exact.Value = cell.OfInt(int64(slices.Index(c.Column.Codec.Values, v.Text)))
		exact.Given = v.Kind == sqlvalue.Text && exact.Value.Int() >= 0
	case kind == v.Kind:
	case kind == sqlvalue.Float && v.Kind == sqlvalue.Int:
		exact.Value = cell.OfFloat(v.Real()) // No float lies between an integer and its rounding.
		exact.Exclusive = exact.Exclusive && math.Abs(v.Real()) < sqlvalue.MaxExact
	case kind == sqlvalue.Int && v.Kind == sqlvalue.Float && math.Abs(v.Float()) < sqlvalue.MaxExact:
		exact.Value = cell.OfInt(int64(v.Float())) // Truncation passes no integer.
		exact.Exclusive = exact.Exclusive && v.Float() == math.Trunc(v.Float())
	default:
		return state.Bound{}
	}
	return exact
}
