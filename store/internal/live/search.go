package live

import (
	"math"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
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
}

func (t *search) name() string {
	if t.counted {
		return "nearest"
	}
	return "near"
}

func (t *search) usage() error {
	if t.counted {
		return sentinel.Errorf(state.ErrMisuse, "nearest takes numbers, from tables that come before it: nearest(x, y) or nearest(x, y, k)")
	}
	return sentinel.Errorf(state.ErrMisuse, "near takes three numbers, from tables that come before it: near(x, y, radius)")
}

// BestIndex implements [virtual.Table]. A search is priced below any index, so that it leads a join and its order holds.
func (t *search) BestIndex(info *vtab.IndexInfo) bool {
	t.session.current.scans = true
	var given, usable [3]*vtab.Constraint
	for i := range info.Constraints {
		if c := &info.Constraints[i]; c.Column >= firstArgument && c.Op == vtab.OpEQ {
			given[c.Column-firstArgument] = c
			if c.Usable {
				usable[c.Column-firstArgument] = c
			}
		}
	}
	if usable[0] == nil || usable[1] == nil || usable[2] == nil && (!t.counted || given[2] != nil) {
		t.session.current.stuckOn = t
		return false
	}
	for i, c := range usable {
		if c != nil {
			c.ArgIndex, c.Omit = i, true
		}
	}
	info.EstimatedCost, info.EstimatedRows = 4, 4
	info.OrderByConsumed = len(info.OrderBy) <= 2
	for i, term := range info.OrderBy {
		info.OrderByConsumed = info.OrderByConsumed && term == vtab.OrderBy{Column: distanceColumn - i}
	}
	info.IdxStr = "by quad tree"
	return true
}

// NewCursor implements [virtual.Table].
func (t *search) NewCursor() virtual.Cursor { return &searchCursor{table: t} }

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

// Open implements [virtual.Cursor].
func (c *searchCursor) Open() { c.spawned = c.table.session.View.NextHandle }

// Filter implements [virtual.Cursor]. As elsewhere in SQL, NULL finds nothing.
func (c *searchCursor) Filter(_ int, values virtual.Values) error {
	c.done = true
	var args [3]float64
	for i := range values.Len() {
		v := values.At(i).Get().Numeric()
		if v.Kind == sqlvalue.Null {
			return nil
		} else if !v.Kind.Numeric() {
			return c.table.usage()
		}
		args[i] = v.Real()
	}
	c.radius, c.left = math.Inf(1), math.MaxInt64
	if !c.table.counted {
		c.radius = args[2]
	} else if values.Len() == 3 {
		var whole bool
		c.left, whole = wholeOf(values.At(2))
		if !whole {
			return sentinel.Errorf(state.ErrValue, "nearest cannot find %v entities", args[2])
		}
	}
	tree, err := c.table.session.View.Tree()
	if err != nil {
		return err
	}
	c.points.Start(tree.Root(), args[0], args[1])
	return c.Next()
}

// Next implements [virtual.Cursor].
func (c *searchCursor) Next() error {
	c.done = true
	for c.left > 0 {
		var found bool
		c.point, c.distance, found = c.points.Next()
		if !found || !(c.distance <= c.radius) {
			break
		}
		view, h := c.table.session.View, schema.Handle(c.point.ID)
		if !view.SpawnedSince(c.spawned, h) && view.Handle(pages.Slot(c.point.Tag)) == h {
			c.done = false
			c.left--
			break
		}
	}
	return nil
}

// Done implements [virtual.Cursor].
func (c *searchCursor) Done() bool { return c.done }

// Column implements [virtual.Cursor].
func (c *searchCursor) Column(i int, out virtual.Result) error {
	switch i {
	case handleColumn:
		out.Int(c.point.ID)
	case distanceColumn:
		out.Float(c.distance)
	default: // SQLite tests an argument itself when its value comes from a later table.
		return c.table.usage()
	}
	return nil
}

// Rowid implements [virtual.Cursor].
func (c *searchCursor) Rowid() int64 { return c.point.ID }

// Close implements [virtual.Cursor].
func (c *searchCursor) Close() { c.points.Start(spatial.Node{}, 0, 0) }
