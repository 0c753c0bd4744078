package subsystems

import "github.com/ecsql/ecsql/store"

// Divergence is about to go.
type Divergence = store.Divergence
