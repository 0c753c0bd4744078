package sqlrun

import (
	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A compiler turns expressions into nodes. It makes each once, so a part that is repeated is worked out once a batch.
type compiler struct {
	*Program
	nodes  map[*sqlplan.Expr]*node
	tests  map[verdict]test
	scalar bool // its nodes see only the unit batch
}

func (p *Program) newCompiler() *compiler {
	return &compiler{Program: p, nodes: map[*sqlplan.Expr]*node{}, tests: map[verdict]test{}}
}

// A formula returns a vector that is good until its next call.
type formula func(*batch) *vector

// A node is a formula that remembers its result.
type node struct {
	formula formula
	stamp   uint64
	result  *vector
}

func (n *node) eval(b *batch) *vector {
	if n.stamp != b.stamp {
		n.stamp = b.stamp
		n.result = n.formula(b)
	}
	return n.result
}

// evalFor is eval where only some of the rows are wanted, which matters to a subquery.
func (n *node) evalFor(b *batch, rows mask, nested bool) *vector {
	if !nested {
		return n.eval(b)
	}
	wanted := b.wanted
	b.want(rows)
	defer b.want(wanted)
	return n.eval(b)
}

func (c *compiler) node(e *sqlplan.Expr) *node {
	if c.nodes[e] == nil {
		c.nodes[e] = &node{formula: c.formula(e)}
	}
	return c.nodes[e]
}

func (c *compiler) all(exprs []*sqlplan.Expr) []*node {
	nodes := make([]*node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.node(e)
	}
	return nodes
}

// evalAll fills vectors.
func evalAll(vectors []*vector, nodes []*node, b *batch) {
	for i, n := range nodes {
		vectors[i] = n.eval(b)
	}
}

func (c *compiler) formula(e *sqlplan.Expr) formula {
	switch {
	case e.Uniform() && (!c.scalar || e.Op == sqlplan.Constant || e.Op == sqlplan.Variable):
		return c.broadcast(e)
	case e.Source != nil:
		return c.column(e)
	case e.Query != nil:
		return c.subquery(e)
	case e.Predicate():
		return c.truthValues(e)
	}
	switch e.Op {
	case sqlplan.ToFloat, sqlplan.ToNumber:
		return c.toReal(e)
	case sqlplan.ToInt:
		return c.toInt(e)
	case sqlplan.Call:
		return c.call(e)
	case sqlplan.Case:
		return c.cases(e)
	case sqlplan.Coalesce:
		return c.coalesce(e)
	}
	return c.arithmetic(e)
}

// scalarOf returns the way to the one value of a uniform expression.
func (p *Program) scalarOf(e *sqlplan.Expr) func() sqlvalue.Value {
	switch e.Op {
	case sqlplan.Constant:
		return func() sqlvalue.Value { return e.Value }
	case sqlplan.Variable:
		return func() sqlvalue.Value { return p.variables[e.Index] }
	}
	n := p.uniform.node(e)
	return func() sqlvalue.Value { return n.eval(p.unit).value(0) }
}

// broadcast repeats the value of a uniform expression.
func (c *compiler) broadcast(e *sqlplan.Expr) formula {
	scalar, out := c.scalarOf(e), c.newVector(e.Kind)
	var last sqlvalue.Value
	filled := 0
	if isText(e.Kind) {
		c.releases = append(c.releases, func() { last, filled = sqlvalue.Value{}, 0 })
	}
	return func(b *batch) *vector {
		if v := scalar(); v != last {
			last, filled = v, 0
		}
		for ; filled < b.n; filled++ {
			out.set(filled, last)
		}
		return out
	}
}

func (c *compiler) truthValues(e *sqlplan.Expr) formula {
	holds, fails, out := c.test(e, true), c.test(e, false), c.newVector(sqlvalue.Int)
	return func(b *batch) *vector {
		yes, no := holds(b), fails(b)
		out.null = firstRows[b.n].Minus(yes).Minus(no)
		for i := range out.words[:b.n] {
			out.words[i] = int64(kernel.Bit(0, yes.Has(uint8(i))))
		}
		return out
	}
}

// cases evaluates a result only if some row takes it.
func (c *compiler) cases(e *sqlplan.Expr) formula {
	var conditions []test
	var results []*node
	for i := 0; i+1 < len(e.Args); i += 2 {
		conditions = append(conditions, c.test(e.Args[i], true))
		results = append(results, c.node(e.Args[i+1]))
	}
	results = append(results, c.node(e.Args[len(e.Args)-1]))
	out := c.newVector(e.Kind)
	return func(b *batch) *vector {
		rest := b.wanted
		for i := 0; !rest.Empty(); i++ {
			taken := rest
			if i < len(conditions) {
				taken = conditions[i].among(b, rest, e.Nested)
			}
			if !taken.Empty() {
				out.take(results[i].evalFor(b, taken, e.Nested), taken)
			}
			rest = rest.Minus(taken)
		}
		return out
	}
}

func (c *compiler) coalesce(e *sqlplan.Expr) formula {
	args, out := c.all(e.Args), c.newVector(e.Kind)
	return func(b *batch) *vector {
		rest := b.wanted
		for i := 0; i < len(args) && !rest.Empty(); i++ {
			v := args[i].evalFor(b, rest, e.Nested)
			out.take(v, rest)
			rest = rest.And(v.nulls(b.n))
		}
		return out
	}
}
