package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/store"
)

func restoreCommand() *cobra.Command {
	var (
		zone  zoneFlags
		path  string
		force bool
	)
	cmd := &cobra.Command{
		Use:   "restore --nats URL --zone NAME -o FILE",
		Short: "Write a zone's newest state, from NATS alone",
		Long: `Restore fetches a zone's newest backup, applies the patches that followed it, and
writes the result to FILE, whole or not at all. The zone may be running.`,
		Example: `  ecsql restore --nats nats://127.0.0.1:4222 --zone north -o north.db`,
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := zone.check(); err != nil {
				return err
			}
			if path == "" || path == store.Memory {
				return usagef("-o FILE must say where to write the world")
			}
			if err := checkDestination(path, force); err != nil {
				return err
			}
			conn, err := zone.connect()
			if err != nil {
				return err
			}
			defer conn.Close()
			ctx, stop := untilTerminated(cmd.Context(), os.Interrupt)
			defer stop()
			if err := writeWorld(path, func(path string) error { return cluster.Restore(ctx, conn, zone.name, path) }); err != nil {
				return err
			}
			return withWorld(path, store.Options{ReadOnly: true}, func(w *store.World) error {
				fmt.Fprintf(os.Stderr, "restored the zone %s to %s: %s\n", zone.name, path, census(w))
				return nil
			})
		},
	}
	zone.addTo(cmd)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVar(&force, "force", false, "replace the world that is there")
	return cmd
}
