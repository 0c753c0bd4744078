// Package shape says what form declarations take in SQL and in Go.
package shape

import (
	"reflect"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
)

// ColumnNames returns the names of all a component's columns in SQL, those of its key first.
func ColumnNames(c schema.Component) []string {
	names := []string{"handle"}
	if c.Multiple {
		names = append(names, "instance")
	}
	for _, f := range c.Fields {
		names = append(names, c.Columns(f)...)
	}
	return names
}

// IsVector reports whether a field has a column for each of several axes.
func IsVector(f schema.Field) bool { return door.Open(noSchema).IsVector(f) }

// ValueType returns the Go type in which a value of a field travels without its struct, or nil if its type is unknown.
func ValueType(f schema.Field) reflect.Type { return door.Open(noSchema).ValueType(f) }

// noSchema serves for what is the same in every schema.
var noSchema *schema.Schema
