// Ecsql runs a game from its text files, and queries, edits, checks and copies worlds.
//
// docs/command.md is the reference, and ecsql --help lists the subcommands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
)

func subcommands() []*cobra.Command {
	return []*cobra.Command{
		backupCommand(),
		buildCommand(),
		checkCommand(),
		compactCommand(),
		digestCommand(),
		exportCommand(),
		genCommand(),
		importCommand(),
		initCommand(),
		migrateCommand(),
		replayCommand(),
		restoreCommand(),
		runCommand(),
		serveCommand(),
	}
}

func main() {
	root := rootCommand()
	root.AddCommand(subcommands()...)
	signal.Ignore(syscall.SIGPIPE) // The write fails instead, and so the world is still closed.
	os.Exit(execute(root))
}

// execute runs the command line, prints its error, and returns the exit code.
func execute(root *cobra.Command) int {
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = knownTopic
	}
	started := false
	watchStart(root, &started)

	cmd, err := root.ExecuteContextC(context.Background())
	var usage usageError
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported) || output.Broken(err):
		return 1
	case !started || errors.As(err, &usage):
		fmt.Fprintf(os.Stderr, "ecsql: %v\nusage: %s\nSee '%s --help'.\n", err, cmd.UseLine(), cmd.CommandPath())
		return 2
	}
	fmt.Fprintf(os.Stderr, "ecsql: %v\n", err)
	return 1
}
