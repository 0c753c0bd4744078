package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/ecsql/ecsql/internal/history"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/file"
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
	image   file.Image
	sql     *live.Engine
	events  events
	closed  atomic.Bool

	history history.History // the game's migrations
	created bool
	upgrade Upgrade

	turn   *turn      // to write
	queues []*queue   // spare, for whoever has the turn
	lock   *file.Lock // nil without a file to write
	saver  *saver     // likewise
	source *file.File // of a read-only world
}

// adopt makes an image the world's content. Open calls it once.
func (w *World) adopt(image file.Image) {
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

// Backup writes the newest version to a single file with exact tables, in one atomic step, and delays no transaction.
// It replaces a world at path unless that is open for writing, and refuses any other file that is not empty.
func (w *World) Backup(path string) error {
	if err := w.backup(path); err != nil {
		return fmt.Errorf("backup to %s: %w", path, withoutPath(err, path))
	}
	return nil
}

func (w *World) backup(path string) (err error) {
	if w.closed.Load() {
		return ErrClosed
	} else if path == Memory {
		return misuse("a backup needs a file")
	}
	lock, err := file.TakeLock(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	if info, err := os.Stat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		if f, err := file.Open(path, true); err == nil {
			_ = f.Close() // It was only read.
		} else if errors.Is(err, ErrNotWorld) || !file.Unusable(err) {
			return fmt.Errorf("%w, and it was not replaced", err)
		}
	}
	return w.writeTo(lock)
}

func (w *World) writeTo(lock *file.Lock) error {
	v := w.image.World.Latest()
	defer v.Release()
	return lock.Replace(&v.Snapshot, w.image.Extras)
}

// Flush returns once all that was committed before it has been saved. Only [Options.SaveEvery] makes it needed.
func (w *World) Flush() error {
	if w.closed.Load() {
		return ErrClosed
	}
	return w.saver.flush()
}

// Refresh moves a read-only world to the newest tick in its file. If there is a newer one it reads the whole file again,
// and observers and entity sets get the difference. For any other world it does nothing.
func (w *World) Refresh() error {
	if !w.options.ReadOnly {
		return nil
	}
	defer w.events.deliver()
	if err := w.takeTurn(context.Background()); err != nil {
		return err
	}
	defer w.turn.leave()
	if err := w.reload(); err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	return nil
}

func (w *World) reload() error {
	if w.source.Replaced() {
		f, err := file.Open(w.path, true)
		if err != nil {
			return err
		}
		_, w.source = w.source.Close(), f // The old one was only read.
	}
	if outdated, err := w.source.Outdated(); err != nil || !outdated {
		return err
	}
	before := w.image.World.Latest()
	defer before.Release()
	if err := w.reread(); err != nil {
		return err
	}
	w.events.add(w, before)
	return nil
}

// Close waits for a running Update, saves what is not yet saved, and leaves the file's tables exact, so that other tools
// may read and edit them. The world is closed even if that fails. A second Close does nothing.
func (w *World) Close() error {
	if err := w.takeTurn(context.Background()); errors.Is(err, ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	defer w.turn.leave()
	if err := w.release(); err != nil {
		return fmt.Errorf("closing %s: %w", w.path, err)
	}
	return nil
}

// release lets go of whatever Open has taken.
func (w *World) release() error {
	w.closed.Store(true)
	errs := []error{w.saver.close()}
	if w.sql != nil {
		errs = append(errs, w.sql.Close())
	}
	if w.source != nil {
		errs = append(errs, w.source.Close())
	}
	if w.lock != nil {
		errs = append(errs, w.lock.Release())
	}
	return errors.Join(errs...)
}
