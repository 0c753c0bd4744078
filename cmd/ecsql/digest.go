package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/store"
)

func digestCommand() *cobra.Command {
	options := store.Options{ReadOnly: true}
	cmd := &cobra.Command{
		Use:   "digest FILE",
		Short: "Print a world's tick and a hash of its contents",
		Long: `Digest prints the newest saved tick, a space, and a hash of the entities, their
template names and their saved components. It is safe beside a running game.`,
		Example:           "  ecsql digest world.db",
		Args:              arguments("FILE"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			return withWorld(args[0], options, func(w *store.World) error {
				return w.View(func(tx *store.Tx) error {
					digest := tx.Digest()
					if err := tx.Err(); err != nil { // It reads the unloaded entities from the file.
						return err
					}
					_, err := fmt.Println(tx.Counters().Tick, digest)
					return err
				})
			})
		},
	}
	addAtFlag(cmd, &options.At)
	return cmd
}
