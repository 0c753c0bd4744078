package state

import (
	"maps"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Values returns the fields of a row by name.
func (t *Table) Values(row pages.Row) schema.Values {
	values := make(schema.Values, len(t.Fields))
	var lanes [3]cell.Cell
	for rest := t.Columns; len(rest) > 0; rest = rest[rest[0].Codec.Lanes:] {
		first := rest[0]
		cells := lanes[:first.Codec.Lanes]
		for i := range cells {
			cells[i] = row.Cell(rest[i].Field)
		}
		values[first.Declared.Name] = first.Codec.Unpack(shape.ValueType(*first.Declared), cells)
	}
	for name, f := range t.Opaque {
		values[name] = row.Value(f).Interface()
	}
	return values
}

// SetValues writes the given fields of a row.
func (t *Table) SetValues(row pages.Row, values schema.Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		f, err := t.Field(name)
		if err != nil {
			return t.explainAxis(name, err)
		}
		if f.Type == schema.TypeGo {
			if err := t.setOpaque(row, f, values[name]); err != nil {
				return err
			}
			continue
		}
		columns := t.FieldColumns(f.Name)
		cells, err := columns[0].Codec.Pack(values[name])
		if err != nil {
			return sentinel.Errorf(ErrValue, "%s.%s: %w", t.Name, f.Name, err)
		}
		for i, c := range columns {
			row.SetCell(c.Field, cells[i])
		}
	}
	return nil
}

// explainAxis adds to the error for an unknown field, if the name is that of a vector's column.
func (t *Table) explainAxis(name string, unknown error) error {
	for _, c := range t.Columns {
		if ident.Fold(c.Name) == ident.Fold(name) {
			return sentinel.Errorf(schema.ErrUnknown, "%s has no field %q; that is an axis of its %s field %q, which is set whole",
				t.Name, name, c.Declared.Type, c.Declared.Name)
		}
	}
	return unknown
}

func (t *Table) setOpaque(row pages.Row, f schema.Field, value any) error {
	switch place, v := row.Value(t.Opaque[f.Name]), reflect.ValueOf(value); {
	case !v.IsValid():
		place.SetZero()
	case v.Type().AssignableTo(f.GoType):
		place.Set(v)
	default:
		return sentinel.Errorf(ErrValue, "%s.%s: a %s is not a %s", t.Name, f.Name, v.Type(), f.GoType)
	}
	return nil
}

// MakeRows returns a row for each set of values, with the defaults for what it leaves out.
func (t *Table) MakeRows(list []schema.Values) (pages.Rows, error) {
	rows := t.Layout.Make(len(list), pages.Rows{})
	for i, values := range list {
		t.Layout.Copy(rows.At(i), t.Defaults.At(0))
		if err := t.SetValues(rows.At(i), values); err != nil {
			return pages.Rows{}, err
		}
	}
	return rows, nil
}
