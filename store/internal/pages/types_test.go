package pages

import (
	"reflect"
	"testing"

	"github.com/ecsql/ecsql/internal/cell"
)

// Rows know kinds of memory, not field types. This fails if a new type asks for a kind that they lack.
func TestRowsHoldEveryFieldType(t *testing.T) {
	for _, name := range append(cell.Names(), "list of int") {
		codec := cell.For(name, nil)
		if codec == nil {
			continue
		}
		v := cell.Cell{Bits: 1<<(8*codec.Memory.Size()) - 1}
		if codec.InText() {
			v = cell.Cell{Text: "text"}
		} else if codec.Class == cell.Real {
			v = cell.OfFloat(-1.5)
		} else if codec.Class == cell.Integer {
			v = cell.OfInt(-70000)
		}
		l := NewLayout([]reflect.Type{codec.Memory}, nil)
		row := l.Make(1, Rows{}).At(0)
		row.SetCell(&l.Fields[0], v)
		if got := row.Cell(&l.Fields[0]); got != v {
			t.Errorf("%s: %v came back as %v", name, v, got)
		}
	}
}
