package live

import (
	"slices"
	"strings"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// A method is a way to find rows, as SQLite's planner is told of it.
type method uint8

const (
	byScan method = iota
	byHandle
	byIndex
	byGroup // through a map of one column, built once it has been searched often
	byArea
)

// A plan says what to do with the values that SQLite passes: first the keys of the method, then one for each test, and
// last the hints. Its rows come in the order of their slots, unless it has another.
type plan struct {
	method method
	keys   []test
	tests  []test
	hints  []test // may narrow the search, but have no part in its price, and SQLite tests them itself
	order  []access.Term

	path *access.Path // nil for one by handle, and for entity
	args []int        // the values that its constraints take
}

// A test compares a column. Those of numbers save SQLite a call for each row that fails them.
type test struct {
	column int
	op     vtab.ConstraintOp
}

// valuesOfIn prices handle IN (…) above a search, which must lead its join, and below an index.
const valuesOfIn = 8

// BestIndex implements [virtual.Table]. Its costs depend on the schema alone: if they followed the number of rows, a
// resumed game would pick other plans, visit rows in another order, and diverge. For the same reason they must not
// change, so a range of an index is priced as the scan that it replaces.
func (t *table) BestIndex(info *vtab.IndexInfo) bool {
	st := t.session.current
	p, rows := t.choose(info.Constraints)
	for _, key := range p.keys {
		if key.op == virtual.OpIN {
			rows *= valuesOfIn
		}
	}
	cost := rows
	if p.method == byScan || p.method == byGroup {
		cost *= 100 // Any less, and SQLite puts scans inside joins.
	}
	if p.method != byHandle && !st.rolls {
		p.tests = t.takeTests(info.Constraints, len(p.keys))
		p.hints = t.takeHints(info.Constraints, len(p.keys)+len(p.tests))
	}
	if p.method == byScan {
		switch t.boundedAxes(p.tests) {
		case 1:
			p.method = byArea
			cost, rows = 10_000, 1_000
		case 2:
			p.method = byArea
			cost, rows = 30, 20
		default:
			shrink := 1 + float64(0.1*float64(len(p.tests)))
			cost, rows = cost/shrink, max(1, rows/shrink)
		}
	}
	if p.method == byHandle && !t.multiple {
		info.IdxFlags = vtab.IndexScanUnique
	}
	st.scans = st.scans || p.method != byHandle || p.takesIn()
	t.findPath(&p)
	info.OrderByConsumed = t.takeOrder(&p, info.OrderBy)
	info.IdxNum, info.IdxStr = t.number(p), t.describe(p)
	info.EstimatedCost, info.EstimatedRows = cost, int64(rows)
	return true
}

func (p *plan) takesIn() bool {
	return slices.ContainsFunc(p.keys, func(key test) bool { return key.op == virtual.OpIN })
}

// number returns that of a plan, under which it is kept.
func (t *table) number(p plan) int64 {
	n := slices.IndexFunc(t.plans, func(known plan) bool {
		return known.method == p.method && slices.Equal(known.keys, p.keys) && slices.Equal(known.tests, p.tests) &&
			slices.Equal(known.hints, p.hints) && slices.Equal(known.order, p.order)
	})
	if n < 0 {
		n = len(t.plans)
		t.plans = append(t.plans, p)
	}
	return int64(n)
}

// describe words a plan for EXPLAIN QUERY PLAN, and says a little more where package sqlplan asks.
func (t *table) describe(p plan) string {
	words := []string{[...]string{"scan", "by", "by index", "by unindexed", "by quad tree"}[p.method]}
	for _, key := range p.keys {
		name := t.names[key.column]
		if key.op == virtual.OpIN && t.session.trusted {
			name += sqlplan.InMark
		}
		words = append(words, name)
	}
	if p.path != nil && p.path.Describe() != "" {
		words = append(words, alongIndex+p.path.Describe())
	}
	return strings.Join(words, " ")
}

// alongIndex starts the part of a plan's words that has no bearing on its price.
const alongIndex = "- "

// choose picks a method by equality, or else a scan, and guesses how many rows it gives.
func (t *table) choose(constraints []vtab.Constraint) (_ plan, rows float64) {
	if i := t.equality(constraints, handleColumn); i >= 0 {
		constraints[i].ArgIndex, constraints[i].Omit = 0, true
		p := plan{method: byHandle, keys: []test{{handleColumn, constraints[i].Op}}}
		if t.multiple {
			return p, 3
		}
		return p, 1
	}
	switch {
	case t.component == nil || t.component == t.component.Catalog.Position && len(t.component.Indexes) == 0:
		return plan{}, 100_000
	case t.component.Singleton:
		return plan{}, 1
	}
	var p plan
	var taken []int
	rows = 10_000
	consider := func(m method, gives float64, columns ...*state.Column) {
		var found []int
		for _, c := range columns {
			found = append(found, t.equality(constraints, t.keys+slices.Index(t.component.Columns, c)))
		}
		if gives < rows && !slices.Contains(found, -1) {
			p.method = m
			taken, rows = found, gives
		}
	}
	for _, ix := range t.component.Indexes {
		consider(byIndex, 10, ix.Columns...)
		if ix.Unique {
			consider(byIndex, 2, ix.Columns...)
		}
	}
	for _, c := range t.component.Columns {
		consider(byGroup, 1_000, c)
	}
	for arg, i := range taken {
		constraints[i].ArgIndex = arg
		p.keys = append(p.keys, test{constraints[i].Column, constraints[i].Op})
	}
	return p, rows
}

// equality returns the position of a constraint that a column equals a known value, or else one of several, or -1.
//
// SQLite tells the collation of each comparison, but not that of an IN's subquery. So where a collation is named at all,
// text is no key, and an equality that is known to be byte by byte is a hint.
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

var accessOps = map[vtab.ConstraintOp]access.Op{
	vtab.OpEQ: access.Equal, virtual.OpIN: access.Equal,
	vtab.OpLT: access.Less, vtab.OpLE: access.LessOrEqual, vtab.OpGT: access.Greater, vtab.OpGE: access.GreaterOrEqual,
}

// takeHints takes what else an index could use. Text in a lookup table may have a column's numeric affinity, under which
// it sorts otherwise, so a statement that reads one gets no range of text.
func (t *table) takeHints(constraints []vtab.Constraint, args int) (hints []test) {
	for i := range constraints {
		c := &constraints[i]
		op, known := accessOps[c.Op]
		if !known || !c.Usable || c.ArgIndex >= 0 || c.Op == virtual.OpIN || c.Column < t.keys {
			continue
		}
		indexed := slices.ContainsFunc(t.component.Indexes, func(ix *state.Index) bool { return slices.Contains(ix.Columns, t.column(c.Column)) })
		if indexed && (op == access.Equal || !t.session.current.readsLookup) {
			c.ArgIndex = args + len(hints)
			hints = append(hints, test{c.Column, c.Op})
		}
	}
	return hints
}

func (t *table) findPath(p *plan) {
	if p.method == byHandle || t.component == nil {
		return
	}
	var constraints []access.Constraint
	for arg, test := range slices.Concat(p.keys, p.tests, p.hints) {
		if op, known := accessOps[test.op]; known && test.column >= t.keys {
			constraints = append(constraints, access.Constraint{Column: t.column(test.column), Op: op})
			p.args = append(p.args, arg)
		}
	}
	p.path = access.Choose(t.component, constraints)
}
