package store

import "github.com/ecsql/ecsql/internal/door"

// The methods of these are for this module's other packages, which reach them by [door.Open].
type (
	insideWorld  struct{ Of *World }
	insideTx     struct{ Of *Tx }
	insideEntity struct{ Of Entity }

	worldDoor  = door.To[insideWorld]
	txDoor     = door.To[insideTx]
	entityDoor = door.To[insideEntity]
)

// A search for dead code looks at one package, and would not see that others use the door.
var _, _, _ = new(World).worldDoor, new(Tx).txDoor, Entity{}.entityDoor
