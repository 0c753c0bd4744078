package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Bind returns the table through which a component of w is read and written as the struct T.
//
// The component is the one with T's name, ignoring case and underscores. If it has another, give T a method
// ComponentName() string. T must have the declared fields, in their order and with their Go types (see [schema.Type]).
// A vector may also be its axes one after the other, so struct{ X, Y float64 } fits a component of one vec2.
// An enum may leave out the values that mods add, and then meets them as numbers past its own.
// Otherwise the error wraps [ErrLayout].
func Bind[T any](w *World) (Table[T], error) {
	b, err := bind(w, reflect.TypeFor[T](), false)
	return Table[T]{b}, err
}

// BindList is [Bind] for a multiple component.
func BindList[T any](w *World) (List[T], error) {
	b, err := bind(w, reflect.TypeFor[T](), true)
	return List[T]{b}, err
}

// MustBind is [Bind] that panics with the error.
func MustBind[T any](w *World) Table[T] { return must(Bind[T](w)) }

// MustBindList is [BindList] that panics with the error.
func MustBindList[T any](w *World) List[T] { return must(BindList[T](w)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bind(w *World, goType reflect.Type, multiple bool) (binding, error) {
	if goType.Kind() != reflect.Struct {
		return binding{}, sentinel.Errorf(ErrLayout, "cannot bind %s: a component is a struct", goType)
	}
	name := goType.Name()
	if named, ok := reflect.New(goType).Interface().(interface{ ComponentName() string }); ok {
		name = named.ComponentName()
	}
	t, err := w.image.World.Catalog.Table(name)
	switch {
	case err != nil:
		return binding{}, fmt.Errorf("cannot bind %s: %w", goType, err)
	case t.Multiple && !multiple:
		err = errors.New("it is multiple; use BindList")
	case !t.Multiple && multiple:
		err = errors.New("it is not multiple; use Bind")
	default:
		err = prove(goType, t)
	}
	if err != nil {
		return binding{}, sentinel.Errorf(ErrLayout, "cannot bind %s to %s: %w", goType, t.Name, err)
	}
	return binding{w, t}, nil
}

// A leaf is a field of a Go struct, or of a struct within it.
type leaf struct {
	parent, name string
	goType       reflect.Type
	offset       uintptr
}

func (l leaf) String() string { return strings.TrimPrefix(l.parent+"."+l.name, ".") }

func (l leaf) hasLeaves() bool { return l.goType.Kind() == reflect.Struct && !cell.IsList(l.goType) }

func leavesOf(parent leaf) (leaves []leaf) {
	for f := range parent.goType.Fields() {
		name := f.Name
		for setting := range strings.SplitSeq(f.Tag.Get("ecs"), ",") {
			if key, value, _ := strings.Cut(setting, "="); strings.TrimSpace(key) == "name" {
				name = strings.Trim(value, " '")
			}
		}
		leaves = append(leaves, leaf{parent.name, name, f.Type, parent.offset + f.Offset})
	}
	return leaves
}

// prove makes sure that a struct lies in memory exactly as the table's rows do, which all typed access relies on.
func prove(goType reflect.Type, t *state.Table) error {
	rest := leavesOf(leaf{goType: goType})
	for _, f := range t.Fields {
		for lane, place := range placesOf(t, f) {
			for f.Type != schema.TypeGo && len(rest) > 0 && rest[0].hasLeaves() {
				rest = append(leavesOf(rest[0]), rest[1:]...)
			}
			if len(rest) == 0 {
				return fmt.Errorf("the struct ends where the declaration goes on with %s (%s)", f.Name, f.TypeName())
			}
			if err := match(rest[0], t, f, lane, place); err != nil {
				return err
			}
			rest = rest[1:]
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("its field %s is not declared", rest[0])
	}
	if goType.Size() != t.Layout.Type.Size() {
		return fmt.Errorf("it takes %d bytes, where its fields one after the other take %d", goType.Size(), t.Layout.Type.Size())
	}
	return nil
}

func placesOf(t *state.Table, f schema.Field) (places []*pages.Field) {
	if f.Type == schema.TypeGo {
		return []*pages.Field{t.Opaque[f.Name]}
	}
	for _, c := range t.FieldColumns(f.Name) {
		places = append(places, c.Field)
	}
	return places
}

func match(l leaf, t *state.Table, f schema.Field, lane int, place *pages.Field) error {
	names := goNames(t, f, lane)
	named := func(name string) bool {
		return ident.Fold(name) == ident.Fold(l.name) || ident.Fold(name) == ident.Fold(l.parent+l.name)
	}
	if !slices.ContainsFunc(names, named) {
		return fmt.Errorf("it has %s where the declaration has %s; the fields must come in the declared order", l, names[0])
	}
	if want, ok := fits(l.goType, f); !ok {
		return fmt.Errorf("its field %s is of type %s, but %s is declared as %s, which in Go is %s", l, l.goType, f.Name, f.TypeName(), want)
	}
	if l.offset != place.Offset {
		return fmt.Errorf("its field %s is padded otherwise than it would be outside a nested struct", l)
	}
	return nil
}

// goNames returns what a field, or one axis of it, may be called in Go.
func goNames(t *state.Table, f schema.Field, lane int) []string {
	if !shape.IsVector(f) {
		return []string{f.Name}
	}
	axis := "xyz"[lane : lane+1]
	names := []string{t.FieldColumns(f.Name)[lane].Name, f.Name + axis}
	if !slices.ContainsFunc(t.Fields, func(other schema.Field) bool { return shape.IsVector(other) && other.Name != f.Name }) {
		names = append(names, axis)
	}
	return names
}

// fits reports whether a Go type can stand for a field, or for one axis of it, and describes those that can.
func fits(goType reflect.Type, f schema.Field) (want string, ok bool) {
	if f.Type == schema.TypeGo {
		return f.GoType.String(), goType == f.GoType
	}
	if shape.IsVector(f) {
		f.Type = schema.TypeFloat
	}
	own := f.Values[:len(f.Values)-len(f.ModValues)]
	has := door.Open(new(schema.Schema)).FieldOf(goType)
	known := len(has.Values)
	ok = has.TypeName() == f.TypeName() && known >= len(own) && known <= len(f.Values) && slices.Equal(has.Values, f.Values[:known])

	want = shape.ValueType(f.Item()).String()
	if len(own) > 0 {
		want = fmt.Sprintf("a uint16 whose method Values returns %q", own)
	}
	if f.Type == schema.TypeList {
		want = "a schema.List of " + want
	}
	return want, ok
}
