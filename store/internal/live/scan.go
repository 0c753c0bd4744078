package live

import (
	"database/sql"
	"reflect"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"

	"github.com/ecsql/ecsql/internal/ident"
)

// Get runs a text and reads the first row of its last statement into dest. Columns and fields match whatever their case
// and underscores, and vectors and enums take the form that components give them.
func (s *Session) Get(dest any, text string, args []any) error {
	return s.scan(sqlx.Get, firstRow, dest, text, args)
}

// Select is Get for all the rows.
func (s *Session) Select(dest any, text string, args []any) error {
	if isSliceOfOptionals(reflect.TypeOf(dest)) {
		return s.scan(selectOptionals, allRows, dest, text, args)
	}
	return s.scan(sqlx.Select, allRows, dest, text, args)
}

func (s *Session) scan(scan func(sqlx.Queryer, any, string, ...any) error, how reading, dest any, text string, args []any) error {
	r, err := s.query(text, args, how)
	if err != nil {
		return err
	}
	defer r.Close()
	s.front.Mapper = s.engine.folding
	if dest != nil {
		r.fit(reflect.TypeOf(dest), how, s.front.Mapper)
	}
	return scan(s.front, dest, "", r)
}

// isRecord reports whether a type takes a whole row, field by field.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != timeType && !reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]())
}

// isSliceOfOptionals reports whether dest is such as *[]*int, whose pointers sqlx would never leave nil.
func isSliceOfOptionals(dest reflect.Type) bool {
	if dest == nil || dest.Kind() != reflect.Pointer || dest.Elem().Kind() != reflect.Slice {
		return false
	}
	item := dest.Elem().Elem()
	return item.Kind() == reflect.Pointer && (item.Elem().Kind() != reflect.Struct || item.Elem() == timeType) &&
		!item.Implements(reflect.TypeFor[sql.Scanner]())
}

func selectOptionals(q sqlx.Queryer, dest any, text string, args ...any) error {
	list := reflect.ValueOf(dest).Elem()
	if !list.IsValid() {
		return sqlx.Select(q, dest, text, args...) // which has the words for a nil pointer
	}
	rows, err := q.Query(text, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	list.SetLen(0)
	for rows.Next() {
		item := reflect.New(list.Type().Elem())
		if err := rows.Scan(item.Interface()); err != nil {
			return err
		}
		list.Set(reflect.Append(list, item.Elem()))
	}
	return rows.Err()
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

// fit names each column after the field that takes it, and notes those whose values need fitting.
func (r *rows) fit(dest reflect.Type, how reading, mapper *reflectx.Mapper) {
	dest = reflectx.Deref(dest)
	if how == allRows && dest.Kind() == reflect.Slice {
		dest = dest.Elem()
	}
	for i, name := range r.columns {
		taker := dest
		if record := reflectx.Deref(dest); isRecord(record) {
			field := fieldFor(mapper.TypeMap(record), ident.Fold(name))
			if field == nil {
				continue
			}
			r.columns[i] = field.Path
			taker = field.Field.Type
		}
		if fit := fitterFor(taker); fit != nil {
			r.fittings = append(r.fittings, fitting{i, fit})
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
