package sqlrun

import (
	"math"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A finder follows one way to a source's rows, and adds them to its fanOut.
type finder interface {
	prepare(in *batch)
	// find returns false if the query is to stop.
	find(row int) bool
}

func (c *compiler) newFinder(out *fanOut, way *sqlplan.Way) finder {
	switch source := out.Source; {
	case source.Searches():
		f := &searchFinder{out: out, arguments: c.newArguments(source.Args)}
		c.releases = append(c.releases, func() { f.points.Start(spatial.Node{}, 0, 0) })
		return f
	case !source.HasSlots():
		rows := c.stored(source)
		if source.Query != nil && source.Query.Correlated {
			out.query.varying = append(out.query.varying, rows)
		}
		return &storedFinder{out: out, arguments: c.newArguments(way.Values), rows: rows, cell: way.Cell}
	}
	return c.newLiveFinder(out, way)
}

// arguments are what a finder needs to know of the rows before it.
type arguments struct {
	nodes   []*node
	vectors []*vector
	values  []sqlvalue.Value
}

func (c *compiler) newArguments(exprs []*sqlplan.Expr) arguments {
	return arguments{nodes: c.all(exprs), vectors: make([]*vector, len(exprs))}
}

func (a *arguments) prepare(in *batch) { evalAll(a.vectors, a.nodes, in) }

func (a *arguments) at(row int) []sqlvalue.Value {
	a.values = a.values[:0]
	for _, v := range a.vectors {
		a.values = append(a.values, v.value(row))
	}
	return a.values
}

// A storedFinder reads a lookup table or a subquery.
type storedFinder struct {
	arguments
	out  *fanOut
	rows *stored
	cell *sqlplan.Expr
}

func (f *storedFinder) find(row int) bool {
	const few = 4 // rows, which are all passed on for the conditions to judge
	f.rows.refresh()
	if f.cell == nil || f.rows.len <= few {
		for id := range f.rows.len {
			if !f.out.add(int64(id), 0) {
				return false
			}
		}
		return true
	}
	key := f.at(row)[0]
	for id := f.rows.firstWith(f.cell.Index, key); id >= 0 && key.Kind != sqlvalue.Null; id = f.rows.next[id] {
		if !f.out.add(int64(id), 0) {
			return false
		}
	}
	return true
}

// A searchFinder asks the quad tree. As elsewhere in SQL, NULL finds nothing.
type searchFinder struct {
	arguments
	out    *fanOut
	points spatial.Cursor
}

func (f *searchFinder) find(row int) bool {
	args := f.at(row)
	for _, v := range args {
		if v.Kind == sqlvalue.Null {
			return true
		}
	}
	radius, left, whole := math.Inf(1), int64(math.MaxInt64), true
	if f.out.Source.Class == sqlplan.Near {
		radius = args[2].Real()
	} else if len(args) == 3 {
		left, whole = args[2].Whole()
	}
	tree, err := f.out.query.World.View.Tree()
	if err != nil || !whole {
		giveUp()
	}
	f.points.Start(tree.Root(), args[0].Real(), args[1].Real())
	for ; left > 0; left-- {
		point, distance, found := f.points.Next()
		if !found || !(distance <= radius) {
			break
		}
		if f.out.has(pages.Slot(point.Tag)) && !f.out.add(int64(point.Tag), int64(math.Float64bits(distance))) {
			return false
		}
	}
	return true
}

// A liveFinder reads a component, or the entities.
type liveFinder struct {
	arguments
	out     *fanOut
	way     *sqlplan.Way
	world   *access.World
	cursor  access.Cursor
	handles *handles

	list     arguments // of an InList
	listed   valueSet
	subquery *subquery     // of an InQuery
	column   *state.Column // that the IN tests; nil for the handle
	key      cell.Cell     // the value in hand
}

func (c *compiler) newLiveFinder(out *fanOut, way *sqlplan.Way) finder {
	f := &liveFinder{arguments: c.newArguments(way.Values), out: out, way: way, world: c.World}
	switch {
	case way.Handle != nil:
		f.handles = c.newHandles(way.Handle)
	case way.In == nil:
	case way.In.Op == sqlplan.InQuery:
		f.subquery = c.newSubquery(way.In)
	default:
		f.list = c.newArguments(way.In.Args[1:])
	}
	if way.In != nil {
		f.column = way.In.Tested().Exact().Column
	}
	f.cursor.CheapScans = f.mayScanPages()
	c.releases = append(c.releases, f.cursor.Close)
	return f
}

func (f *liveFinder) mayScanPages() bool {
	return !f.out.Source.Left && !f.out.Source.Multiple() && len(f.out.Ways) == 1
}

func (f *liveFinder) prepare(in *batch) {
	f.arguments.prepare(in)
	f.list.prepare(in)
	if f.handles != nil {
		f.handles.prepare(in)
	} else if f.subquery != nil {
		f.subquery.prepare(in)
	}
}

func (f *liveFinder) find(row int) bool {
	if f.handles != nil {
		slot, alive := f.handles.slot(f.out.in, row)
		return !alive || f.add(slot)
	}
	if f.way.In == nil {
		return f.follow(f.at(row))
	}
	for _, v := range f.inValues(row) {
		if !f.findValue(row, v) {
			return false
		}
	}
	return true
}

func (f *liveFinder) inValues(row int) []sqlvalue.Value {
	if f.subquery != nil {
		f.subquery.runFor(row)
		return f.subquery.set.ascending()
	}
	f.listed.reset()
	for _, v := range f.list.at(row) {
		f.listed.add(v)
	}
	return f.listed.ascending()
}

func (f *liveFinder) findValue(row int, v sqlvalue.Value) bool {
	if f.column == nil {
		handle, whole := v.Whole()
		slot, alive := f.world.View.Slot(schema.Handle(handle))
		return !whole || !alive || f.add(slot)
	}
	f.out.query.poll()
	var match access.Match
	f.key, match = access.KeyOf(f.column, v)
	if match == access.NoRow || v.Kind == sqlvalue.Int && f.column.Codec.Class == cell.Real && exactly(v.Int()) != f.key.Float() {
		return true
	}
	f.values = append(f.at(row), v)
	return f.follow(f.values)
}

func (f *liveFinder) follow(values []sqlvalue.Value) bool {
	const few = 16 // rows, for which a batch of their own is not worth making
	if f.way.Path == nil {
		return f.scanEntities()
	}
	if err := f.cursor.Start(f.world, f.way.Path, values); err != nil {
		giveUp()
	}
	if f.cursor.Scans() && f.mayScanPages() && f.out.maps[0].Len > few {
		if f.column != nil {
			return f.out.scanPages(f.withKey)
		}
		return f.out.scanPages(nil)
	}
	for slot, ok := f.cursor.Next(); ok; slot, ok = f.cursor.Next() {
		if !f.add(slot) {
			return false
		}
	}
	return true
}

func (f *liveFinder) scanEntities() bool {
	if f.mayScanPages() {
		return f.out.scanPages(nil)
	}
	all := &f.world.View.Handles
	for slot, ok := all.Next(0); ok; slot, ok = all.Next(slot + 1) {
		if !f.add(slot) {
			return false
		}
	}
	return true
}

func (f *liveFinder) hasKey(row pages.Row) bool {
	return f.column == nil || f.column.Comparable(row.Cell(f.column.Field)) == f.key
}

func (f *liveFinder) withKey(p *pages.Page, rows mask) mask {
	for i := range rows.All() {
		if !f.hasKey(f.column.Table.Layout.Row(p, i)) {
			rows.Drop(i)
		}
	}
	return rows
}

// add takes the rows of an entity, if it has all the step's components.
func (f *liveFinder) add(slot pages.Slot) bool {
	if !f.out.has(slot) {
		return true
	}
	if f.column == nil && !f.out.Source.Multiple() {
		return f.out.add(int64(slot), 0)
	}
	rows := f.world.View.Rows(f.out.Source.Table, slot)
	for instance := range rows.Len {
		if f.hasKey(rows.At(instance)) && !f.out.add(int64(slot), int64(instance)) {
			return false
		}
	}
	return true
}
