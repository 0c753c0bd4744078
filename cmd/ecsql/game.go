package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/loader"
)

// loadGame reads the game in dir, and prints its warnings and faults.
func loadGame(dir string, bar *progress) (*loader.Game, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a game's folder", dir)
	}
	game, err := loader.LoadWith(os.DirFS(dir), loader.LoadOptions{Progress: bar.await("reading " + dir).report})
	bar.clear()
	if err != nil {
		return nil, gameError(dir, err)
	}
	printFaults(dir, game.Warnings)
	return game, nil
}

// gameError returns the error to end with for one that is about the files in dir. Faults are printed at once.
func gameError(dir string, err error) error {
	if faults, ok := errors.AsType[loader.Faults](err); ok {
		printFaults(dir, faults)
		return errReported
	}
	if fault, ok := errors.AsType[loader.Fault](err); ok {
		return gameError(dir, loader.Faults{fault})
	}
	return fmt.Errorf("%s: %w", dir, err)
}

// printFaults prints faults on stderr, with paths that lead to the files from the current folder.
func printFaults(dir string, faults []loader.Fault) {
	for _, fault := range faults {
		fault.Path = filepath.Join(dir, filepath.FromSlash(fault.Path))
		fmt.Fprintln(os.Stderr, fault)
	}
}
