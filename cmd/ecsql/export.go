package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

func exportCommand() *cobra.Command {
	var dir string
	options := store.Options{ReadOnly: true}
	cmd := &cobra.Command{
		Use:   "export FILE -o DIR",
		Short: "Write a world as text files",
		Long: `Export writes a folder that build turns back into the same world. The same world gives the same bytes.
It replaces an earlier export in DIR and touches no other file. It is safe while the game runs.`,
		Example: "  ecsql export world.db -o snapshot",
		Args:    arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dir == "" {
				return usagef("-o DIR is missing")
			}
			return withWorld(args[0], options, func(w *store.World) error { return export(cmd.Context(), w, dir) })
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the folder `DIR` to write to")
	addAtFlag(cmd, &options.At)
	return cmd
}

func export(ctx context.Context, w *store.World, dir string) error {
	ctx, stop := untilTerminated(ctx, os.Interrupt) // so that the export removes what it has written so far
	defer stop()
	bar := newProgress().await("exporting to " + dir)
	var done loader.Exported
	err := w.ViewContext(ctx, func(tx *store.Tx) (err error) {
		done, err = loader.Export(tx, dir, loader.ExportOptions{Progress: bar.report})
		return err
	})
	bar.clear()
	if err != nil {
		return err
	}
	gameFolder{dir: dir}.printFaults(done.Warnings)
	fmt.Fprintf(os.Stderr, "exported %s to %d files in %s\n", output.Count(done.Entities, "entity", "entities"), done.Files, dir)
	return nil
}
