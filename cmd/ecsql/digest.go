package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/store"
)

func digestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "digest FILE",
		Short: "Print a world's tick and a hash of its contents",
		Long: `Digest prints the newest saved tick, a space, and a hash of the entities, their
template names and their saved components. It is safe beside a running game.`,
		Example:           "  ecsql digest world.db",
		Args:              arguments("FILE"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			return withWorld(args[0], store.Options{ReadOnly: true}, func(w *store.World) error {
				return w.View(func(tx *store.Tx) error {
					_, err := fmt.Println(tx.Counters().Tick, tx.Digest())
					return err
				})
			})
		},
	}
}
