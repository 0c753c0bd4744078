package store

import (
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Condition is a test of an entity, for joins, entity sets, the quad tree and workers. The zero Condition holds for
// all. It never changes, and one that is wrongly built is a fault where it is used.
type Condition struct{ test *state.Condition }

// With holds for the entities that have a component.
func With(c Component) Condition {
	return Condition{&state.Condition{Op: state.With, Table: tableOf(c)}}
}

// Without holds for the entities that lack a component.
func Without(c Component) Condition {
	return Condition{&state.Condition{Op: state.Without, Table: tableOf(c)}}
}

// Eq holds for the entities whose component, or any instance of it, has a value in a field. The value may be of any Go
// type that fits, and an enum's may be its name. An index serves it if the field is indexed, unique or a ref.
func Eq(c Component, field string, value any) Condition {
	test := &state.Condition{Op: state.Eq, Table: tableOf(c)}
	if test.Table != nil {
		test.Err = fillEq(test, field, value)
	}
	return Condition{test}
}

func fillEq(test *state.Condition, field string, value any) error {
	f, err := test.Table.Field(field)
	if err != nil {
		return err
	}
	if f.Type == schema.TypeGo {
		return misuse("%s.%s holds a Go value, which Eq cannot compare", test.Table.Name, f.Name)
	}
	test.Columns = test.Table.FieldColumns(f.Name)
	test.Values, err = test.Columns[0].Codec.Pack(value)
	if err != nil {
		return sentinel.Errorf(ErrValue, "Eq on %s.%s: %w", test.Table.Name, f.Name, err)
	}
	return nil
}

// Modified holds for the entities whose component the transaction has added or changed so far. A write that left it as it
// was does not count, and outside an Update it holds for none.
func Modified(c Component) Condition {
	return Condition{&state.Condition{Op: state.Modified, Table: tableOf(c)}}
}

// Within holds for the entities whose position is in a box or on its edges.
func Within(box spatial.Box) Condition { return Condition{&state.Condition{Op: state.InBox, Box: box}} }

// WithinRadius holds for the entities whose position is at most radius from (x, y).
func WithinRadius(x, y, radius float64) Condition {
	return Condition{&state.Condition{Op: state.InCircle, X: x, Y: y, Radius: radius}}
}

// Only holds for the given entities. It is how an entity set watches just one.
func Only(handles ...Handle) Condition {
	return Condition{&state.Condition{Op: state.Only, Handles: slices.Sorted(slices.Values(handles))}}
}

// And holds where all of its parts do.
func And(parts ...Condition) Condition {
	var needed []*state.Condition
	for _, part := range parts {
		if part.test != nil {
			needed = append(needed, part.test)
		}
	}
	switch len(needed) {
	case 0:
		return Condition{}
	case 1:
		return Condition{needed[0]}
	}
	return Condition{&state.Condition{Op: state.And, Parts: needed}}
}

// Or holds where any of its parts does.
func Or(parts ...Condition) Condition {
	test := &state.Condition{Op: state.Or}
	for _, part := range parts {
		test.Parts = append(test.Parts, part.test)
	}
	return Condition{test}
}

// asking is reading that also makes sure that a condition can be used in this world.
func (tx *Tx) asking(c Condition) *state.Snapshot {
	s := tx.reading()
	if s == nil {
		return nil
	}
	if err := c.test.Valid(s.Catalog); err != nil {
		tx.Fail(err)
		return nil
	}
	return s
}
