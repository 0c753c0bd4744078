package loader

import "github.com/ecsql/ecsql/internal/door"

// The methods of an insideGame are for this module's other packages, which reach them by [door.Open].
type insideGame struct{ Of *Game }

type gameDoor = door.To[insideGame]
