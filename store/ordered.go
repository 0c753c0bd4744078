package store

import (
	"iter"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Between holds for the entities whose component, or any instance of it, has a value from low to high in a field, both
// included. Nil leaves an end open. Values are given as to [Eq], and compare as in SQL: text by its bytes, and an enum
// by its name. An index serves it if the field is the first of one, or follows those that Eq fixes.
func Between(c Component, field string, low, high any) Condition {
	test := &state.Condition{Op: state.Between, Table: tableOf(c)}
	if test.Table != nil {
		test.Err = fillBetween(test, field, low, high)
	}
	return Condition{test}
}

func fillBetween(test *state.Condition, field string, low, high any) error {
	column, err := orderedColumn(test.Table, field)
	if err != nil {
		return err
	}
	test.Columns = []*state.Column{column}
	test.Low, err = boundOf(column, low)
	if err != nil {
		return err
	}
	test.High, err = boundOf(column, high)
	return err
}

func boundOf(column *state.Column, value any) (state.Bound, error) {
	if value == nil {
		return state.Bound{}, nil
	}
	cells, err := column.Codec.Pack(value)
	if err != nil {
		return state.Bound{}, sentinel.Errorf(ErrValue, "Between on %s: %w", column.Label(), err)
	}
	return state.Bound{Value: cells[0], Given: true}, nil
}

func orderedColumn(t *state.Table, field string) (*state.Column, error) {
	f, err := t.Field(field)
	if err != nil {
		return nil, err
	}
	columns := t.FieldColumns(f.Name)
	if len(columns) != 1 || f.Type == schema.TypeList {
		return nil, misuse("%s.%s is of type %s, whose values have no order", t.Name, f.Name, f.Type)
	}
	return columns[0], nil
}

// Ascending loops over the entities that have the component and meet the conditions, from the lowest value of a field
// to the highest, in the order of [Between]. Equal values come in the order of a join, and a ref that is none is left out.
//
// With an index that ends in the field, and whose other fields the conditions fix with [Eq], it works only as far as
// the loop goes. Without one it sorts first. The order is that of the loop's start, whatever the body writes.
func (t Table[T]) Ascending(tx *Tx, field string, where ...Condition) iter.Seq2[Handle, T] {
	return t.ordered(tx, field, false, And(where...))
}

// Descending is [Table.Ascending] from the highest value to the lowest. Equal values still come in the order of a join.
func (t Table[T]) Descending(tx *Tx, field string, where ...Condition) iter.Seq2[Handle, T] {
	return t.ordered(tx, field, true, And(where...))
}

func (t Table[T]) ordered(tx *Tx, field string, descending bool, where Condition) iter.Seq2[Handle, T] {
	return func(yield func(Handle, T) bool) {
		s := tx.asking(where)
		if s == nil || tx.readingTable(t.table) == nil {
			return
		}
		column, err := orderedColumn(t.table, field)
		if err != nil {
			tx.Fail(err)
			return
		}
		c := And(where, Condition{&state.Condition{Op: state.Between, Table: t.table, Columns: []*state.Column{column}}})
		slots, err := s.Ordered(column, descending, c.test)
		if err != nil {
			tx.Fail(err)
			return
		}
		for slot := range slots {
			if s.Matches(c.test, slot) && (!yield(s.Handle(slot), valueOf[T](s.Rows(t.table, slot))) || tx.reading() == nil) {
				return
			}
		}
	}
}
