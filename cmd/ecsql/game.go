package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/gamedir"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A gameFolder is a game's files, as the command line names them.
type gameFolder struct {
	dir  string
	mods []string // their folders
	save string   // a world's file that may know of components that are declared in Go, or ""
}

func (g *gameFolder) addModFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&g.mods, "mod", nil, "add the files of the mod in `DIR`; repeat it for more, and the later wins")
	cobra.CheckErr(cmd.MarkFlagDirname("mod"))
}

// addSaveFlag is for a subcommand that has no save of its own.
func (g *gameFolder) addSaveFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&g.save, "db", "", "a save `FILE` from which to learn the components that the game declares in Go")
}

// modName is how a save knows a mod: by the name of its folder, wherever that is.
func modName(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return filepath.Base(dir)
}

func (g gameFolder) folders() gamedir.Folders {
	folders := gamedir.Folders{Game: g.dir, Mods: map[string]string{}}
	for _, dir := range g.mods {
		folders.Mods[modName(dir)] = dir
	}
	return folders
}

func (g gameFolder) loadOptions() (o loader.LoadOptions, err error) {
	for _, dir := range g.mods {
		if dir == "" {
			return o, usagef("--mod is empty")
		}
		if _, err := os.ReadDir(dir); err != nil {
			return o, fmt.Errorf("cannot read the mod %s: %w", dir, errors.Unwrap(err))
		}
		o.Mods = append(o.Mods, loader.Mod{Name: modName(dir), FS: os.DirFS(dir)})
	}
	if g.save != "" {
		summary, err := store.Peek(g.save)
		if err != nil {
			return o, err
		}
		door.Open(&o).LearnFrom(summary.Schema)
	}
	return o, nil
}

// withSave returns the folder with a save to learn from, if there is a sound one at the path. What is wrong with any
// other is told by whoever opens it.
func (g gameFolder) withSave(path string) gameFolder {
	if _, err := store.Peek(path); err == nil {
		g.save = path
	}
	return g
}

// load reads the game, and prints its warnings and faults.
func (g gameFolder) load() (*loader.Game, error) {
	if info, err := os.Stat(g.dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a game's folder", g.dir)
	}
	options, err := g.loadOptions()
	if err != nil {
		return nil, err
	}
	bar := newProgress().await("reading " + g.dir)
	options.Progress = bar.report
	game, err := loader.LoadWith(os.DirFS(g.dir), options)
	bar.clear()
	if err != nil {
		return nil, g.failure(err)
	}
	g.printFaults(game.Warnings)
	return game, nil
}

// failure returns the error to end with for one that is about the game's files. Faults are printed at once.
func (g gameFolder) failure(err error) error {
	if faults, ok := errors.AsType[loader.Faults](err); ok {
		g.printFaults(faults)
		return errReported
	}
	if fault, ok := errors.AsType[loader.Fault](err); ok {
		return g.failure(loader.Faults{fault})
	}
	return fmt.Errorf("%s: %w", g.dir, err)
}

// printFaults prints faults on stderr.
func (g gameFolder) printFaults(faults []loader.Fault) {
	for _, fault := range g.folders().Place(faults) {
		fmt.Fprintln(os.Stderr, fault)
	}
}

// newLoop returns a loop with the game's SQL subsystems.
func (g gameFolder) newLoop(w *store.World, scripts []loader.Script, o subsystems.Options) (*subsystems.Loop, error) {
	var all []subsystems.Subsystem
	for _, script := range scripts {
		all = append(all, g.folders().Subsystem(script))
	}
	loop := subsystems.NewLoop(w, o)
	return loop, loop.Add(all...)
}
