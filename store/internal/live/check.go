package live

import (
	"math"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A check is a test with its value.
type check struct {
	column *state.Column // nil for the handle
	class  cell.Class    // of the value
	value  cell.Cell
	passes [3]bool // for a column that is below, at and above the value
}

// checkOf is false if no row can pass.
func (t *table) checkOf(of test, v sqlvalue.Value) (check, bool) {
	c := check{column: t.column(of.column)}
	switch of.op {
	case vtab.OpLT, vtab.OpLE:
		c.passes = [3]bool{true, of.op == vtab.OpLE, false}
	case vtab.OpGT, vtab.OpGE:
		c.passes = [3]bool{false, of.op == vtab.OpGE, true}
	default:
		c.passes = [3]bool{true, false, true}
	}
	n := v.Numeric()
	if !n.Kind.Numeric() { // Every number is below any text or blob.
		below := c.passes[0]
		c.passes = [3]bool{below, below, below}
		n = sqlvalue.OfFloat(math.Inf(1))
	}
	c.class, c.value = n.Class(), n.Cell
	return c, v.Kind != sqlvalue.Null
}

func (k *check) holds(handle int64, row pages.Row) bool {
	class, v := cell.Integer, cell.OfInt(handle)
	if k.column != nil {
		v = row.Cell(k.column.Field)
		switch k.column.Codec.Class {
		case cell.Ref:
			if v.Bits == 0 {
				return false
			}
		case cell.Real:
			class = cell.Real
			if math.IsNaN(v.Float()) {
				return false // SQLite sees NULL.
			}
		}
	}
	return k.passes[1+cell.Compare(class, v, k.class, k.value)]
}
