package live

import (
	"math"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// The arguments are hidden columns, with names that no field can have, so that they make none ambiguous.
const searchColumns = `CREATE TABLE x (handle INTEGER, distance REAL, "(x)" HIDDEN, "(y)" HIDDEN, "(limit)" HIDDEN)`

const (
	distanceColumn = 1
	firstArgument  = 2
)

// A search is the table near(x, y, radius), or nearest(x, y, k).
type search struct {
	session *Session
	counted bool
	cursors []*searchCursor // spare
}

func (t *search) usage() error {
	if t.counted {
		return state.Errorf(state.ErrMisuse, "nearest takes numbers, from tables that come before it: nearest(x, y) or nearest(x, y, k)")
	}
	return state.Errorf(state.ErrMisuse, "near takes three numbers, from tables that come before it: near(x, y, radius)")
}

// BestIndex implements [vtab.Table]. A search is priced below any index, so that it leads a join and its order holds.
func (t *search) BestIndex(info *vtab.IndexInfo) error {
	var given, usable [3]*vtab.Constraint
	for i := range info.Constraints {
		if c := &info.Constraints[i]; c.Column >= firstArgument && c.Op == vtab.OpEQ {
			if given[c.Column-firstArgument] = c; c.Usable {
				usable[c.Column-firstArgument] = c
			}
		}
	}
	if usable[0] == nil || usable[1] == nil || usable[2] == nil && (!t.counted || given[2] != nil) {
		info.EstimatedCost, info.EstimatedRows = 1e50, math.MaxInt32 // The driver has no way to refuse a plan.
		return nil
	}
	for i, c := range usable {
		if c != nil {
			c.ArgIndex, c.Omit = i, true
		}
	}
	info.EstimatedCost, info.EstimatedRows, info.OrderByConsumed = 4, 4, len(info.OrderBy) <= 2
	for i, term := range info.OrderBy {
		info.OrderByConsumed = info.OrderByConsumed && term == vtab.OrderBy{Column: distanceColumn - i}
	}
	return nil
}

// Open implements [vtab.Table].
func (t *search) Open() (vtab.Cursor, error) {
	c := &searchCursor{}
	if n := len(t.cursors) - 1; n >= 0 {
		c, t.cursors = t.cursors[n], t.cursors[:n]
	}
	c.table, c.spawned = t, t.session.View.NextHandle
	return c, nil
}

// Disconnect implements [vtab.Table].
func (*search) Disconnect() error { return nil }

// Destroy implements [vtab.Table].
func (*search) Destroy() error { return nil }

type searchCursor struct {
	table   *search
	spawned schema.Handle
	points  spatial.Cursor
	radius  float64
	left    int64

	done     bool
	point    spatial.Point
	distance float64
}

// Filter implements [vtab.Cursor]. As elsewhere in SQL, NULL finds nothing.
func (c *searchCursor) Filter(_ int, _ string, values []vtab.Value) (err error) {
	defer c.table.session.contain(&err)
	if c.done = true; len(values) == 0 {
		return c.table.usage()
	}
	var args [3]float64
	for i, v := range values {
		var numeric bool
		if args[i], numeric = floatOf(v); v == nil {
			return nil
		} else if !numeric {
			return c.table.usage()
		}
	}
	if c.radius, c.left = math.Inf(1), math.MaxInt64; !c.table.counted {
		c.radius = args[2]
	} else if len(values) == 3 {
		var whole bool
		if c.left, whole = cell.Whole(values[2]); !whole {
			return state.Errorf(state.ErrValue, "nearest cannot find %v entities", values[2])
		}
	}
	tree, err := c.table.session.View.Tree()
	if err != nil {
		return err
	}
	c.points.Start(tree.Root(), args[0], args[1])
	return c.Next()
}

// Next implements [vtab.Cursor].
func (c *searchCursor) Next() error {
	for c.done = true; c.left > 0; {
		var found bool
		if c.point, c.distance, found = c.points.Next(); !found || !(c.distance <= c.radius) {
			break
		}
		if h := schema.Handle(c.point.ID); h < c.spawned && c.table.session.View.Handle(pages.Slot(c.point.Tag)) == h {
			c.done, c.left = false, c.left-1
			break
		}
	}
	return nil
}

// Eof implements [vtab.Cursor].
func (c *searchCursor) Eof() bool { return c.done }

// Column implements [vtab.Cursor].
func (c *searchCursor) Column(i int) (vtab.Value, error) {
	switch i {
	case handleColumn:
		return c.point.ID, nil
	case distanceColumn:
		return c.distance, nil
	}
	return nil, nil
}

// Rowid implements [vtab.Cursor].
func (c *searchCursor) Rowid() (int64, error) { return c.point.ID, nil }

// Close implements [vtab.Cursor].
func (c *searchCursor) Close() error {
	c.points.Start(spatial.Node{}, 0, 0)
	c.table.cursors = append(c.table.cursors, c)
	return nil
}
