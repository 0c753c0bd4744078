package live

import (
	"math"
	"slices"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// Values reach a virtual table as the statement has them, so this file applies SQLite's affinities.

// A match says which rows of a column can equal a value.
type match uint8

const (
	noRow   match = iota
	sameKey       // those that hold the key
	anyRow        // it depends on where the value came from, so SQLite must look at each
)

func keyOf(c *state.Column, v any) (cell.Cell, match) {
	text, isText := v.(string)
	blob, isBlob := v.([]byte)
	switch class := c.Codec.Class; {
	case v == nil || isBlob != (class == cell.Blob):
	case isBlob:
		return cell.Cell{Text: string(blob)}, sameKey
	case c.Codec.SQL == "TEXT" && !isText:
		return cell.Cell{}, anyRow
	case class == cell.Text:
		return cell.Cell{Text: text}, sameKey
	case class == cell.Enum:
		if i := slices.Index(c.Codec.Values, text); i >= 0 {
			return cell.OfInt(int64(i)), sameKey
		}
	case class == cell.Real:
		if f, ok := floatOf(v); ok {
			return cell.OfFloat(f + 0), sameKey // Adding turns -0 into 0.
		}
	default:
		if n, ok := cell.Whole(v); ok {
			return cell.OfInt(n), sameKey
		}
	}
	return cell.Cell{}, noRow
}

func floatOf(v any) (float64, bool) {
	switch n := cell.Number(v).(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// lookUp lists the slots that the keys of a plan lead to, or reports that it takes a scan.
func (c *cursor) lookUp(p *plan, values virtual.Values) (listed bool) {
	c.key = c.key[:0]
	for i, column := range p.columns {
		key, found := keyOf(c.table.column(column), values.At(i).Any())
		if found != sameKey {
			return found == noRow
		}
		c.key = append(c.key, key)
	}
	if p.access == byIndex {
		c.slots = c.view.Lookup(c.slots, c.table.component.Indexes[p.index], c.key)
		return true
	}
	column := c.table.column(p.columns[0])
	if group := c.table.grouping(column); group != nil {
		c.slots = append(c.slots, group[c.key[0]]...)
		return true
	}
	c.wanted = column
	return false
}

// A grouping stands in for the automatic index that SQLite builds for a join of real tables, and not of virtual ones.
type grouping struct {
	rev   uint64
	asked int
	slots map[cell.Cell][]pages.Slot
}

// grouping returns nil until a column has been searched often enough, without a write between, to be worth a map.
func (t *table) grouping(column *state.Column) map[cell.Cell][]pages.Slot {
	const worthwhile = 4
	view, g := t.session.View, t.groups[column]
	if rev := t.rows().Rev; g == nil || g.rev != rev || t.session.Draft != nil && t.session.Draft.Lending() {
		if g = (&grouping{rev: rev}); t.groups == nil {
			t.groups = map[*state.Column]*grouping{}
		}
		t.groups[column] = g
	}
	if g.asked++; g.asked != worthwhile {
		return g.slots
	}
	g.slots = map[cell.Cell][]pages.Slot{}
	for slot, ok := t.rows().Next(0); ok; slot, ok = t.rows().Next(slot + 1) {
		rows := view.Rows(t.component, slot)
		for i := range rows.Len {
			key := column.Comparable(rows.At(i).Cell(column.Field))
			if list := g.slots[key]; len(list) == 0 || list[len(list)-1] != slot {
				g.slots[key] = append(list, slot)
			}
		}
	}
	return g.slots
}

// A check is a test with its value.
type check struct {
	column *state.Column // nil for the handle
	class  cell.Class    // of the value
	value  cell.Cell
	passes [3]bool // for a column that is below, at and above the value
}

// checkOf is false if no row can pass.
func (t *table) checkOf(of test, v any) (check, bool) {
	c := check{column: t.column(of.column), class: cell.Integer}
	switch of.op {
	case vtab.OpLT, vtab.OpLE:
		c.passes = [3]bool{true, of.op == vtab.OpLE, false}
	case vtab.OpGT, vtab.OpGE:
		c.passes = [3]bool{false, of.op == vtab.OpGE, true}
	default:
		c.passes = [3]bool{true, false, true}
	}
	switch n := cell.Number(v).(type) {
	case int64:
		c.value = cell.OfInt(n)
	case float64:
		c.class, c.value = cell.Real, cell.OfFloat(n)
	default: // Every number is below any text or blob.
		below := c.passes[0]
		c.class, c.value, c.passes = cell.Real, cell.OfFloat(math.Inf(1)), [3]bool{below, below, below}
	}
	return c, v != nil
}

func (k *check) holds(handle int64, row pages.Row) bool {
	class, v := cell.Integer, cell.OfInt(handle)
	if k.column != nil {
		switch v = row.Cell(k.column.Field); k.column.Codec.Class {
		case cell.Ref:
			if v.Bits == 0 {
				return false
			}
		case cell.Real:
			if class = cell.Real; math.IsNaN(v.Float()) {
				return false // SQLite sees NULL.
			}
		}
	}
	return k.passes[1+cell.Compare(class, v, k.class, k.value)]
}

// inArea lists the slots in a box that is no smaller than the checks allow.
func (c *cursor) inArea() error {
	tree, err := c.view.Tree()
	if err != nil {
		return err
	}
	low, high := [2]float64{math.Inf(-1), math.Inf(-1)}, [2]float64{math.Inf(1), math.Inf(1)}
	for _, k := range c.checks {
		axis, limit := slices.Index(c.table.component.Columns[:2], k.column), k.value.Float()
		if k.class == cell.Integer {
			limit = float64(k.value.Int()) // No float lies between an integer and its rounding.
		}
		if axis >= 0 && !k.passes[0] {
			low[axis] = max(low[axis], limit)
		} else if axis >= 0 && !k.passes[2] {
			high[axis] = min(high[axis], limit)
		}
	}
	for p := range tree.Root().InBox(spatial.Box{MinX: low[0], MinY: low[1], MaxX: high[0], MaxY: high[1]}, nil) {
		c.slots = append(c.slots, pages.Slot(p.Tag))
	}
	slices.Sort(c.slots)
	return nil
}
