package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Open opens the world in the file at path, or creates it if there is none; [Memory] gives one without a file.
// It checks every row against the rules, and upgrades a file that has older declarations. If it fails, nothing was
// created or changed.
func Open(path string, o Options) (*World, error) {
	w := &World{path: path, options: o, turn: newTurn()}
	if err := w.open(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Join(withoutPath(err, path), w.release()))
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
	switch err := w.options.check(w.path); {
	case err != nil:
		return err
	case w.options.ReadOnly:
		w.source, err = w.load(w.path, true)
		return err
	case w.path == Memory:
		return w.create()
	}
	if w.lock, err = file.TakeLock(w.path); err != nil {
		return err
	}
	f, err := w.openLocked()
	if err != nil {
		return err
	}
	w.saver, err = startSaver(f, w.image.World, w.options)
	return err
}

// openLocked brings the world into memory, and returns the file that holds it.
func (w *World) openLocked() (*file.File, error) {
	_, err := os.Stat(w.path)
	switch isNew := errors.Is(err, fs.ErrNotExist); {
	case err == nil && w.options.From != "":
		return nil, fmt.Errorf("%w, so it cannot start as a copy of %s; remove it first", fs.ErrExist, w.options.From)
	case err == nil:
		return w.load(w.lock.Path, false)
	case !isNew || w.options.Schema == nil && w.options.From == "":
		return nil, err
	}
	if err := w.create(); err != nil {
		return nil, err
	} else if err := w.writeTo(w.lock); err != nil {
		return nil, err
	}
	return file.Open(w.lock.Path, false)
}

// create makes a new world in memory.
func (w *World) create() error {
	if w.options.From != "" {
		f, err := w.load(w.options.From, true)
		if err != nil {
			return fmt.Errorf("copying %s: %w", w.options.From, withoutPath(err, w.options.From))
		}
		return f.Close()
	}
	s := w.options.Schema
	if s == nil {
		s, _ = schema.New() // No declaration, no fault.
	}
	w.adopt(file.Image{World: state.NewWorld(s, w.options.TreeCapacity)})
	return w.update(context.Background(), func(tx *Tx) error {
		tx.creating, tx.draft.Seed = true, w.options.Seed
		if err := tx.draft.SetSchema(s); err != nil || w.options.Init == nil {
			return err
		}
		return w.options.Init(tx)
	})
}

// load brings the world in a file into memory, and returns the file, open.
func (w *World) load(path string, readOnly bool) (*file.File, error) {
	f, err := file.Open(path, readOnly)
	if err != nil {
		return nil, err
	}
	image, err := f.Load(file.LoadOptions{Schema: w.options.Schema, Capacity: w.options.TreeCapacity})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	w.adopt(image)
	return f, nil
}
