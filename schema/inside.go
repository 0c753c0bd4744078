package schema

import "github.com/ecsql/ecsql/internal/door"

// The methods of an insideSchema are for this module's other packages, which reach them by [door.Open].
type insideSchema struct{ Of *Schema }

type schemaDoor = door.To[insideSchema]

// A search for dead code looks at one package, and would not see that others use the door.
var _ = new(Schema).schemaDoor
