package watch

import (
	"fmt"
	"os"
	"sync"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/gamedir"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/subsystems"
)

// Options configure a [Watcher]. The zero value suits a game that was read by [loader.Load].
type Options struct {
	// Load are the options that the game was loaded with.
	Load loader.LoadOptions
	// ModFolders are the folders of Load.Mods, by the mod's name. A mod without one is read again, but not watched.
	ModFolders map[string]string
	// Subsystem makes the subsystem of a script, which must have the script's name. Set it if the game adds to them in
	// Go, as with Owns or Every. The default is [subsystems.SQLFile].
	Subsystem func(s loader.Script) subsystems.Subsystem
	// Rebalance also gives a template's new values to the entities whose field still had the old one, by
	// [store.Tx.Rebalance]. Without it, they reach only the entities that are spawned from then on.
	Rebalance bool
	// Report is told of each reload that changed something or failed, one at a time. It must not call the Watcher.
	// The default prints on stderr.
	Report func(Reload)
}

// A Watcher reloads a game's files when they are saved.
type Watcher struct {
	loop    *subsystems.Loop
	dirs    gamedir.Folders
	options Options
	folders *folders
	done    chan struct{} // closed when the goroutine has ended

	mu       sync.Mutex
	running  *loader.Game    // whose declarations and templates the world has
	scripts  []loader.Script // that the loop has
	previous []loader.Script // that it had before the last reload of SQL
	canUndo  bool            // whether previous holds them
	state    state
}

// A state says what the last report left the user waiting for.
type state int

const (
	sound   state = iota
	faulty        // the files have a fault, and the game runs as it was
	stalled       // a tick failed, and the watcher has paused the loop until a reload
)

// Start watches the folder that a game was loaded from, until [Watcher.Close]. The loop must have each of the game's
// SQL subsystems, under its script's name. If the game was loaded from an embedded copy, the folder's files take over.
func Start(loop *subsystems.Loop, game *loader.Game, dir string, o Options) (*Watcher, error) {
	if o.Report == nil {
		o.Report = func(r Reload) { fmt.Fprintln(os.Stderr, r) }
	}
	dirs := gamedir.Folders{Game: dir, Mods: o.ModFolders}
	if o.Subsystem == nil {
		o.Subsystem = dirs.Subsystem
	}
	o.Load.Progress = nil
	door.Open(&o.Load).SkipObjects()
	roots := []string{dir}
	for _, folder := range o.ModFolders {
		roots = append(roots, folder)
	}
	folders, err := watchFolders(roots, door.Open(game).Reads)
	if err != nil {
		return nil, fmt.Errorf("cannot watch %s: %w", dir, err)
	}
	w := &Watcher{loop: loop, dirs: dirs, options: o, folders: folders, done: make(chan struct{}), running: game, scripts: game.Subsystems}
	go w.follow()
	return w, nil
}

func (w *Watcher) follow() {
	defer close(w.done)
	w.reload() // The files may have changed since the game was loaded.
	for w.folders.awaitChange() {
		if err := w.folders.scan(); err != nil {
			w.reportUnwatched(err)
		}
		w.reload()
	}
}

func (w *Watcher) reportUnwatched(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.options.Report(Reload{Err: fmt.Errorf("some changes will go unnoticed: %w", err)})
}

// Close stops watching, and waits for a reload that is under way. It must not be called from inside a tick.
func (w *Watcher) Close() error {
	err := w.folders.close()
	<-w.done
	return err
}
