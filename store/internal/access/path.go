// Package access finds the rows of a component that may meet some conditions of SQL. It serves the live tables and
// compiled statements alike.
//
// Unless an order is asked for, rows come by slot whichever index serves, so a new index changes no result. A path may
// find too many, and its user tests the conditions again.
package access

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Op compares a column with a value.
type Op uint8

// The comparisons.
const (
	Equal Op = iota
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

func (op Op) isUpper() bool { return op == Less || op == LessOrEqual }
func (op Op) isLower() bool { return op == Greater || op == GreaterOrEqual }

// A Constraint is a condition whose value is not known yet.
type Constraint struct {
	Column *state.Column
	Op     Op
}

// A Term is one of an ORDER BY.
type Term struct {
	Column *state.Column // nil for the handle
	Desc   bool
}

type method uint8

const (
	byScan  method = iota
	byKey          // in an index, with a value for each of its columns
	byGroup        // in a map of one column, once it has been searched often
	byArea         // in the quad tree
	bySpan         // in a stretch of an index, if that is short
	inOrder        // along a stretch of an index
)

// A Path is a way to the rows that may meet some constraints.
type Path struct {
	table       *state.Table
	constraints []Constraint
	method      method
	index       *state.Index
	equal       []int  // the constraints that give the index's first columns, or the group's
	order       []Term // of which the index's next column is the first
}

// Choose returns the best path, by the schema alone. Of several equalities it prefers the last.
func Choose(t *state.Table, constraints []Constraint) *Path {
	p := &Path{table: t, constraints: constraints}
	best := 0
	consider := func(score int, m method, ix *state.Index, equal []int) {
		if score > best {
			best = score
			p.method = m
			p.index = ix
			p.equal = equal
		}
	}
	for _, ix := range t.Indexes {
		switch equal := p.prefix(ix); {
		case len(equal) == len(ix.Columns) && ix.Unique:
			consider(2000, byKey, ix, equal)
		case len(equal) == len(ix.Columns):
			consider(100+10*len(equal)+5, byKey, ix, equal)
		case len(equal) > 0:
			consider(100+10*len(equal)+4*p.sides(ix.Columns[len(equal)]), bySpan, ix, equal)
		default:
			consider(2*p.sides(ix.Columns[0]), bySpan, ix, nil)
		}
	}
	for i, c := range slices.Backward(constraints) {
		if c.Op == Equal {
			consider(10, byGroup, nil, []int{i})
		}
	}
	if t == t.Catalog.Position && (p.sides(t.Columns[0]) == 2 || p.sides(t.Columns[1]) == 2) {
		consider(5, byArea, nil, nil)
	}
	return p
}

// prefix returns the equalities on the first columns of an index.
func (p *Path) prefix(ix *state.Index) (equal []int) {
	for _, column := range ix.Columns {
		found := -1
		for i, c := range p.constraints {
			if c == (Constraint{column, Equal}) {
				found = i
			}
		}
		if found < 0 {
			break
		}
		equal = append(equal, found)
	}
	return equal
}

// sides counts those on which a column is bounded.
func (p *Path) sides(column *state.Column) (n int) {
	for _, side := range []func(Op) bool{Op.isLower, Op.isUpper} {
		if slices.ContainsFunc(p.constraints, func(c Constraint) bool { return c.Column == column && side(c.Op) }) {
			n++
		}
	}
	return n
}

// Indexed reports whether the path, which may be nil, looks values up in an index.
func (p *Path) Indexed() bool { return p != nil && p.index != nil && len(p.equal) > 0 }

// Ordered returns a path that gives the rows in an order, and ties by slot. It returns nil if no index has that order,
// or if p is likely to find so few rows that sorting them is quicker.
func (p *Path) Ordered(order []Term) *Path {
	first := order[0].Column
	if p.table.Multiple || p.method == byArea || first == nil || first.Codec.Class == cell.Ref {
		return nil
	}
	var best *Path
	for _, ix := range p.table.Indexes {
		equal := p.prefix(ix)
		at := slices.Index(ix.Columns, first)
		if at < 0 || at > len(equal) || p.Indexed() && at < len(p.equal) || p.method == byKey && p.index.Unique {
			continue
		}
		candidate := &Path{p.table, p.constraints, inOrder, ix, equal[:at], order}
		if best == nil || at > len(best.equal) || at == len(best.equal) && candidate.exact() {
			best = candidate
		}
	}
	return best
}

// exact reports whether the index alone gives the order, so that no ties are left to sort.
func (p *Path) exact() bool {
	return slices.EqualFunc(p.index.Columns[len(p.equal):], p.order, func(c *state.Column, t Term) bool {
		return t == Term{c, p.order[0].Desc}
	})
}

// Describe words a path that goes along an index for EXPLAIN QUERY PLAN, and returns "" for any other.
func (p *Path) Describe() string {
	if p.method != bySpan && p.method != inOrder {
		return ""
	}
	words := []string{"in a range of index"}
	if p.method == inOrder {
		words[0] = "in the order of index"
	}
	for _, c := range p.index.Columns {
		words = append(words, c.Name)
	}
	return strings.Join(words, " ")
}
