package live

import (
	"slices"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// An unloadedTable has the unloaded entities' rows of a live table, in the order of their handles. It passes on the
// constraints that the file can use, and SQLite tests them all again.
type unloadedTable struct {
	like  *table
	plans [][]test // the constraints whose values SQLite passes, by the plan's number
}

var operators = map[vtab.ConstraintOp]string{
	vtab.OpEQ: "=", virtual.OpIN: "=", vtab.OpLT: "<", vtab.OpLE: "<=", vtab.OpGT: ">", vtab.OpGE: ">=",
}

// BestIndex implements [virtual.Table]. As for the live tables, its costs depend on the schema alone.
func (t *unloadedTable) BestIndex(info *vtab.IndexInfo) bool {
	var tests []test
	rows := 10_000_000.0
	inOrder := true
	for i := range info.Constraints {
		c := &info.Constraints[i]
		gives, usable := t.selectivity(c)
		if !usable {
			continue
		}
		c.ArgIndex = len(tests)
		tests = append(tests, test{column: c.Column, op: c.Op})
		rows = max(1, min(rows/2, gives))
		inOrder = inOrder && c.Op != virtual.OpIN
	}
	n := slices.IndexFunc(t.plans, func(known []test) bool { return slices.Equal(known, tests) })
	if n < 0 {
		n = len(t.plans)
		t.plans = append(t.plans, tests)
	}
	const fileRead = 20 // against a row in memory
	info.IdxNum = int64(n)
	info.IdxStr = "in the file"
	info.EstimatedRows = int64(rows)
	info.EstimatedCost = fileRead * rows
	info.OrderByConsumed = inOrder && slices.Equal(info.OrderBy, []vtab.OrderBy{{Column: handleColumn}})
	return true
}

// selectivity guesses how many rows a constraint leaves, if it is one to pass on. Each value of an IN is a search of
// its own, so those are only for what has an index.
func (t *unloadedTable) selectivity(c *vtab.Constraint) (rows float64, usable bool) {
	const unindexed = 5_000_000
	if !c.Usable || c.Column < 0 || operators[c.Op] == "" {
		return 0, false
	}
	equals := operators[c.Op] == "="
	column := t.like.column(c.Column)
	switch {
	case c.Column == handleColumn && equals:
		return 1, true
	case column == nil:
		return unindexed, c.Column == handleColumn
	case !equals:
		return unindexed, t.like.numeric(c.Column)
	case t.like.equality([]vtab.Constraint{*c}, c.Column) < 0: // It has a collation, say.
		return 0, false
	case slices.ContainsFunc(column.Table.Indexes, func(ix *state.Index) bool { return ix.Columns[0] == column }):
		return 10, true
	}
	return unindexed, c.Op == vtab.OpEQ
}

// NewCursor implements [virtual.Table].
func (t *unloadedTable) NewCursor() virtual.Cursor { return &unloadedCursor{table: t} }

type unloadedCursor struct {
	table       *unloadedTable
	query       state.Query
	first, last schema.Handle // of those that may pass

	records  state.RecordCursor
	record   *state.Record // nil at the end
	rows     pages.Rows
	instance int
}

// Open implements [virtual.Cursor].
func (c *unloadedCursor) Open() {}

// Filter implements [virtual.Cursor].
func (c *unloadedCursor) Filter(number int, values virtual.Values) error {
	t := c.table.like
	*c = unloadedCursor{table: c.table, query: state.Query{Table: t.component}, first: 1, last: schema.MaxHandle}
	for i, test := range c.table.plans[number] {
		c.narrow(test, values.At(i).Any())
	}
	var tables []*state.Table
	if t.component != nil {
		tables = append(tables, t.component)
	}
	switch {
	case c.first > c.last:
		return nil
	case c.first == c.last:
		c.records = t.session.View.Fetch(c.first, tables)
	default:
		c.records = t.session.View.Search(c.query, c.first-1, tables)
	}
	return c.nextRecord()
}

// narrow uses a constraint's value where it has an exact form in the column's type.
func (c *unloadedCursor) narrow(of test, v any) {
	op, column := operators[of.op], c.table.like.column(of.column)
	if column == nil {
		c.narrowHandles(op, v)
		return
	}
	key, found := access.KeyOf(column, sqlvalue.Of(v))
	switch {
	case v == nil || found == access.NoRow && op == "=":
		c.last = 0
	case found == access.SameKey && (op == "=" || isExact(column, key, v)):
		c.query.Tests = append(c.query.Tests, state.Test{Column: column, Op: op, Values: []cell.Cell{key}})
	}
}

// isExact reports whether a key is the number that it was made from, and a value to the file: no ref is 0 there.
func isExact(column *state.Column, key cell.Cell, v any) bool {
	n, isInt := cell.Number(v).(int64)
	if column.Codec.Class == cell.Real {
		return !isInt || cell.Compare(cell.Integer, cell.OfInt(n), cell.Real, key) == 0
	}
	return column.Codec.Class != cell.Ref || key.Int() != 0
}

func (c *unloadedCursor) narrowHandles(op string, v any) {
	n, whole := cell.Whole(v)
	h := schema.Handle(min(max(n, 0), cell.MaxHandle+1))
	switch {
	case v == nil || !whole && op == "=":
		c.last = 0
	case !whole:
	case op == "=":
		c.first, c.last = max(c.first, h), min(c.last, h)
	case op == "<" || op == "<=":
		c.last = min(c.last, h)
	default:
		c.first = max(c.first, h)
	}
}

// Next implements [virtual.Cursor].
func (c *unloadedCursor) Next() error {
	c.instance++
	if c.instance < c.rows.Len {
		return nil
	}
	return c.nextRecord()
}

func (c *unloadedCursor) nextRecord() (err error) {
	t := c.table.like.component
	for c.instance = 0; ; {
		c.record, err = c.records.Next()
		if c.record != nil && c.record.Handle > c.last {
			c.record = nil
		}
		if c.record == nil || t == nil {
			return err
		}
		c.rows = c.record.Rows(t)
		if c.rows.Len > 0 {
			return nil
		}
	}
}

// Done implements [virtual.Cursor].
func (c *unloadedCursor) Done() bool { return c.record == nil }

// Column implements [virtual.Cursor]. An unloaded entity's slot is NULL.
func (c *unloadedCursor) Column(i int, out virtual.Result) error {
	t := c.table.like
	switch column := t.column(i); {
	case c.record == nil:
	case column != nil:
		give(out, column.Codec, c.rows.At(c.instance).Cell(column.Field))
	case i == handleColumn:
		out.Int(int64(c.record.Handle))
	case t.multiple:
		out.Int(int64(c.instance))
	case i == templateColumn && c.record.Template != "":
		out.Text(c.record.Template)
	}
	return nil
}

// Rowid implements [virtual.Cursor]. SQLite uses it to tell apart the rows that the sides of an OR find.
func (c *unloadedCursor) Rowid() int64 {
	if c.record == nil {
		return 0
	}
	const spread = 0x1e3779b97f4a7c15 // A handle and an instance together may need more than 64 bits.
	return int64(c.record.Handle) + int64(c.instance)*spread
}

// Close implements [virtual.Cursor].
func (c *unloadedCursor) Close() { *c = unloadedCursor{table: c.table} }
