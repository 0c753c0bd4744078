package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/store"
)

// openWorld opens a world that must exist, with a progress bar if that takes long.
func openWorld(path string, o store.Options) (*store.World, error) {
	if err := checkSource(path); err != nil {
		return nil, err
	}
	bar := newProgress().await("opening " + path)
	defer bar.clear()
	o.Progress = bar.report
	return store.Open(path, o)
}

// checkSource refuses a path at which there is no file.
func checkSource(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; ecsql build and ecsql run make a world from a game's folder", path)
	}
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, not a world's file; ecsql build and ecsql run make a world from a game's folder", path)
	}
	return nil
}

// withoutMemory returns why a world in memory could not be opened, without ":memory:" in front.
func withoutMemory(err error) error { return cmp.Or(errors.Unwrap(err), err) }

// withWorld calls fn with the world at path, and closes it.
func withWorld(path string, o store.Options, fn func(*store.World) error) error {
	w, err := openWorld(path, o)
	if err != nil {
		return err
	}
	return errors.Join(fn(w), w.Close())
}

// census describes a world in a few words.
func census(w *store.World) (words string) {
	_ = w.View(func(tx *store.Tx) error { // A world that cannot be read fails the work that these words are about.
		words = console.Census(tx)
		return nil
	})
	return words
}

// checkDestination refuses, before any long work, a path that Backup should not or would not write.
func checkDestination(path string, force bool) error {
	_, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return checkFolderOf(path)
	case err != nil:
		return err
	case store.Locked(path):
		return fmt.Errorf("%s: %w", path, store.ErrLocked)
	case !force:
		return fmt.Errorf("%s already exists; --force replaces a world", path)
	}
	return nil
}

func checkFolderOf(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: the folder %s does not exist", path, filepath.Dir(path))
	}
	return nil
}
