package loader

import (
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
)

// The methods of these are for this module's other packages, which reach them by [door.Open].
type (
	insideGame         struct{ Of *Game }
	insideLoadOptions  struct{ Of *LoadOptions }
	insideCheckOptions struct{ Of *CheckOptions }

	gameDoor  = door.To[insideGame]
	loadDoor  = door.To[insideLoadOptions]
	checkDoor = door.To[insideCheckOptions]
)

// A search for dead code looks at one package, and would not see that others use the door.
var _, _, _ = new(Game).gameDoor, LoadOptions{}.loadDoor, CheckOptions{}.checkDoor

// SkipObjects leaves the .gameobjects files unread, as for reloading the templates of a running game.
func (in insideLoadOptions) SkipObjects() { in.Of.skipObjects = true }

// LearnFrom gives the schema of the save that will be opened, for a program that does not have the game's Go types.
func (in insideLoadOptions) LearnFrom(stored *schema.Schema) { in.Of.stored = stored }

// LoadAs has the check read the files as these options would.
func (in insideCheckOptions) LoadAs(o LoadOptions) {
	in.Of.Mods = o.Mods
	in.Of.Components = o.Components
	in.Of.stored = o.stored
}
