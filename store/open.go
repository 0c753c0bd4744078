package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/file/upgrade"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Open opens the world in the file at path, or creates it if there is none; [Memory] gives one without a file.
// It checks every row against the rules, and upgrades a file that has older declarations. If it fails, nothing was
// created or changed.
func Open(path string, o Options) (*World, error) {
	w := &World{path: path, options: o, turn: newTurn()}
	returned := false
	defer func() {
		if !returned { // The game's own code panicked, and may be recovered from.
			_ = w.release()
		}
	}()
	err := w.open()
	if returned = true; err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Join(withoutPath(err, path), w.release()))
	} else if w.upgrade.Needed() {
		o.progress(0, wholeUpgrade).Report(1, 1)
	}
	return w, nil
}

// withoutPath drops the operation and the path from a system error that the caller will name the path for.
func withoutPath(err error, path string) error {
	if e, ok := err.(*fs.PathError); ok && e.Path == path { //nolint:errorlint // A wrapped one has words of its own.
		return e.Err
	}
	return err
}

func (w *World) open() (err error) {
	if err = w.options.check(w.path); err == nil {
		w.migrations, err = migrate.Read(w.options.Migrations, w.options.GoMigrations)
	}
	switch {
	case err != nil:
		return err
	case w.options.ReadOnly:
		w.source, err = w.load(w.path, true)
		return err
	case w.path == Memory:
		return w.create()
	}
	if w.lock, err = lock.Take(w.path); err != nil {
		return err
	}
	f, err := w.openLocked()
	if err != nil {
		return err
	}
	w.saver, err = startSaver(f.File, f.found, w.image.World, w.options)
	return err
}

// openLocked brings the world into memory, and returns the file that holds it.
func (w *World) openLocked() (*source, error) {
	_, err := os.Stat(w.path)
	switch isNew := errors.Is(err, fs.ErrNotExist); {
	case err == nil && w.options.From != "":
		return nil, fmt.Errorf("%w, so it cannot start as a copy of %s; remove it first", fs.ErrExist, w.options.From)
	case err == nil:
		return w.loadOwn()
	case !isNew || w.options.Schema == nil && w.options.From == "":
		return nil, err
	}
	if err := w.create(); err != nil {
		return nil, err
	} else if err := w.writeTo(w.lock); err != nil {
		return nil, err
	}
	return openSource(w.lock.Path, false)
}

// create makes a new world in memory.
func (w *World) create() error {
	w.created = true
	if w.options.From != "" {
		f, err := w.load(w.options.From, true)
		if err != nil {
			return fmt.Errorf("copying %s: %w", w.options.From, withoutPath(err, w.options.From))
		}
		return f.Close()
	}
	s, extras, err := w.blueprint()
	if err != nil {
		return err
	}
	w.adopt(load.Image{World: state.NewWorld(s, w.options.tree()), Extras: extras})
	w.upgrade.Had = w.migrations.Names()
	if err := w.checkViews(); err != nil {
		return err
	}
	return w.update(context.Background(), func(tx *Tx) error {
		tx.creating, tx.draft.Seed = true, w.options.Seed
		if err := tx.draft.SetSchema(s); err != nil || w.options.Init == nil {
			return err
		}
		return w.options.Init(tx)
	})
}

// blueprint returns what a new world starts from. Entities that migrations insert are for the saves that came before
// them: a new world has Init, which would otherwise make them twice.
func (w *World) blueprint() (*schema.Schema, format.Extras, error) {
	if len(w.migrations) == 0 {
		none, _ := schema.New() // No declaration, no fault.
		return cmp.Or(w.options.Schema, none), nil, nil
	}
	image, err := replay(w.migrations, w.options.Schema)
	if err != nil {
		return nil, nil, err
	}
	v := image.World.Latest()
	defer v.Release()
	return v.Schema, image.Extras, nil
}

// load brings the world in a file into memory, upgraded if need be, and returns the file, open and as it was.
func (w *World) load(path string, readOnly bool) (*source, error) {
	f, err := openSource(path, readOnly)
	if err != nil {
		return nil, err
	}
	image, u, err := w.read(f, load.Options{Progress: w.options.progress(0, inMemoryShare)})
	if w.upgrade = u; err == nil {
		if w.adopt(image); len(u.Pending) > 0 {
			err = w.checkViews()
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// loadOwn loads the world's own file, and puts an upgraded one in its place if need be.
func (w *World) loadOwn() (*source, error) {
	f, err := w.load(w.lock.Path, false)
	if err != nil {
		return nil, err
	} else if !w.upgrade.Needed() {
		_ = save.Remove(w.lock.Scratch()) // A killed process may have left one, which only takes up room.
		return f, nil
	}
	if w.upgrade.OldFile, err = upgrade.Supersede(w.lock, f.File, f.stamp, w.image, w.options.progress(inMemoryShare, wholeUpgrade-1)); err != nil {
		return nil, err
	}
	return openSource(w.lock.Path, false)
}
