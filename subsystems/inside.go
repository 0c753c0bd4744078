package subsystems

import "github.com/ecsql/ecsql/internal/door"

// The methods of an insideLoop are for this module's other packages, which reach them by [door.Open].
type insideLoop struct{ Of *Loop }

type loopDoor = door.To[insideLoop]

// A search for dead code looks at one package, and would not see that others use the door.
var _ = new(Loop).loopDoor
