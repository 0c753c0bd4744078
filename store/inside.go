package store

import "github.com/ecsql/ecsql/internal/door"

// The methods of these are for this module's other packages, which reach them by [door.Open].
type (
	insideWorld    struct{ Of *World }
	insideTx       struct{ Of *Tx }
	insideSnapshot struct{ Of *Snapshot }

	worldDoor    = door.To[insideWorld]
	txDoor       = door.To[insideTx]
	snapshotDoor = door.To[insideSnapshot]
)
