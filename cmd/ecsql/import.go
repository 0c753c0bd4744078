package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

func importCommand() *cobra.Command {
	var (
		options           loader.ImportOptions
		restore, renumber bool
	)
	cmd := &cobra.Command{
		Use:   "import FILE PATH...",
		Short: "Add objects from text files to a world",
		Long: `Import adds the objects of .gameobjects files, and of folders of them, to a world: all or none.

Objects keep the handles that they state. One that is alive is refused, and so is one below the world's
next handle, unless --restore says that its entity is coming back. With --renumber, each object gets a
new handle, and the old and the new are printed, one pair to a line. Refs that lead out of an
export are then refused, unless --same-world says that their handles mean the same here.`,
		Example: "  ecsql import world.db parked/cave --restore\n  ecsql import world.db camp.gameobjects --renumber",
		Args:    arguments("FILE", "PATH..."),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case restore && renumber:
				return usagef("give --restore or --renumber, not both")
			case options.SameWorld && !renumber:
				return usagef("--same-world needs --renumber")
			case slices.Contains(args, ""):
				return usagef("a PATH is empty")
			case restore:
				options.Numbering = loader.Restore
			case renumber:
				options.Numbering = loader.Renumber
			}
			for _, path := range args[1:] {
				options.Paths = append(options.Paths, filepath.ToSlash(path))
			}
			return importInto(args[0], options)
		},
	}
	cmd.Flags().BoolVar(&restore, "restore", false, "accept handles that the world has used before")
	cmd.Flags().BoolVar(&renumber, "renumber", false, "give new handles, and rewrite the refs among the objects")
	cmd.Flags().BoolVar(&options.ApplyOnDelete, "apply-on-delete", false, "accept refs to despawned entities, and give them their on_delete")
	cmd.Flags().BoolVar(&options.SameWorld, "same-world", false, "with --renumber, trust an export's refs to entities that it does not hold")
	return cmd
}

// typedPaths opens files as the command line names them, so that faults name them the same way.
type typedPaths struct{}

func (typedPaths) Open(name string) (fs.File, error)     { return os.Open(name) }
func (typedPaths) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

func importInto(path string, options loader.ImportOptions) error {
	w, err := openWorld(path, store.Options{})
	if err != nil {
		return err
	}
	bar := newProgress().await("importing into " + path)
	defer bar.clear()
	options.Progress = bar.report
	var done loader.Imported
	err = w.Update(func(tx *store.Tx) (err error) {
		done, err = loader.Import(tx, typedPaths{}, options)
		return err
	})
	closing := w.Close()
	bar.clear()
	if faults, ok := errors.AsType[loader.Faults](err); ok {
		gameFolder{}.printFaults(faults)
		err = errors.New("nothing was imported")
	}
	if err != nil {
		return errors.Join(err, closing)
	}
	gameFolder{}.printFaults(done.Warnings)
	fmt.Fprintf(os.Stderr, "imported %s into %s\n", output.Count(len(done.Entities), "entity", "entities"), path)
	out := bufio.NewWriter(os.Stdout)
	if options.Numbering == loader.Renumber {
		for _, old := range slices.Sorted(maps.Keys(done.Handles)) {
			fmt.Fprintln(out, old, done.Handles[old])
		}
	}
	return errors.Join(out.Flush(), closing)
}
