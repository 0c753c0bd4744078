package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/interrupt"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

func buildCommand() *cobra.Command {
	var (
		path   string
		force  bool
		seed   int64
		folder gameFolder
	)
	cmd := &cobra.Command{
		Use:   "build DIR -o FILE",
		Short: "Compile a game's text files into a world",
		Long: `Build makes a new world from the components, templates, objects and setup/*.sql in DIR.
FILE is written only once the whole world has been built.`,
		Example: `  ecsql build pond -o world.db
  ecsql build pond -o world.db --force --seed 7`,
		Args:              arguments("DIR"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if path == "" || path == store.Memory {
				return usagef("-o FILE must say where to write the world")
			}
			if err := checkDestination(path, force); err != nil {
				return err
			}
			folder.dir = args[0]
			game, err := folder.withSave(path).load()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("seed") {
				game.Seed = &seed
			}
			return buildFile(path, folder, game, func(*store.World) error { return nil })
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVar(&force, "force", false, "replace the world that is there")
	cmd.Flags().Int64Var(&seed, "seed", 0, seedUsage)
	folder.addModFlag(cmd)
	return cmd
}

const seedUsage = "the `N` that fixes a new world's random numbers (default: that of ecsql.yaml, or 0)"

// buildFile makes a game's world aside, and puts it at path if accept has no objection. So a fault leaves every file as
// it was.
func buildFile(path string, folder gameFolder, game *loader.Game, accept func(*store.World) error) error {
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".ecsql-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	removeScratch := func() { _ = os.RemoveAll(scratch) }
	stop := interrupt.AtOnce(removeScratch, endingSignals(os.Interrupt)...)
	defer stop()
	defer removeScratch()

	bar := newProgress().await("building the world")
	game.Progress = bar.report
	built := false
	err = game.Build(scratch, func(w *store.World) error {
		bar.clear()
		built = true
		if err := accept(w); err != nil {
			return err
		}
		if err := writeWorld(path, w.Backup); err != nil {
			return err
		}
		printBuilt(path, folder, w)
		return nil
	})
	bar.clear()
	if !built {
		return folder.failure(err)
	}
	return err
}

// buildInMemory makes a game's world that has no file.
func buildInMemory(folder gameFolder, game *loader.Game, o store.Options) (*store.World, error) {
	bar := newProgress().await("building the world")
	game.Progress = bar.report
	o.Init = game.Populate
	o.Progress = bar.report
	w, err := store.Open(store.Memory, o)
	bar.clear()
	if err != nil {
		return nil, folder.failure(withoutMemory(err))
	}
	printBuilt(store.Memory, folder, w)
	return w, nil
}

func printBuilt(path string, folder gameFolder, w *store.World) {
	fmt.Fprintf(os.Stderr, "built %s from %s: %s\n", path, folder.dir, census(w))
}

// writeWorld calls one of a world's Backup methods, with a progress bar if that takes long.
func writeWorld(path string, backup func(path string) error) error {
	defer newProgress().await("writing " + path).clear()
	return backup(path)
}
