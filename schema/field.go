package schema

import (
	"fmt"
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
)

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
	Name        string            `json:"name"`
	Type        Type              `json:"type"`
	Description string            `json:"description,omitempty"`
	Of          Type              `json:"of,omitempty"`         // the type of a list's items
	Values      []string          `json:"values,omitempty"`     // of an enum, or of a list of one
	ModValues   map[string]string `json:"mod_values,omitempty"` // those of Values that mods add, each with its mod
	Default     any               `json:"default,omitempty"`
	Min         string            `json:"min,omitempty"`   // a number, or the name of a numeric field of the same component
	Max         string            `json:"max,omitempty"`   // like Min; the bounds of a vector hold for each axis
	Clamp       bool              `json:"clamp,omitempty"` // a write beyond a bound is brought inside it, and does not fail
	Index       bool              `json:"index,omitempty"`
	Unique      bool              `json:"unique,omitempty"`
	OnDelete    OnDelete          `json:"on_delete,omitempty"`
	GoType      reflect.Type      `json:"-"` // of a field of TypeGo; any if nil
}

// TypeName returns the field's type in words, such as "int" or "list of vec2".
func (f Field) TypeName() string {
	if f.Type == TypeList && f.Of != "" {
		return "list of " + string(f.Of)
	}
	return string(f.Type)
}

// isVector reports whether the field has a column for each of several axes.
func (f Field) isVector() bool {
	codec, err := f.codec()
	return err == nil && codec.Lanes > 1
}

// Item returns the field that one item of a list is a value of. For any other field it returns f.
func (f Field) Item() Field {
	if f.Type != TypeList {
		return f
	}
	return Field{Name: f.Name, Type: f.Of, Values: f.Values, ModValues: f.ModValues}
}

// Items returns the items of a value of a list, as values of [Field.Item]. Any other value has none.
func (f Field) Items(value any) (items []any) {
	codec, err := f.codec()
	if err != nil || codec.Item == nil {
		return nil
	}
	list, err := codec.Pack(value)
	if err != nil {
		return nil
	}
	as := f.Item().valueType()
	for cells := range codec.Items(list[0]) {
		items = append(items, codec.Item.Unpack(as, cells))
	}
	return items
}

func (f Field) codec() (*cell.Codec, error) {
	if codec := cell.For(f.TypeName(), f.Values); codec != nil {
		return codec, nil
	}
	return nil, fmt.Errorf("a field of type %q has no such value", f.TypeName())
}

// Initial returns the value that the field starts with: its default, or else the zero of its type, which for an enum
// is its first value.
func (f Field) Initial() any {
	if f.Default != nil {
		return f.Default
	}
	if codec, err := f.codec(); err == nil {
		return codec.Unpack(f.valueType(), make([]cell.Cell, codec.Lanes))
	}
	if f.GoType != nil {
		return reflect.Zero(f.GoType).Interface()
	}
	return nil
}

// Convert returns value as the Go type of the field. It takes any Go value that fits, such as an int for a float or
// a Vec2 for a vec3, and refuses one that would be damaged, such as 1.5 for an int. It does not look at the bounds.
func (f Field) Convert(value any) (any, error) {
	return f.decode(func(c *cell.Codec) ([]cell.Cell, error) { return c.Pack(value) })
}

// Parse reads a value as a person types it: a vector as (1, 2), bytes as base64, a ref as a handle or none, a list
// as [1, 2]. It refuses what is ambiguous, such as 1,5 or 010.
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
	return codec.Unpack(f.valueType(), cells), nil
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
