package schema

import (
	"fmt"
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
)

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

// A Type is the type of a field.
type Type string

// The field types, each with the Go type of its values.
const (
	TypeBool    Type = "bool"    // bool
	TypeInt     Type = "int"     // int64
	TypeInt32   Type = "int32"   // int32
	TypeFloat   Type = "float"   // float64, finite
	TypeFloat32 Type = "float32" // float32, finite
	TypeString  Type = "string"  // string, valid UTF-8
	TypeBytes   Type = "bytes"   // Bytes
	TypeEnum    Type = "enum"    // the value's name as a string; in a struct, a uint16 with a Values method
	TypeVec2    Type = "vec2"    // Vec2
	TypeVec3    Type = "vec3"    // Vec3
	TypeRef     Type = "ref"     // Handle
	TypeGo      Type = "go"      // Field.GoType; only in transient components, and hidden from SQL and files
)

var goTypes = map[Type]reflect.Type{
	TypeBool: reflect.TypeFor[bool](), TypeInt: reflect.TypeFor[int64](), TypeInt32: reflect.TypeFor[int32](),
	TypeFloat: reflect.TypeFor[float64](), TypeFloat32: reflect.TypeFor[float32](),
	TypeString: reflect.TypeFor[string](), TypeBytes: reflect.TypeFor[Bytes](), TypeEnum: reflect.TypeFor[string](),
	TypeVec2: reflect.TypeFor[Vec2](), TypeVec3: reflect.TypeFor[Vec3](), TypeRef: reflect.TypeFor[Handle](),
}

// OnDelete says what happens to a ref when the entity that it points at despawns.
type OnDelete string

// The rules for a ref.
const (
	Clear    OnDelete = "clear"    // the ref becomes none; the default
	Remove   OnDelete = "remove"   // the component, or the instance, that holds the ref is removed
	Despawn  OnDelete = "despawn"  // the entity that holds the ref despawns too
	Restrict OnDelete = "restrict" // the transaction fails if the ref is still there when it commits
)

// A Field is one named value of a component.
type Field struct {
	Name        string       `json:"name"`
	Type        Type         `json:"type"`
	Description string       `json:"description,omitempty"`
	Values      []string     `json:"values,omitempty"` // of an enum
	Default     any          `json:"default,omitempty"`
	Min         string       `json:"min,omitempty"`   // a number, or the name of a numeric field of the same component
	Max         string       `json:"max,omitempty"`   // like Min; the bounds of a vector hold for each axis
	Clamp       bool         `json:"clamp,omitempty"` // a write beyond a bound is brought inside it, and does not fail
	Index       bool         `json:"index,omitempty"`
	Unique      bool         `json:"unique,omitempty"`
	OnDelete    OnDelete     `json:"on_delete,omitempty"`
	GoType      reflect.Type `json:"-"` // of a field of TypeGo
}

func (f Field) codec() (*cell.Codec, error) {
	if codec := cell.For(string(f.Type), f.Values); codec != nil {
		return codec, nil
	}
	return nil, fmt.Errorf("a field of type %q has no such value", f.Type)
}

// Initial returns the value that the field starts with: its default, or else the zero of its type, which for an enum
// is its first value.
func (f Field) Initial() any {
	if f.Default != nil {
		return f.Default
	}
	if codec, err := f.codec(); err == nil {
		return codec.Unpack(goTypes[f.Type], make([]cell.Cell, codec.Lanes))
	} else if f.GoType != nil {
		return reflect.Zero(f.GoType).Interface()
	}
	return nil
}

// Convert returns value as the Go type of the field. It takes any Go value that fits, such as an int for a float or
// a Vec2 for a vec3, and refuses one that would be damaged, such as 1.5 for an int. It does not look at the bounds.
func (f Field) Convert(value any) (any, error) {
	return f.decode(func(c *cell.Codec) ([]cell.Cell, error) { return c.Pack(value) })
}

// Parse reads a value as a person types it: a vector as (1, 2), bytes as base64, a ref as a handle or none.
// It refuses what is ambiguous, such as 1,5 or 010.
func (f Field) Parse(text string) (any, error) {
	return f.decode(func(c *cell.Codec) ([]cell.Cell, error) { return c.Parse(text) })
}

func (f Field) decode(read func(*cell.Codec) ([]cell.Cell, error)) (any, error) {
	codec, err := f.codec()
	if err != nil {
		return nil, err
	}
	cells, err := read(codec)
	if err != nil {
		return nil, err
	}
	for i, c := range cells {
		if err := codec.Check(c); err != nil {
			return nil, fmt.Errorf("the value is %w", err)
		}
		if codec.Class == cell.Real && c.Float() == 0 {
			cells[i] = cell.Cell{} // not -0
		}
	}
	return codec.Unpack(goTypes[f.Type], cells), nil
}

// Format prints a value of the field so that Parse reads back the same.
func (f Field) Format(value any) string {
	if codec, err := f.codec(); err == nil {
		if cells, err := codec.Pack(value); err == nil {
			return codec.Format(cells...)
		}
	}
	return fmt.Sprint(value)
}
