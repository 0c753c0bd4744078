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
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/file/upgrade"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Open opens the world in the file at path, or creates it if there is none; [Memory] gives one without a file.
// It checks every loaded row against the rules, and upgrades a file that has older declarations. If it fails, nothing
// was created or changed.
func Open(path string, o Options) (*World, error) {
	w := &World{path: path, options: o.implied(), turn: newTurn()}
	returned := false
	defer func() {
		if !returned { // The game's own code panicked, and may be recovered from.
			_ = w.release()
		}
	}()
	err := w.open()
	if err == nil {
		err = w.beginTime()
	}
	returned = true
	w.logUpgrade(err)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Join(withoutPath(err, path), w.release()))
	}
	if w.upgrade.Needed() {
		o.progress(0, markUpgraded).Report(1, 1)
	}
	return w, nil
}

// withoutPath drops the operation and the path from a system error that the caller will name the path for.
func withoutPath(err error, path string) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == path && errors.Is(e, err) { // A wrapped one has words of its own.
		return e.Err
	}
	return err
}

func (w *World) open() (err error) {
	if err := w.options.check(w.path); err != nil {
		return err
	}
	w.migrations, err = migrate.Read(w.options.Migrations, w.options.GoMigrations)
	switch {
	case err != nil:
		return err
	case w.options.ReadOnly:
		return w.load(w.path)
	case w.path == Memory:
		return errors.Join(w.create(), w.closeSource())
	}
	w.lock, err = lock.Take(w.path)
	if err != nil {
		return err
	}
	_, err = os.Stat(w.path)
	switch {
	case err == nil && w.options.From != "":
		return fmt.Errorf("%w, so it cannot start as a copy of %s; remove it first", fs.ErrExist, w.options.From)
	case err == nil:
		return w.openOwn()
	case errors.Is(err, fs.ErrNotExist) && (w.options.Schema != nil || w.options.From != ""):
		return w.createOwn()
	}
	return err
}

// openOwn loads the world's own file, and puts an upgraded one in its place if need be.
func (w *World) openOwn() error {
	// A killed process may have left these, which only take up room.
	leftovers := func() { _ = errors.Join(save.Remove(w.lock.Scratch()), save.Remove(w.lock.Spare())) }
	if err := w.load(w.lock.Path); err != nil {
		return err
	}
	src := w.source
	if err := src.closeReaders(); err != nil {
		return err
	}
	w.source = nil
	if src.bench == nil {
		leftovers()
		return w.startSaving(src.File, src.found, src.stamp)
	}
	old := upgrade.Predecessor{File: src.File, Stamp: src.stamp}
	kept, err := src.bench.Supersede(w.lock, old, w.image, *src.found, w.options.progress(markMigrated, markUpgraded-1))
	if err != nil {
		return err
	}
	leftovers()
	w.upgrade.OldFile = kept
	return w.startSavingAnew()
}

func (w *World) createOwn() error {
	if err := w.create(); err != nil {
		return err
	}
	if err := errors.Join(writeTo(w.lock, w.writeOwn), w.closeSource()); err != nil {
		return err
	}
	return w.startSavingAnew()
}

// writeOwn writes the file of a new world.
func (w *World) writeOwn(path string) error {
	if err := w.writeCopy(path); err != nil || w.options.PageSize == 0 {
		return err
	}
	return save.Repage(path, w.options.PageSize)
}

// startSavingAnew opens the file that has just been written.
func (w *World) startSavingAnew() error {
	f, err := file.Open(w.lock.Path, false)
	if err != nil {
		return err
	}
	stamp, err := f.Stamp()
	if err != nil {
		return errors.Join(err, f.Close())
	}
	return w.startSaving(f, nil, stamp)
}

func (w *World) startSaving(f *file.File, found *load.Found, stamp int64) (err error) {
	w.saver, err = startSaver(f, save.Origin{Found: found, Stamp: stamp, Extras: w.image.Extras}, w.image.World, w.options)
	return err
}

// create makes a new world in memory.
func (w *World) create() error {
	w.created = true
	if from := w.options.From; from != "" {
		if err := w.load(from); err != nil {
			return fmt.Errorf("copying %s: %w", from, withoutPath(err, from))
		}
		return nil
	}
	s, extras, err := w.blueprint()
	if err != nil {
		return err
	}
	w.adopt(load.Image{World: state.NewWorld(s, w.options.tree()), Extras: extras.WithIdentity()})
	w.upgrade.Had = w.migrations.Names()
	if err := w.checkViews(); err != nil {
		return err
	}
	return w.update(context.Background(), func(tx *Tx) error {
		tx.creating = true
		tx.draft.Seed = w.options.Seed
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

// load brings the world in a file into memory, upgraded if need be. The file stays open as w.source, and as it was.
func (w *World) load(path string) (err error) {
	w.source, err = openSource(path, !w.ownsSource())
	if err != nil {
		return err
	}
	var image load.Image
	image, w.upgrade, err = w.read(nil)
	if err != nil {
		return err
	}
	w.adopt(image)
	if len(w.upgrade.Pending) > 0 {
		return w.checkViews()
	}
	return nil
}

// ownsSource reports whether the world is loaded from the file that it will write to.
func (w *World) ownsSource() bool { return w.lock != nil && w.options.From == "" }

func (w *World) closeSource() error {
	src := w.source
	if src == nil {
		return nil
	}
	w.source = nil
	return src.Close()
}
