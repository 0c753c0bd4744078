package sqlrun

import (
	"math"
	"strconv"
	"strings"

	"modernc.org/libc"

	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// The math functions are the very ones that SQLite calls, since Go's differ from them in the last bit.

var ofOneFloat = map[string]func(*libc.TLS, float64) float64{
	"acos": libc.Xacos, "acosh": libc.Xacosh, "asin": libc.Xasin, "asinh": libc.Xasinh, "atan": libc.Xatan,
	"atanh": libc.Xatanh, "cos": libc.Xcos, "cosh": libc.Xcosh, "exp": libc.Xexp, "sin": libc.Xsin, "sinh": libc.Xsinh,
	"tan": libc.Xtan, "tanh": libc.Xtanh, "ceil": libc.Xceil, "ceiling": libc.Xceil, "floor": libc.Xfloor, "trunc": libc.Xtrunc,
	"ln": ofPositive(libc.Xlog), "log": ofPositive(libc.Xlog10), "log10": ofPositive(libc.Xlog10), "log2": ofPositive(libc.Xlog2),
	"degrees": scaled(180, math.Pi), "radians": scaled(math.Pi, 180),
	"round": func(tls *libc.TLS, x float64) float64 { return round(tls, x, 0) },
	"abs": func(_ *libc.TLS, x float64) float64 {
		if x < 0 { // So -0 stays.
			return -x
		}
		return x
	},
}

var ofTwoFloats = map[string]func(*libc.TLS, float64, float64) float64{
	"atan2": libc.Xatan2, "mod": libc.Xfmod, "pow": libc.Xpow, "power": libc.Xpow, "log": logarithm, "round": round,
}

func ofPositive(fn func(*libc.TLS, float64) float64) func(*libc.TLS, float64) float64 {
	return func(tls *libc.TLS, x float64) float64 {
		if x <= 0 {
			return math.NaN()
		}
		return fn(tls, x)
	}
}

func scaled(numerator, denominator float64) func(*libc.TLS, float64) float64 {
	return func(_ *libc.TLS, x float64) float64 { return x * (numerator / denominator) }
}

func logarithm(tls *libc.TLS, base, x float64) float64 {
	if base <= 1 || x <= 0 {
		return math.NaN()
	}
	return libc.Xlog(tls, x) / libc.Xlog(tls, base)
}

// round gives up where SQLite, which prints the number and reads it back, might get another last bit or break a tie.
func round(_ *libc.TLS, x, places float64) float64 {
	const sureDigits = 15
	n := int(min(max(truncate(places), 0), 30))
	switch {
	case math.Abs(x) > 1<<52:
		return x
	case n == 0 && x < 0:
		return float64(int64(x - 0.5))
	case n == 0:
		return float64(int64(x + 0.5))
	}
	shortest := strconv.FormatFloat(math.Abs(x), 'f', -1, 64)
	whole, fraction, _ := strings.Cut(shortest, ".")
	if len(whole)+n > sureDigits {
		giveUp()
	} else if len(fraction) == n+1 && fraction[n] == '5' && !isHalfway(x, n) {
		giveUp()
	}
	text := strconv.FormatFloat(math.Nextafter(math.Abs(x), math.Inf(1)), 'f', n, 64) // A true tie goes away from zero.
	if !isHalfway(x, n) {
		text = strconv.FormatFloat(math.Abs(x), 'f', n, 64)
	}
	rounded, _ := strconv.ParseFloat(text, 64) // It has just been printed.
	if x < 0 {
		return -rounded
	}
	return rounded
}

// isHalfway reports whether x lies exactly between two numbers of n decimal places.
func isHalfway(x float64, n int) bool {
	scaled := math.Ldexp(math.Abs(x), n+1)
	return math.Mod(scaled, 2) == 1
}

func (c *compiler) call(e *sqlplan.Expr) formula {
	switch {
	case bitOperators[e.Name] != nil:
		return c.integers(e, bitOperators[e.Name])
	case e.Name == "abs" && e.Kind == sqlvalue.Int:
		return c.integers(e, absInts)
	case e.Name == "min" || e.Name == "max":
		return c.extreme(e)
	case e.Name == "noise":
		return c.noise(e)
	case e.Name == "sign":
		return c.sign(e)
	case len(e.Args) == 1:
		return c.callWithOne(e)
	}
	return c.callWithTwo(e)
}

func absInts(dst, a, _ *kernel.Vector, n int) (overflow, _ mask) {
	for i, x := range a[:n] {
		dst[i] = max(x, -x)
		if dst[i] < 0 {
			overflow.Add(uint8(i))
		}
	}
	return overflow, mask{}
}

func (c *compiler) callWithOne(e *sqlplan.Expr) formula {
	arg, fn, out := c.node(e.Args[0]), ofOneFloat[e.Name], c.newVector(e.Kind)
	if e.Name == "sqrt" { // It is exact, so the same everywhere.
		return func(b *batch) *vector {
			kernels.Sqrt(out.words, arg.eval(b).words, b.n)
			return out
		}
	}
	return func(b *batch) *vector {
		in, tls := arg.eval(b), c.libc()
		out.whole = in.whole
		for i := range b.wanted.All() {
			if x := in.floats()[i]; math.IsNaN(x) {
				out.words[i] = nan
			} else {
				out.floats()[i] = fn(tls, x)
			}
		}
		return out
	}
}

func (c *compiler) callWithTwo(e *sqlplan.Expr) formula {
	first, second, fn, out := c.node(e.Args[0]), c.node(e.Args[1]), ofTwoFloats[e.Name], c.newVector(e.Kind)
	return func(b *batch) *vector {
		xs, ys, tls := first.eval(b).floats(), second.eval(b).floats(), c.libc()
		for i := range b.wanted.All() {
			if math.IsNaN(xs[i]) || math.IsNaN(ys[i]) {
				out.words[i] = nan
			} else {
				out.floats()[i] = fn(tls, xs[i], ys[i])
			}
		}
		return out
	}
}

func (c *compiler) sign(e *sqlplan.Expr) formula {
	arg, out := c.node(e.Args[0]), c.newVector(e.Kind)
	return func(b *batch) *vector {
		in := arg.eval(b)
		out.null = in.nulls(b.n)
		for i, x := range in.floats()[:b.n] {
			out.words[i] = int64(kernel.Bit(0, x > 0) - kernel.Bit(0, x < 0))
		}
		return out
	}
}

// extreme is min or max of several values. Of those that are equal, min takes the last and max the first.
func (c *compiler) extreme(e *sqlplan.Expr) formula {
	args, out := c.all(e.Args), c.newVector(e.Kind)
	return func(b *batch) *vector {
		var null mask
		for i, arg := range args {
			v, better := arg.eval(b), b.wanted
			if i > 0 && e.Name == "max" {
				better = better.And(less(out, v, b.n))
			} else if i > 0 {
				better = better.Minus(less(out, v, b.n))
			}
			out.take(v, better)
			null = null.Or(v.nulls(b.n))
		}
		out.setNull(null.And(b.wanted))
		return out
	}
}

func (c *compiler) noise(e *sqlplan.Expr) formula {
	args, values, out := c.all(e.Args), make([]*vector, len(e.Args)), c.newVector(e.Kind)
	return func(b *batch) *vector {
		evalAll(values, args, b)
		start := sqlvalue.NewNoise(c.World.View.Seed, c.World.View.Tick)
		for i := range b.wanted.All() {
			h := start
			for _, v := range values {
				h = h.Add(v.value(int(i)))
			}
			out.floats()[i] = h.Float()
		}
		return out
	}
}
