package sqlrun

import (
	"math"
	"math/bits"

	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

func (c *compiler) toReal(e *sqlplan.Expr) formula {
	arg := c.node(e.Args[0])
	if isReal(e.Args[0].Kind) {
		out := &vector{kind: e.Kind}
		return func(b *batch) *vector {
			out.words = arg.eval(b).words
			return out
		}
	}
	out := c.newVector(e.Kind)
	return func(b *batch) *vector {
		in := arg.eval(b)
		var span uint64
		for i, n := range in.words[:b.n] {
			out.floats()[i] = float64(n)
			span |= uint64(n ^ n>>63)
		}
		if e.Op == sqlplan.ToNumber {
			out.whole = firstRows[size]
			if span >= sqlvalue.MaxExact/2 {
				for i := range b.wanted.Minus(in.null).All() {
					exactly(in.words[i])
				}
			}
		}
		out.setNull(in.null.And(firstRows[b.n]))
		return out
	}
}

// truncate converts as SQLite does, to the nearest end where a float is out of range.
func truncate(f float64) int64 {
	switch {
	case f >= 1<<63:
		return math.MaxInt64
	case f > -(1 << 63):
		return int64(f)
	}
	return math.MinInt64
}

func (c *compiler) toInt(e *sqlplan.Expr) formula {
	arg, out := c.node(e.Args[0]), c.newVector(e.Kind)
	return func(b *batch) *vector {
		in := arg.eval(b)
		out.null = in.nulls(b.n)
		for i, f := range in.floats()[:b.n] {
			out.words[i] = truncate(f)
		}
		return out
	}
}

func (c *compiler) arithmetic(e *sqlplan.Expr) formula {
	if !isReal(e.Kind) {
		return c.integerArithmetic(e)
	}
	if f := c.multiplyAdd(e); f != nil {
		return f
	}
	left, right, out := c.node(e.Args[0]), c.node(e.Args[1]), c.newVector(e.Kind)
	operate := map[sqlplan.Op]func(dst, a, b *kernel.Vector, n int){
		sqlplan.Add: kernels.Add, sqlplan.Subtract: kernels.Subtract, sqlplan.Multiply: kernels.Multiply,
		sqlplan.Divide: kernels.Divide, sqlplan.Remainder: floatRemainder,
	}[e.Op]
	return func(b *batch) *vector {
		x, y := left.eval(b), right.eval(b)
		operate(out.words, x.words, y.words, b.n)
		if e.Kind == sqlvalue.Number {
			out.whole = x.whole.And(y.whole)
			makeWhole(e.Op, out, x, y, out.whole.And(b.wanted))
		}
		return out
	}
}

// multiplyAdd returns nil unless an expression is c + a*b or a*b + c, of floats.
func (c *compiler) multiplyAdd(e *sqlplan.Expr) formula {
	for side := 0; side < 2 && e.Op == sqlplan.Add && e.Kind == sqlvalue.Float; side++ {
		product := e.Args[side]
		if product.Op != sqlplan.Multiply || product.Uniform() {
			continue
		}
		x, y, term := c.node(product.Args[0]), c.node(product.Args[1]), c.node(e.Args[1-side])
		out := c.newVector(e.Kind)
		return func(b *batch) *vector {
			kernels.MultiplyAdd(out.words, x.eval(b).words, y.eval(b).words, term.eval(b).words, b.n)
			return out
		}
	}
	return nil
}

func floatRemainder(dst, a, b *kernel.Vector, n int) {
	for i, x := range a.Floats()[:n] {
		y := b.Floats()[i]
		if divisor := truncate(y); divisor == 0 || math.IsNaN(x) || math.IsNaN(y) {
			dst[i] = nan
		} else {
			dst.Floats()[i] = float64(truncate(x) % divisor)
		}
	}
}

// makeWhole turns what floats gave into what integers would have, for the rows where both operands stand for those.
func makeWhole(op sqlplan.Op, out, x, y *vector, rows mask) {
	for i := range rows.All() {
		switch f := out.floats()[i]; {
		case math.IsNaN(f):
		case math.Abs(f) >= sqlvalue.MaxExact:
			giveUp()
		case op == sqlplan.Divide:
			out.floats()[i] = float64(int64(x.floats()[i]) / int64(y.floats()[i]))
		case f == 0:
			out.floats()[i] = 0 // An integer has no -0.
		}
	}
}

// An integerOp returns the rows that overflowed, and those that are NULL.
type integerOp func(dst, a, b *kernel.Vector, n int) (overflow, null mask)

func (c *compiler) integerArithmetic(e *sqlplan.Expr) formula {
	return c.integers(e, map[sqlplan.Op]integerOp{
		sqlplan.Add: addInts, sqlplan.Subtract: subtractInts, sqlplan.Multiply: multiplyInts,
		sqlplan.Divide: divideInts, sqlplan.Remainder: remainderInts,
	}[e.Op])
}

// integers gives up at an overflow, where SQLite would go over to floats.
func (c *compiler) integers(e *sqlplan.Expr, operate integerOp) formula {
	left, right, out := c.node(e.Args[0]), c.node(e.Args[len(e.Args)-1]), c.newVector(sqlvalue.Int)
	return func(b *batch) *vector {
		x, y := left.eval(b), right.eval(b)
		overflow, null := operate(out.words, x.words, y.words, b.n)
		out.null = x.null.Or(y.null).Or(null)
		if counted := overflow.And(b.wanted).Minus(out.null); !counted.Empty() {
			giveUp()
		}
		return out
	}
}

func addInts(dst, a, b *kernel.Vector, n int) (overflow, _ mask) {
	if kernels.AddInt(dst, a, b, n) {
		return mask{}, mask{}
	}
	for i, sum := range dst[:n] {
		overflow[i>>6] |= kernel.Bit(i, (sum^a[i])&(sum^b[i]) < 0)
	}
	return overflow, mask{}
}

func subtractInts(dst, a, b *kernel.Vector, n int) (overflow, _ mask) {
	for i, x := range a[:n] {
		dst[i] = x - b[i]
		if (x^b[i])&(x^dst[i]) < 0 {
			overflow.Add(uint8(i))
		}
	}
	return overflow, mask{}
}

func multiplyInts(dst, a, b *kernel.Vector, n int) (overflow, _ mask) {
	for i, x := range a[:n] {
		y := b[i]
		unsignedHigh, low := bits.Mul64(uint64(x), uint64(y))
		dst[i] = int64(low)
		if high := int64(unsignedHigh) - x>>63&y - y>>63&x; high != dst[i]>>63 {
			overflow.Add(uint8(i))
		}
	}
	return overflow, mask{}
}

func divideInts(dst, a, b *kernel.Vector, n int) (overflow, null mask) {
	for i, x := range a[:n] {
		switch y := b[i]; {
		case y == 0:
			null.Add(uint8(i))
		case y == -1 && x == math.MinInt64:
			overflow.Add(uint8(i))
		default:
			dst[i] = x / y
		}
	}
	return overflow, null
}

func remainderInts(dst, a, b *kernel.Vector, n int) (_, null mask) {
	if kernels.RemainderInt(dst, a, b, n) {
		return mask{}, mask{}
	}
	for i, x := range a[:n] {
		if b[i] == 0 {
			null.Add(uint8(i))
		} else {
			dst[i] = x % b[i]
		}
	}
	return mask{}, null
}

// onBits makes an integerOp of an operator that cannot fail.
func onBits(operate func(x, y int64) int64) integerOp {
	return func(dst, a, b *kernel.Vector, n int) (_, _ mask) {
		for i, x := range a[:n] {
			dst[i] = operate(x, b[i])
		}
		return mask{}, mask{}
	}
}

// shift goes left, and right for a count below zero.
func shift(x, count int64) int64 {
	if count < 0 {
		return x >> -max(count, -64)
	}
	return x << count
}

var bitOperators = map[string]integerOp{
	"&":  onBits(func(x, y int64) int64 { return x & y }),
	"|":  onBits(func(x, y int64) int64 { return x | y }),
	"~":  onBits(func(x, _ int64) int64 { return ^x }),
	"<<": onBits(shift),
	">>": onBits(func(x, count int64) int64 { return shift(x, -max(count, -64)) }),
}
