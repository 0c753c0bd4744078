package sqlrun

import (
	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
)

// A verdict asks where a condition is true, or else where it is false. Where it is NULL, it is neither.
type verdict struct {
	condition *sqlplan.Expr
	truth     bool
}

// A test returns the rows with a verdict. What it says of those that are not wanted means nothing.
type test func(*batch) mask

// among returns those of some rows that pass.
func (t test) among(b *batch, rows mask, nested bool) mask {
	if !nested {
		return t(b).And(rows)
	}
	wanted := b.wanted
	b.want(rows)
	defer b.want(wanted)
	return t(b).And(rows)
}

func (c *compiler) test(e *sqlplan.Expr, truth bool) test {
	key := verdict{e, truth}
	if c.tests[key] == nil {
		c.tests[key] = remembered(c.newTest(e, truth))
	}
	return c.tests[key]
}

func remembered(t test) test {
	var stamp uint64
	var rows mask
	return func(b *batch) mask {
		if stamp != b.stamp {
			stamp = b.stamp
			rows = t(b)
		}
		return rows
	}
}

func (c *compiler) newTest(e *sqlplan.Expr, truth bool) test {
	if !e.Predicate() || e.Query != nil || e.Uniform() && !c.scalar {
		return c.nonzero(e, truth)
	}
	switch e.Op {
	case sqlplan.Not:
		return c.test(e.Args[0], !truth)
	case sqlplan.And, sqlplan.Or:
		return c.connective(e, truth)
	case sqlplan.IsNull:
		arg := c.node(e.Args[0])
		return oriented(truth, func(b *batch) mask { return arg.eval(b).nulls(b.n) })
	case sqlplan.Is:
		left, right := c.node(e.Args[0]), c.node(e.Args[1])
		return oriented(truth, func(b *batch) mask {
			x, y := left.eval(b), right.eval(b)
			return equal(x, y, b.n).Or(x.nulls(b.n).And(y.nulls(b.n)))
		})
	case sqlplan.InList:
		return c.inList(e, truth)
	}
	return c.comparison(e, truth)
}

// oriented takes the test of a condition that is never NULL.
func oriented(truth bool, holds test) test {
	if truth {
		return holds
	}
	return func(b *batch) mask { return firstRows[b.n].Minus(holds(b)) }
}

func (c *compiler) nonzero(e *sqlplan.Expr, truth bool) test {
	arg := c.node(e)
	return func(b *batch) mask {
		v := arg.eval(b)
		rows := mask(kernels.EqualInt(v.words, &zeros, b.n))
		if truth {
			rows = firstRows[b.n].Minus(rows)
		}
		return rows.Minus(v.null)
	}
}

// connective looks at its second operand only for the rows that the first has left open.
func (c *compiler) connective(e *sqlplan.Expr, truth bool) test {
	first, second, nested := c.test(e.Args[0], truth), c.test(e.Args[1], truth), e.Args[1].Nested
	both := (e.Op == sqlplan.And) == truth
	return func(b *batch) mask {
		passed := first(b).And(b.wanted)
		open, settled := b.wanted.Minus(passed), passed
		if both {
			open, settled = passed, mask{}
		}
		if open.Empty() {
			return settled
		}
		return second.among(b, open, nested).Or(settled)
	}
}

func (c *compiler) comparison(e *sqlplan.Expr, truth bool) test {
	left, right := c.node(e.Args[0]), c.node(e.Args[1])
	compare := equal
	switch {
	case e.Op == sqlplan.Equal && !truth:
		compare = notEqual
	case e.Op == sqlplan.Equal:
	case (e.Op == sqlplan.Less) == truth:
		compare = less
	default:
		compare = lessOrEqual
	}
	if !truth {
		left, right = right, left
	}
	return func(b *batch) mask { return compare(left.eval(b), right.eval(b), b.n) }
}

func (c *compiler) inList(e *sqlplan.Expr, truth bool) test {
	value, list := c.node(e.Args[0]), c.all(e.Args[1:])
	return func(b *batch) mask {
		v := value.eval(b)
		found, missed := mask{}, firstRows[b.n]
		for _, item := range list {
			if truth {
				found = found.Or(equal(v, item.eval(b), b.n))
			} else {
				missed = missed.And(notEqual(v, item.eval(b), b.n))
			}
		}
		if truth {
			return found
		}
		return missed
	}
}

// These compare vectors of one representation. None holds where either value is NULL.

func known(rows mask, x, y *vector) mask { return rows.Minus(x.null.Or(y.null)) }

func equal(x, y *vector, n int) (rows mask) {
	switch {
	case isReal(x.kind):
		return kernels.Equal(x.words, y.words, n)
	case x.texts == nil:
		return known(kernels.EqualInt(x.words, y.words, n), x, y)
	}
	for i, text := range x.texts[:n] {
		rows[i>>6] |= kernel.Bit(i, text == y.texts[i])
	}
	return known(rows, x, y)
}

func less(x, y *vector, n int) (rows mask) {
	switch {
	case isReal(x.kind):
		return kernels.Less(x.words, y.words, n)
	case x.texts == nil:
		return known(kernels.LessInt(x.words, y.words, n), x, y)
	}
	for i, text := range x.texts[:n] {
		rows[i>>6] |= kernel.Bit(i, text < y.texts[i])
	}
	return known(rows, x, y)
}

func notEqual(x, y *vector, n int) mask {
	if isReal(x.kind) {
		return kernels.NotEqual(x.words, y.words, n)
	}
	return known(firstRows[n].Minus(equal(x, y, n)), x, y)
}

func lessOrEqual(x, y *vector, n int) mask {
	if isReal(x.kind) {
		return kernels.LessOrEqual(x.words, y.words, n)
	}
	return known(firstRows[n].Minus(less(y, x, n)), x, y)
}

// filter returns a stage that passes on the rows which meet all the conditions.
func (c *compiler) filter(conditions []*sqlplan.Expr, next stage) stage {
	if len(conditions) == 0 {
		return next
	}
	tests := c.allTrue(conditions)
	return func(b *batch) bool {
		for _, t := range tests {
			if !b.keep(t(b)) {
				return true
			}
		}
		return next(b)
	}
}

func (c *compiler) allTrue(conditions []*sqlplan.Expr) (tests []test) {
	for _, e := range conditions {
		tests = append(tests, c.test(e, true))
	}
	return tests
}

// passing returns those of some rows that pass all the tests.
func passing(tests []test, b *batch, rows mask) mask {
	for i := 0; i < len(tests) && !rows.Empty(); i++ {
		rows = tests[i].among(b, rows, true)
	}
	return rows
}
