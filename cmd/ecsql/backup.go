package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/store"
)

func backupCommand() *cobra.Command {
	var force, withoutHistory bool
	options := store.Options{ReadOnly: true}
	cmd := &cobra.Command{
		Use:   "backup FILE DEST",
		Short: "Copy a world, even while its game runs",
		Long: `Backup writes the newest saved tick of FILE to DEST, as one file whose tables are exact.
DEST appears whole or not at all. If it is a folder, the copy goes into it.`,
		Example: `  ecsql backup world.db monday.db
  ecsql backup monday.db world.db --force    # restore
  ecsql backup world.db before.db --at "10m ago" --without-history`,
		Args:              arguments("FILE", "DEST"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			source, dest := args[0], args[1]
			if info, err := os.Stat(dest); err == nil && info.IsDir() {
				dest = filepath.Join(dest, filepath.Base(source))
			}
			if dest == store.Memory {
				return usagef("DEST must be a file")
			}
			if sameFile(source, dest) {
				return fmt.Errorf("%s and %s are the same file", source, dest)
			}
			if err := checkDestination(dest, force); err != nil {
				return err
			}
			return withWorld(source, options, func(w *store.World) error {
				write := w.Backup
				if withoutHistory {
					write = w.BackupWithoutHistory
				}
				if err := writeWorld(dest, write); err != nil {
					return err
				}
				fmt.Fprintf(os.Stderr, "copied %s to %s: %s\n", source, dest, census(w))
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the world at DEST")
	cmd.Flags().BoolVar(&withoutHistory, "without-history", false, "leave the history out of the copy")
	addAtFlag(cmd, &options.At)
	return cmd
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
