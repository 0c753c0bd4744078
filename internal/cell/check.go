package cell

import (
	"cmp"
	"fmt"
	"math"
	"unicode/utf8"
)

// Check reports a cell that memory can hold and the type cannot. The error reads on from "FIELD is ".
func (c *Codec) Check(v Cell) error {
	switch {
	case c.Class == Real && (math.IsInf(v.Float(), 0) || math.IsNaN(v.Float())):
		return fmt.Errorf("%v, not a finite number", v.Float())
	case c.Class == Enum && v.Bits >= uint64(len(c.Values)):
		return fmt.Errorf("%d, but its enum has only %d values", v.Bits, len(c.Values))
	case c.Class == Bool && v.Bits > 1:
		return fmt.Errorf("%d, not a bool", v.Bits)
	case c.Class == Text && !utf8.ValidString(v.Text):
		return fmt.Errorf("%.60q, which is not UTF-8 (a bytes field can hold it)", v.Text)
	case c.Class == List:
		return c.checkList(v)
	}
	return nil
}

// Compare orders two numbers exactly, also an integer against a float. Neither may be NaN.
func Compare(aClass Class, a Cell, bClass Class, b Cell) int {
	switch {
	case aClass == Real && bClass == Real:
		return cmp.Compare(a.Float(), b.Float())
	case aClass == Real:
		return -Compare(bClass, b, aClass, a)
	case bClass != Real:
		return cmp.Compare(a.Int(), b.Int())
	}
	f := b.Float()
	if order := cmp.Compare(float64(a.Int()), f); order != 0 {
		return order
	}
	if f >= 1<<63 {
		return -1
	}
	return cmp.Compare(a.Int(), int64(f))
}
