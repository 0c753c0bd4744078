// Package cell knows the field types: how each is parsed, printed, checked, bound to SQL and held in memory.
//
// A new type is one entry in the table of this file, and its public name in schema/types.go. All other code asks a
// type's Codec, or goes by its Class or its Memory.
package cell

import (
	"math"
	"reflect"
	"strings"
)

// A Cell is the value of one column. Text, bytes and packed lists are in Text. Everything else is in Bits: an integer
// as its two's complement, a float of either size as the bits of a float64, an enum as its position.
type Cell struct {
	Bits uint64
	Text string
}

// OfInt returns the cell of an integer or a handle.
func OfInt(n int64) Cell { return Cell{Bits: uint64(n)} }

// OfFloat returns the cell of a float.
func OfFloat(f float64) Cell { return Cell{Bits: math.Float64bits(f)} }

// Int reads an integer or a handle.
func (c Cell) Int() int64 { return int64(c.Bits) }

// Float reads a float.
func (c Cell) Float() float64 { return math.Float64frombits(c.Bits) }

// A Class groups the types whose cells compare and convert alike.
type Class uint8

// The classes.
const (
	Bool Class = iota
	Integer
	Real
	Text
	Blob
	Enum
	Ref
	List // packed in memory, and JSON in SQL
)

// A Codec converts the values of one field.
type Codec struct {
	Name   string
	Class  Class
	SQL    string       // the column's type
	Memory reflect.Type // one column in memory
	Lanes  int          // columns to a field: more than one for a vector
	Values []string     // of an enum, or of a list of one
	Item   *Codec       // of a list

	fromSQL    func(*Codec, any) (Cell, error)
	toSQL      func(*Codec, Cell) any
	parse      func(*Codec, string) (Cell, error)
	format     func(*Codec, Cell) string
	constraint func(c *Codec, column string) string // nil if the column's type says all
	nullable   bool                                 // NULL is taken for the zero cell
	template   bool                                 // a value is the name of a template
}

var types = []Codec{
	{
		Name: "bool", Class: Bool, SQL: "INTEGER", Memory: reflect.TypeFor[bool](), Lanes: 1,
		fromSQL: boolFromSQL, toSQL: intToSQL, parse: parseBool, format: formatBool, constraint: boolConstraint,
	},
	{
		Name: "int", Class: Integer, SQL: "INTEGER", Memory: reflect.TypeFor[int64](), Lanes: 1,
		fromSQL: intFromSQL, toSQL: intToSQL, parse: parseInt, format: formatInt,
	},
	{
		Name: "int32", Class: Integer, SQL: "INTEGER", Memory: reflect.TypeFor[int32](), Lanes: 1,
		fromSQL: intFromSQL, toSQL: intToSQL, parse: parseInt, format: formatInt, constraint: int32Constraint,
	},
	floats("float", reflect.TypeFor[float64](), 1),
	floats("float32", reflect.TypeFor[float32](), 1),
	{
		Name: "string", Class: Text, SQL: "TEXT", Memory: reflect.TypeFor[string](), Lanes: 1,
		fromSQL: textFromSQL, toSQL: textToSQL, parse: parseText, format: formatText,
	},
	{
		Name: "bytes", Class: Blob, SQL: "BLOB", Memory: reflect.TypeFor[string](), Lanes: 1,
		fromSQL: blobFromSQL, toSQL: blobToSQL, parse: parseBlob, format: formatBlob,
	},
	{
		Name: "enum", Class: Enum, SQL: "TEXT", Memory: reflect.TypeFor[uint16](), Lanes: 1,
		fromSQL: enumFromSQL, toSQL: enumToSQL, parse: parseEnum, format: formatEnum, constraint: enumConstraint,
	},
	floats("vec2", reflect.TypeFor[float64](), 2),
	floats("vec3", reflect.TypeFor[float64](), 3),
	{
		Name: "ref", Class: Ref, SQL: "INTEGER", Memory: reflect.TypeFor[int64](), Lanes: 1,
		fromSQL: refFromSQL, toSQL: refToSQL, parse: parseRef, format: formatRef, nullable: true,
	},
	{
		Name: "template", Class: Text, SQL: "TEXT", Memory: reflect.TypeFor[string](), Lanes: 1,
		fromSQL: textFromSQL, toSQL: textToSQL, parse: parseTemplate, format: formatTemplate, nullable: true, template: true,
	},
	{
		Name: "list", Class: List, SQL: "TEXT", Memory: reflect.TypeFor[string](), Lanes: 1,
		fromSQL: listFromSQL, toSQL: listToSQL, parse: parseList, format: formatList, constraint: listConstraint,
	},
}

func floats(name string, memory reflect.Type, lanes int) Codec {
	return Codec{
		Name: name, Class: Real, SQL: "REAL", Memory: memory, Lanes: lanes,
		fromSQL: floatFromSQL, toSQL: floatToSQL, parse: parseFloat, format: formatFloat,
	}
}

// For returns the codec of a type such as "int" or "list of vec2", or nil if there is no such type. An enum needs
// its values.
func For(name string, values []string) *Codec {
	head, item, hasItem := strings.Cut(name, " of ")
	for i := range types {
		if types[i].Name != head || hasItem != (types[i].Class == List) {
			continue
		}
		c := types[i]
		c.Name = name
		c.Values = values
		if hasItem {
			c.Item = For(item, values)
			if c.Item == nil || !c.Item.Listable() {
				return nil
			}
		}
		return &c
	}
	return nil
}

// Names lists the types.
func Names() []string {
	names := make([]string, len(types))
	for i := range types {
		names[i] = types[i].Name
	}
	return names
}

// Numeric reports whether the type can have bounds.
func (c *Codec) Numeric() bool { return c.Class == Integer || c.Class == Real }

// Narrow reports whether a number has 32 bits.
func (c *Codec) Narrow() bool { return c.Numeric() && c.Memory.Size() == 4 }

// InText reports whether a cell holds its value in Text, and not in Bits.
func (c *Codec) InText() bool { return c.Memory.Kind() == reflect.String }

// Hot reports whether a hot component can hold the type.
func (c *Codec) Hot() bool { return !c.InText() && c.Class != Ref }

// Listable reports whether a list can hold the type. Refs need an index, and JSON has no bytes.
func (c *Codec) Listable() bool { return c.Class != Ref && c.Class != Blob && c.Class != List }

// NamesTemplates reports whether a value, or each of its items, is the name of a template.
func (c *Codec) NamesTemplates() bool { return c.template || c.Item != nil && c.Item.template }

// Scalar returns the codec of one column of a vector, and c itself for any other type.
func (c *Codec) Scalar() *Codec {
	if c.Lanes == 1 {
		return c
	}
	return For("float", nil)
}
