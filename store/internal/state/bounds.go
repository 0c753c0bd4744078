package state

import (
	"math"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A bound is a limit: another column, or else a constant.
type bound struct {
	sign    int // of the comparison of a value that breaks it
	sibling *Column
	limit   cell.Cell
}

// in returns the bound's value in a row of a column, and how to read that.
func (b bound) in(c *Column, row pages.Row) (*cell.Codec, cell.Cell) {
	if b.sibling != nil {
		return b.sibling.Codec, row.Cell(b.sibling.Field)
	}
	return c.Codec, b.limit
}

func (b bound) brokenIn(c *Column, row pages.Row) bool {
	codec, limit := b.in(c, row)
	return cell.Compare(c.Codec.Class, row.Cell(c.Field), codec.Class, limit) == b.sign
}

// compileRules sorts the rules of the table's values into limits, which pages checks a column at a time, and the rest.
func (t *Table) compileRules() {
	var ranges []pages.Range
	var pairs [][2]*pages.Field
	for _, c := range t.Columns {
		c.addBound(-1, c.Declared.Min)
		c.addBound(1, c.Declared.Max)
		if r, limited := c.valueRange(); limited {
			ranges = append(ranges, r)
		}
		for _, b := range c.bounds {
			if b.sibling != nil && b.sign > 0 {
				pairs = append(pairs, [2]*pages.Field{c.Field, b.sibling.Field})
			} else if b.sibling != nil {
				pairs = append(pairs, [2]*pages.Field{b.sibling.Field, c.Field})
			}
		}
		if c.needsInspection() {
			t.inspected = append(t.inspected, c)
		}
	}
	t.limits = pages.NewLimits(t.Layout, ranges, pairs)
	if slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Declared.Clamp }) {
		t.Catalog.clamped = append(t.Catalog.clamped, t)
	}
}

func (c *Column) addBound(sign int, text string) {
	if sibling := c.Table.FieldColumns(text); sibling != nil {
		c.bounds = append(c.bounds, bound{sign: sign, sibling: sibling[0]})
	} else if text != "" {
		cells, _ := c.Codec.Scalar().Parse(text)
		c.bounds = append(c.bounds, bound{sign: sign, limit: cells[0]})
	}
}

// valueRange returns the values that the column's type and its constant bounds allow, unless that is all that memory
// can hold.
func (c *Column) valueRange() (r pages.Range, limited bool) {
	r.Field = c.Field
	switch c.Codec.Class {
	case cell.Bool:
		r.High = cell.OfInt(1)
	case cell.Enum:
		r.High = cell.OfInt(int64(len(c.Codec.Values) - 1))
	case cell.Integer, cell.Real:
		r.Low, r.High = c.extremes()
	default:
		return r, false
	}
	limited = c.Codec.Class != cell.Integer
	for _, b := range c.bounds {
		if b.sibling == nil && b.sign > 0 {
			r.High = b.limit
		} else if b.sibling == nil {
			r.Low = b.limit
		}
		limited = limited || b.sibling == nil
	}
	return r, limited
}

// extremes returns the lowest and the highest number that the column can hold.
func (c *Column) extremes() (low, high cell.Cell) {
	switch c.Codec.Memory.Kind() {
	case reflect.Int32:
		return cell.OfInt(math.MinInt32), cell.OfInt(math.MaxInt32)
	case reflect.Int64:
		return cell.OfInt(math.MinInt64), cell.OfInt(math.MaxInt64)
	case reflect.Float32:
		return cell.OfFloat(-math.MaxFloat32), cell.OfFloat(math.MaxFloat32)
	}
	return cell.OfFloat(-math.MaxFloat64), cell.OfFloat(math.MaxFloat64)
}

func (c *Column) needsInspection() bool {
	unique := slices.ContainsFunc(c.Table.Indexes, func(ix *Index) bool { return ix.Unique && slices.Contains(ix.Columns, c) })
	return unique || c.Codec.Class == cell.Ref || c.Codec.InText() && c.Codec.Class != cell.Blob
}
