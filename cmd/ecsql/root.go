package main

import "github.com/spf13/cobra"

func rootCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ecsql FILE [SQL]",
		Short: "An entity component system whose world is a SQLite file",
		Args:  arguments("FILE", "[SQL]"),
	}
}
