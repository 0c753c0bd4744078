package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small game to start from",
		Long:    "Init writes a pond of fish into DIR: components, templates, objects and SQL. It replaces no file.",
		Example: "  ecsql init mygame\n  ecsql run mygame --ticks 600",
		Args:    arguments("DIR"),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			if err := starter.Write(dir); err != nil {
				return err
			}
			if strings.ContainsAny(dir, " '&;()") {
				dir = `"` + dir + `"`
			}
			fmt.Fprintf(os.Stderr, "wrote a small game; play ten seconds of it with:\n  ecsql run %s --ticks 600\n", dir)
			return nil
		},
	}
}
