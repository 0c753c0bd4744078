package loader

import "github.com/ecsql/ecsql/internal/door"

// The methods of an insideGame are for this module's other packages, which reach them by [door.Open].
type insideGame struct{ Of *Game }

type gameDoor = door.To[insideGame]

// A search for dead code looks at one package, and would not see that others use the door.
var _ = new(Game).gameDoor
