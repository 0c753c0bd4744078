package live

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Scan runs a text and has scan, which is sqlx's Get or Select, read the rows of its last statement into dest. Columns
// and fields match whatever their case and underscores, and vectors and enums take the form that components give them.
func (s *Session) Scan(scan func(sqlx.Queryer, any, string, ...any) error, dest any, text string, args []any) error {
	r, err := s.query(text, args, false)
	if err != nil {
		return err
	}
	defer r.Close()
	s.front.Mapper = s.engine.folding
	if dest != nil {
		r.fit(reflect.TypeOf(dest), s.front.Mapper)
	}
	return scan(s.front, dest, "", r)
}

// mapperFor names each field after the column that it takes, for rows whose caller sees the columns' own names.
func mapperFor(columns []string) *reflectx.Mapper {
	column := func(field string) string {
		if i := slices.IndexFunc(columns, func(c string) bool { return ident.Fold(c) == ident.Fold(field) }); i >= 0 {
			return columns[i]
		}
		return field
	}
	return reflectx.NewMapperTagFunc("db", column, column)
}

// fit names each column after the field that takes it, and notes those that an enum takes.
func (r *rows) fit(dest reflect.Type, mapper *reflectx.Mapper) {
	if dest = reflectx.Deref(dest); dest.Kind() == reflect.Slice {
		dest = reflectx.Deref(dest.Elem())
	}
	for i, name := range r.columns {
		taker := dest
		if dest.Kind() == reflect.Struct {
			field := fieldFor(mapper.TypeMap(dest), ident.Fold(name))
			if field == nil {
				continue
			}
			r.columns[i], taker = field.Path, reflectx.Deref(field.Field.Type)
		}
		if values := enumValues(taker); values != nil {
			r.enums = append(r.enums, enum{i, taker, values})
		}
	}
}

// fieldFor returns the field with a column's name, or else the one axis of a vector that it stands for: anchor_x, or
// a bare x, for Anchor.X.
func fieldFor(fields *reflectx.StructMap, column string) (found *reflectx.FieldInfo) {
	if f := fields.Names[column]; f != nil {
		return f
	}
	for path, f := range fields.Names {
		vector, axis, _ := strings.Cut(path, ".")
		if (axis == "x" || axis == "y" || axis == "z") && (column == vector+axis || column == axis) {
			if found != nil {
				return nil
			}
			found = f
		}
	}
	return found
}

func enumValues(t reflect.Type) []string {
	if t.Kind() != reflect.Uint16 {
		return nil
	}
	switch v := reflect.New(t).Interface().(type) {
	case sql.Scanner:
	case interface{ Values() []string }:
		return v.Values()
	}
	return nil
}

// An enum is a column whose names are scanned as their numbers.
type enum struct {
	column int
	goType reflect.Type
	values []string
}

func (e enum) number(row []driver.Value) error {
	if name, ok := row[e.column].(string); ok {
		n := slices.Index(e.values, name)
		if n < 0 {
			return sentinel.Errorf(state.ErrValue, "%.60q is not a value of %v", name, e.goType)
		}
		row[e.column] = int64(n)
	}
	return nil
}
