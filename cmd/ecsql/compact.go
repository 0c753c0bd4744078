package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/store"
)

func compactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compact FILE",
		Short: "Regroup a world's entities by their components",
		Long: `Compact puts the entities that have the same components next to each other, which makes
joins faster and rare components smaller in memory. It is one ordinary commit that changes
no handle, no value and so no digest. Loops and SQL then meet the entities in another order.`,
		Example:           "  ecsql compact world.db",
		Args:              arguments("FILE"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			w, err := openWorld(args[0], store.Options{})
			if err != nil {
				return err
			}
			bar := newProgress().await("compacting " + args[0])
			err = w.Compact()
			contents := census(w)
			err = errors.Join(err, w.Close())
			bar.clear()
			if err == nil {
				fmt.Fprintf(os.Stderr, "compacted %s: %s\n", args[0], contents)
			}
			return err
		},
	}
}
