package state

import (
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// An Op is a kind of condition.
type Op uint8

// The kinds of condition.
const (
	And Op = iota
	Or
	With
	Without
	Eq
	Between
	Modified
	InBox
	InCircle
	Only
)

// A Condition is a test of an entity. A nil one holds for all.
type Condition struct {
	Op           Op
	Parts        []*Condition // of And and Or
	Table        *Table       // of With, Without, Eq, Between and Modified
	Columns      []*Column    // of Eq and Between
	Values       []cell.Cell
	Low, High    Bound           // of Between
	Handles      []schema.Handle // of Only, in order
	Box          spatial.Box
	X, Y, Radius float64
	Err          error // why it could not be built
}

// Valid returns what keeps the condition from being used in a world.
func (c *Condition) Valid(catalog *Catalog) error {
	if c == nil {
		return nil
	}
	if c.Err != nil {
		return c.Err
	}
	if c.Op >= With && c.Op <= Modified {
		return catalog.Owns(c.Table)
	}
	for _, part := range c.Parts {
		if err := part.Valid(catalog); err != nil {
			return err
		}
	}
	return nil
}

// Owns returns an error unless the table is the catalog's.
func (c *Catalog) Owns(t *Table) error {
	if t == nil {
		return sentinel.Errorf(ErrMisuse, "a table was used that was never bound")
	}
	if t.Catalog != c {
		return sentinel.Errorf(ErrMisuse, "%s was bound to another world; bind it again after each Open", t.Name)
	}
	return nil
}

// valued reports whether the condition looks at values, and not only at which components there are.
func (c *Condition) valued() bool {
	return c != nil && (c.Op >= Eq || slices.ContainsFunc(c.Parts, (*Condition).valued))
}

// Matches reports whether the entity at a slot meets a condition.
func (s *Snapshot) Matches(c *Condition, slot pages.Slot) bool {
	if c == nil {
		return true
	}
	switch c.Op {
	case And, Or:
		for _, part := range c.Parts {
			if s.Matches(part, slot) == (c.Op == Or) {
				return c.Op == Or
			}
		}
		return c.Op == And
	case With, Without:
		return s.Has(c.Table, slot) == (c.Op == With)
	case Eq:
		return s.holds(slot, c.Columns, c.Values)
	case Between:
		return s.isBetween(slot, c)
	case Modified:
		var row pages.Mask
		row.Add(uint8(slot))
		return s.modified(c.Table, slot.Page(), row) == row
	case Only:
		_, found := slices.BinarySearch(c.Handles, s.Handle(slot))
		return found
	}
	row, ok := s.Map(s.Catalog.Position).Row(slot)
	if !ok {
		return false
	}
	at := pages.As[[3]float64](row)
	if c.Op == InBox {
		return c.Box.Contains(at[0], at[1])
	}
	return spatial.Distance(c.X, c.Y, at[0], at[1]) <= c.Radius
}

func (s *Snapshot) isBetween(slot pages.Slot, c *Condition) bool {
	column, rows := c.Columns[0], s.Rows(c.Table, slot)
	for i := range rows.Len {
		v := rows.At(i).Cell(column.Field)
		aboveLow := !c.Low.Given || column.compare(v, c.Low.Value) >= 0
		belowHigh := !c.High.Given || column.compare(v, c.High.Value) <= 0
		if aboveLow && belowHigh && !column.isNone(v) {
			return true
		}
	}
	return false
}

// modified returns those of some rows of a page in which a table has a value that the draft's base had not.
func (s *Snapshot) modified(t *Table, index int, rows pages.Mask) pages.Mask {
	if s.origin == nil {
		return pages.Mask{}
	}
	rows = rows.And(s.Map(t).Page(index).Present())
	return Differing(s.origin, s, t, index, rows).Or(ReplacedAmong(s.origin, s, index, rows))
}

// narrow returns those of some rows of a page whose entities meet a condition.
func (s *Snapshot) narrow(c *Condition, index int, rows pages.Mask) pages.Mask {
	if c == nil || rows.Empty() {
		return rows
	}
	switch c.Op {
	case And:
		for _, part := range c.Parts {
			rows = s.narrow(part, index, rows)
		}
	case Or:
		var met pages.Mask
		for _, part := range c.Parts {
			met = met.Or(s.narrow(part, index, rows.Minus(met)))
		}
		rows = met
	case With:
		rows = rows.And(s.Map(c.Table).Page(index).Present())
	case Without:
		rows = rows.Minus(s.Map(c.Table).Page(index).Present())
	case Modified:
		rows = s.modified(c.Table, index, rows)
	default:
		for i := range rows.All() {
			if !s.Matches(c, pages.SlotAt(index, i)) {
				rows.Drop(i)
			}
		}
	}
	return rows
}
