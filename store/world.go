package store

import (
	"cmp"
	"sync/atomic"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/live"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Handle names an entity. It is from 1 to 2^53, and 0 is none. Spawning gives out none that the world has had. But
// [World.Rewind], and a crash under [Options.SaveEvery], take the world back to before its last spawns, whose handles are
// then given out again. [World.Epoch] tells when that may have happened.
type Handle = schema.Handle

// Position is the built-in component position. The quad tree is over X and Y.
type Position struct{ X, Y, Z float64 }

// A World is a set of entities and their components. Its methods are safe from any goroutine.
type World struct {
	worldDoor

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

	epoch     atomic.Pointer[epoch]
	stream    atomic.Pointer[zone.Stream] // of a zone that it leads
	following atomic.Bool                 // only a leader's patches are written
	history   atomic.Bool                 // the file has one
	kept      *keptTicks
	present   *state.Version // what a world that was opened At a moment has loaded

	// These belong to whoever has the turn.
	recorder  *history.Recorder // nil unless the world writes a history
	tail      history.Tail      // how far a read-only world has followed one
	durable   int64             // the last version that had a durable command
	unchecked bool              // it has had a commit whose rules were not checked
	replayed  *[]step           // during a replay, gets the steps of each commit
}

// adopt makes an image the world's content. Open calls it once.
func (w *World) adopt(image load.Image) {
	w.image = image
	w.sql = live.NewEngine(image.World.Catalog, image.Extras.Visible().Create)
	w.sql.History = w.historyForSQL
	w.renewEpoch()
}

// Schema returns the components, and the templates of the newest version.
func (w *World) Schema() *schema.Schema {
	v := w.image.World.Latest()
	defer v.Release()
	return v.Schema
}

// Path returns the path that the world was opened with.
func (in insideWorld) Path() string { return in.Of.path }

// ReadOnly reports whether the world was opened with [Options.ReadOnly] or [Options.At], or is a mirror or a standby.
func (w *World) ReadOnly() bool { return w.options.ReadOnly || w.following.Load() }

// TreeCapacity returns the number of entities above which a node of the quad tree splits.
func (w *World) TreeCapacity() int { return cmp.Or(w.options.TreeCapacity, spatial.DefaultCapacity) }
