package live

import (
	"reflect"
	"slices"
	"strings"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// An access is a way to find rows. Each gives them in the order of their slots.
type access uint8

const (
	byScan access = iota
	byHandle
	byIndex
	byGroup // through a map of one column, built once it has been searched often
	byArea
)

// A plan says what to do with the values that SQLite passes: first the keys of the access, then one for each test.
type plan struct {
	access  access
	index   int   // among the component's
	columns []int // of the keys
	tests   []test
}

// A test compares a numeric column, and so saves SQLite a call for each row that fails it.
type test struct {
	column int
	op     vtab.ConstraintOp
}

// valuesOfIn prices handle IN (…) above a search, which must lead its join, and below an index.
const valuesOfIn = 8

// BestIndex implements [virtual.Table]. Its costs depend on the schema alone: if they followed the number of rows, a
// resumed game would pick other plans, visit rows in another order, and diverge.
func (t *table) BestIndex(info *vtab.IndexInfo) bool {
	p, rows := t.choose(info.Constraints)
	for _, c := range info.Constraints {
		if c.ArgIndex >= 0 && c.Op == virtual.OpIN {
			rows *= valuesOfIn
		}
	}
	cost := rows
	if p.access == byScan || p.access == byGroup {
		cost *= 100 // Any less, and SQLite puts scans inside joins.
	}
	if p.access != byHandle && !t.session.current.rolls {
		p.tests = t.takeTests(info.Constraints, len(p.columns))
	}
	if p.access == byScan {
		switch t.boundedAxes(p.tests) {
		case 1:
			p.access, cost, rows = byArea, 10_000, 1_000
		case 2:
			p.access, cost, rows = byArea, 30, 20
		default:
			shrink := 1 + 0.1*float64(len(p.tests))
			cost, rows = cost/shrink, max(1, rows/shrink)
		}
	}
	if p.access == byHandle && !t.multiple {
		info.IdxFlags = vtab.IndexScanUnique
	}
	n := slices.IndexFunc(t.plans, func(known plan) bool { return reflect.DeepEqual(known, p) })
	if n < 0 {
		n, t.plans = len(t.plans), append(t.plans, p)
	}
	info.IdxNum, info.IdxStr, info.EstimatedCost, info.EstimatedRows = int64(n), t.describe(p), cost, int64(rows)
	return true
}

// describe words a plan for EXPLAIN QUERY PLAN.
func (t *table) describe(p plan) string {
	words := []string{[...]string{"scan", "by", "by index", "by unindexed", "by quad tree"}[p.access]}
	for _, column := range p.columns {
		words = append(words, t.names[column])
	}
	return strings.Join(words, " ")
}

// choose picks an access by equality, or else a scan, and guesses how many rows it gives.
func (t *table) choose(constraints []vtab.Constraint) (_ plan, rows float64) {
	if i := t.equality(constraints, handleColumn); i >= 0 {
		if constraints[i].ArgIndex, constraints[i].Omit = 0, true; t.multiple {
			return plan{access: byHandle, columns: []int{handleColumn}}, 3
		}
		return plan{access: byHandle, columns: []int{handleColumn}}, 1
	}
	switch {
	case t.component == nil || t.component == t.component.Catalog.Position && len(t.component.Indexes) == 0:
		return plan{}, 100_000
	case t.component.Singleton:
		return plan{}, 1
	}
	p, rows := plan{}, 10_000.0
	consider := func(candidate plan, gives float64, columns ...*state.Column) {
		for _, c := range columns {
			candidate.columns = append(candidate.columns, t.keys+slices.Index(t.component.Columns, c))
		}
		if gives < rows && !slices.ContainsFunc(candidate.columns, func(c int) bool { return t.equality(constraints, c) < 0 }) {
			p, rows = candidate, gives
		}
	}
	for n, ix := range t.component.Indexes {
		if consider(plan{access: byIndex, index: n}, 10, ix.Columns...); ix.Unique {
			consider(plan{access: byIndex, index: n}, 2, ix.Columns...)
		}
	}
	for _, c := range t.component.Columns {
		consider(plan{access: byGroup}, 1_000, c)
	}
	for arg, column := range p.columns {
		constraints[t.equality(constraints, column)].ArgIndex = arg
	}
	return p, rows
}

// equality returns the position of a constraint that a column equals a known value, or else one of several, or -1.
func (t *table) equality(constraints []vtab.Constraint, column int) int {
	if c, s := t.column(column), t.session; c != nil && (s.current.rolls || c.Codec.SQL == "TEXT" && s.current.collates) {
		return -1
	}
	found := -1
	for i, c := range constraints {
		rowid := c.Column < 0 && column == handleColumn && !t.multiple
		switch {
		case !c.Usable || c.Column != column && !rowid:
		case c.Op == vtab.OpEQ:
			return i
		case c.Op == virtual.OpIN:
			found = i
		}
	}
	return found
}

// takeTests leaves equality alone, because it may stand for IN, and SQLite would then ask for a scan for each value.
func (t *table) takeTests(constraints []vtab.Constraint, args int) (tests []test) {
	for i := range constraints {
		c := &constraints[i]
		ordered := slices.Contains([]vtab.ConstraintOp{vtab.OpLT, vtab.OpLE, vtab.OpGT, vtab.OpGE, vtab.OpNE}, c.Op)
		if c.Usable && ordered && c.Column >= 0 && t.numeric(c.Column) {
			c.ArgIndex, c.Omit = args+len(tests), true
			tests = append(tests, test{c.Column, c.Op})
		}
	}
	return tests
}

func (t *table) numeric(column int) bool {
	if c := t.column(column); c != nil {
		return c.Codec.Numeric() || c.Codec.Class == cell.Bool || c.Codec.Class == cell.Ref
	}
	return column == handleColumn
}

// boundedAxes counts those of a position's x and y that are bounded on both sides. For less, a scan beats the tree.
func (t *table) boundedAxes(tests []test) (n int) {
	if t.component == nil || t.component != t.component.Catalog.Position {
		return 0
	}
	for column := t.keys; column < t.keys+2; column++ {
		has := func(strict, loose vtab.ConstraintOp) bool {
			return slices.Contains(tests, test{column, strict}) || slices.Contains(tests, test{column, loose})
		}
		if has(vtab.OpGT, vtab.OpGE) && has(vtab.OpLT, vtab.OpLE) {
			n++
		}
	}
	return n
}
