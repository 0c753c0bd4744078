// Package residence says where an entity is, for the packages that write entities to files and read them back.
package residence

// A Kind is one of the places where an entity may be.
type Kind uint8

// The kinds.
const (
	Absent        Kind = iota // it is not alive
	Loaded                    // it is in memory
	UnloadedAlone             // it was unloaded by itself, and is loaded only by itself
	UnloadedAlong             // it was unloaded with an entity that it would despawn with, and is loaded with that
)
