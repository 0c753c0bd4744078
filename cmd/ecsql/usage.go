package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/internal/suggest"
)

// errReported makes the command exit with 1 and say no more, after it has printed its faults itself.
var errReported = errors.New("already reported")

// A usageError is a wrong call, as opposed to bad input: the command exits with 2.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// arguments checks a command's arguments against their names: "DIR" is needed, "[SQL]" is optional, and "PATH..." is
// one or more.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, name := range names {
			switch {
			case strings.HasPrefix(name, "["):
			case i >= len(args):
				return usagef("%s is missing", strings.TrimSuffix(name, "..."))
			case args[i] == "":
				return usagef("%s is empty", strings.TrimSuffix(name, "..."))
			case strings.HasSuffix(name, "..."):
				return nil
			}
		}
		if len(args) > len(names) {
			return usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// watchStart sets started when the work of any command begins: what cobra refuses before that is a wrong call. So is
// calling a command that only holds others.
func watchStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if cmd.HasSubCommands() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, needSubcommand
	}
	for _, sub := range cmd.Commands() {
		watchStart(sub, started)
	}
}

func needSubcommand(cmd *cobra.Command, args []string) error {
	names := subcommandNames(cmd)
	if len(args) == 0 {
		return usagef("%s needs one of: %s", cmd.Name(), strings.Join(names, ", "))
	}
	return usagef("%s has no subcommand %q%s", cmd.Name(), args[0], suggest.Hint(args[0], names))
}

func subcommandNames(cmd *cobra.Command) []string {
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return names
}
