package schema

import (
	"reflect"
	"strconv"

	"github.com/ecsql/ecsql/internal/cell"
)

// This file gives the types of package cell their public names, in declarations and in Go.

// A Handle names an entity. It is from 1 to [MaxHandle]; 0 is none.
type Handle int64

// MaxHandle is the highest handle, chosen so that JSON keeps every one exactly.
const MaxHandle Handle = cell.MaxHandle

// Bytes is binary data. It is a string so that versions of a world can share it.
type Bytes string

// Vec2 is the value of a vec2 field.
type Vec2 struct{ X, Y float64 }

// Vec3 is the value of a vec3 field.
type Vec3 struct{ X, Y, Z float64 }

// A TemplateName is the value of a template field: the name of one of the world's templates, or "" for none.
type TemplateName string

// A Type is the type of a field.
type Type string

// The field types, each with the Go type of its values.
const (
	TypeBool     Type = "bool"     // bool
	TypeInt      Type = "int"      // int64
	TypeInt32    Type = "int32"    // int32
	TypeFloat    Type = "float"    // float64, finite
	TypeFloat32  Type = "float32"  // float32, finite
	TypeString   Type = "string"   // string, valid UTF-8
	TypeBytes    Type = "bytes"    // Bytes
	TypeEnum     Type = "enum"     // the value's name as a string; in a struct, a uint16 with a Values method
	TypeVec2     Type = "vec2"     // Vec2
	TypeVec3     Type = "vec3"     // Vec3
	TypeRef      Type = "ref"      // Handle
	TypeTemplate Type = "template" // TemplateName
	TypeList     Type = "list"     // a List of the Go type of Field.Of
	TypeGo       Type = "go"       // Field.GoType; only in transient components, and hidden from SQL and files
)

type goType struct {
	of          Type
	value, list reflect.Type
	exact       bool // a type that is only like it does not count
}

// The first that fits a Go type is its field type.
var goTypes = []goType{
	{of: TypeRef, value: reflect.TypeFor[Handle](), exact: true},
	{of: TypeBytes, value: reflect.TypeFor[Bytes](), exact: true},
	listable[TemplateName](TypeTemplate, true),
	listable[bool](TypeBool, false),
	listable[int64](TypeInt, false),
	listable[int32](TypeInt32, false),
	listable[float64](TypeFloat, false),
	listable[float32](TypeFloat32, false),
	listable[string](TypeString, false),
	listable[string](TypeEnum, true),
	listable[Vec2](TypeVec2, false),
	listable[Vec3](TypeVec3, false),
}

func listable[T Item](of Type, exact bool) goType {
	return goType{of, reflect.TypeFor[T](), reflect.TypeFor[List[T]](), exact}
}

// valueType returns the Go type in which a value of the field travels without its struct, or nil if its type is unknown.
func (f Field) valueType() reflect.Type {
	for _, g := range goTypes {
		if g.of == f.Type {
			return g.value
		}
		if g.of == f.Of && f.Type == TypeList {
			return g.list
		}
	}
	return f.GoType
}

// fieldOfType returns the field, without a name, that a Go type declares in a struct. It is of [TypeGo] if no other fits.
func fieldOfType(t reflect.Type) Field {
	if t.Kind() == reflect.Uint16 {
		if enum, ok := reflect.New(t).Interface().(interface{ Values() []string }); ok {
			return Field{Type: TypeEnum, Values: enum.Values()}
		}
	}
	if cell.IsList(t) {
		return listField(t)
	}
	if t.Kind() == reflect.Int && strconv.IntSize == 64 {
		return Field{Type: TypeInt}
	}
	for _, g := range goTypes {
		if t == g.value || !g.exact && t.Kind() == g.value.Kind() && t.ConvertibleTo(g.value) {
			return Field{Type: g.of}
		}
	}
	return Field{Type: TypeGo, GoType: t}
}

func listField(t reflect.Type) Field {
	if list, ok := reflect.Zero(t).Interface().(interface{ itemType() reflect.Type }); ok {
		if item := fieldOfType(list.itemType()); item.Type != TypeGo {
			return Field{Type: TypeList, Of: item.Type, Values: item.Values}
		}
	}
	return Field{Type: TypeGo, GoType: t}
}
