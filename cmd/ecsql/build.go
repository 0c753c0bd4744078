package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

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
			w, err := buildWorld(folder, game, store.Options{})
			if err != nil {
				return err
			}
			err = writeWorld(w, path)
			if err == nil {
				fmt.Fprintf(os.Stderr, "built %s from %s: %s\n", path, args[0], census(w))
			}
			return errors.Join(err, w.Close())
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVar(&force, "force", false, "replace the world that is there")
	cmd.Flags().Int64Var(&seed, "seed", 0, seedUsage)
	folder.addModFlag(cmd)
	return cmd
}

const seedUsage = "the `N` that fixes a new world's random numbers (default: that of ecsql.yaml, or 0)"

// buildWorld makes a game's world in memory, so that a fault leaves every file as it was.
func buildWorld(folder gameFolder, game *loader.Game, o store.Options) (*store.World, error) {
	bar := newProgress().await("building the world")
	defer bar.clear()
	game.Progress = bar.report
	o.Schema = game.Schema
	o.Migrations = game.Migrations
	o.Init = game.Populate
	o.Progress = bar.report
	w, err := store.Open(store.Memory, o)
	if err != nil {
		bar.clear()
		return nil, folder.failure(cmp.Or(errors.Unwrap(err), err)) // without ":memory:", which the user never named
	}
	return w, nil
}

// writeWorld writes a copy of w to path.
func writeWorld(w *store.World, path string) error {
	defer newProgress().await("writing " + path).clear()
	return w.Backup(path)
}
