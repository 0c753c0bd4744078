// Package cell knows the field types: how each is parsed, printed, checked, bound to SQL and held in memory.
// A new type is one entry in the table of this file.
package cell

import (
	"math"
	"reflect"
)

// A Cell is the value of one column. Text and bytes are in Text. Everything else is in Bits: an integer as its two's
// complement, a float of either size as the bits of a float64, an enum as its position.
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

// A Class groups the types whose cells compare alike.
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
)

// A Codec converts the values of one field.
type Codec struct {
	Name   string
	Class  Class
	SQL    string       // the column's type
	Memory reflect.Type // one column in memory
	Lanes  int          // columns to a field: more than one for a vector
	Values []string     // of an enum

	fromSQL func(*Codec, any) (Cell, error)
	toSQL   func(*Codec, Cell) any
	parse   func(*Codec, string) (Cell, error)
	format  func(*Codec, Cell) string
}

// For returns the codec of the named type, or nil if there is no such type. An enum needs its values.
func For(name string, values []string) *Codec {
	for i := range types {
		if types[i].Name == name {
			c := types[i]
			c.Values = values
			return &c
		}
	}
	return nil
}

// Names lists the types.
func Names() []string {
	names := make([]string, len(types))
	for i, c := range types {
		names[i] = c.Name
	}
	return names
}

var types = []Codec{
	{"bool", Bool, "INTEGER", reflect.TypeFor[bool](), 1, nil, boolFromSQL, intToSQL, parseBool, formatBool},
	{"int", Integer, "INTEGER", reflect.TypeFor[int64](), 1, nil, intFromSQL, intToSQL, parseInt, formatInt},
	{"int32", Integer, "INTEGER", reflect.TypeFor[int32](), 1, nil, intFromSQL, intToSQL, parseInt, formatInt},
	{"float", Real, "REAL", reflect.TypeFor[float64](), 1, nil, floatFromSQL, floatToSQL, parseFloat, formatFloat},
	{"float32", Real, "REAL", reflect.TypeFor[float32](), 1, nil, floatFromSQL, floatToSQL, parseFloat, formatFloat},
	{"string", Text, "TEXT", reflect.TypeFor[string](), 1, nil, textFromSQL, textToSQL, parseText, formatText},
	{"bytes", Blob, "BLOB", reflect.TypeFor[string](), 1, nil, blobFromSQL, blobToSQL, parseBlob, formatBlob},
	{"enum", Enum, "TEXT", reflect.TypeFor[uint16](), 1, nil, enumFromSQL, enumToSQL, parseEnum, formatEnum},
	{"vec2", Real, "REAL", reflect.TypeFor[float64](), 2, nil, floatFromSQL, floatToSQL, parseFloat, formatFloat},
	{"vec3", Real, "REAL", reflect.TypeFor[float64](), 3, nil, floatFromSQL, floatToSQL, parseFloat, formatFloat},
	{"ref", Ref, "INTEGER", reflect.TypeFor[int64](), 1, nil, refFromSQL, refToSQL, parseRef, formatRef},
}

// Numeric reports whether the type can have bounds.
func (c *Codec) Numeric() bool { return c.Class == Integer || c.Class == Real }

func (c *Codec) narrow() bool { return c.Memory.Size() == 4 }
