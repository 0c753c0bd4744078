package schema

import (
	"reflect"

	"github.com/ecsql/ecsql/internal/door"
)

// The methods of an insideSchema are for this module's other packages, which reach them by [door.Open].
type insideSchema struct{ Of *Schema }

type schemaDoor = door.To[insideSchema]

// A search for dead code looks at one package, and would not see that others use the door.
var _ = new(Schema).schemaDoor

// FieldOf is fieldOfType. Like the next two, it is the same for every schema.
func (insideSchema) FieldOf(t reflect.Type) Field { return fieldOfType(t) }

// ValueType is Field.valueType.
func (insideSchema) ValueType(f Field) reflect.Type { return f.valueType() }

// IsVector is Field.isVector.
func (insideSchema) IsVector(f Field) bool { return f.isVector() }
