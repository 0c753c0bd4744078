package store

import (
	"cmp"
	"sync/atomic"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/live"
)

// A Handle names an entity. It is from 1 to 2^53, and 0 is none. Spawning never gives out the same one twice.
type Handle = schema.Handle

// Position is the built-in component position. The quad tree is over X and Y.
type Position struct{ X, Y, Z float64 }

// A World is a set of entities and their components. Its methods are safe from any goroutine.
type World struct {
	path    string
	options Options
	image   load.Image
	sql     *live.Engine
	events  events
	closed  atomic.Bool

	migrations migrate.History // the game's migrations
	created    bool
	upgrade    Upgrade

	turn   *turn      // to write
	queues []*queue   // spare, for whoever has the turn
	lock   *lock.Lock // nil without a file to write
	saver  *saver     // likewise
	source *source    // of a read-only world
}

// adopt makes an image the world's content. Open calls it once.
func (w *World) adopt(image load.Image) {
	w.image, w.sql = image, live.NewEngine(image.World.Catalog, image.Extras.Visible().Create)
}

// Schema returns the components, and the templates of the newest version.
func (w *World) Schema() *schema.Schema {
	v := w.image.World.Latest()
	defer v.Release()
	return v.Schema
}

// ReadOnly reports whether the world was opened with [Options.ReadOnly].
func (w *World) ReadOnly() bool { return w.options.ReadOnly }

// TreeCapacity returns the number of entities above which a node of the quad tree splits.
func (w *World) TreeCapacity() int { return cmp.Or(w.options.TreeCapacity, spatial.DefaultCapacity) }
