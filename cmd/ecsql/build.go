package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func buildCommand() *cobra.Command {
	var (
		path  string
		force bool
		seed  int64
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
			game, err := loadGame(args[0], newProgress())
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("seed") {
				game.Seed = &seed
			}
			w, err := buildWorld(args[0], game)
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
	return cmd
}

const seedUsage = "the `N` that fixes a new world's random numbers (default: that of ecsql.yaml, or 0)"

// buildWorld makes a game's world in memory, so that a fault leaves every file as it was.
func buildWorld(dir string, game *loader.Game) (*store.World, error) {
	bar := newProgress().await("building the world")
	defer bar.clear()
	game.Progress = bar.report
	w, err := store.Open(store.Memory, store.Options{
		Schema: game.Schema, Migrations: game.Migrations, Init: game.Populate, Progress: bar.report,
	})
	if err != nil {
		bar.clear()
		return nil, gameError(dir, cmp.Or(errors.Unwrap(err), err)) // without ":memory:", which the user never named
	}
	return w, nil
}

// writeWorld writes a copy of w to path.
func writeWorld(w *store.World, path string) error {
	defer newProgress().await("writing " + path).clear()
	return w.Backup(path)
}

func newLoop(w *store.World, dir string, game *loader.Game, rate float64) (*subsystems.Loop, error) {
	var all []subsystems.Subsystem
	for _, script := range game.Subsystems {
		all = append(all, subsystems.SQLFile(script.Name, filepath.Join(dir, filepath.FromSlash(script.Path)), script.Text))
	}
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: rate})
	return loop, loop.Add(all...)
}
