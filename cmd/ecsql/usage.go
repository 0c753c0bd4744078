package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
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
		cmd.Args = cobra.ArbitraryArgs
		cmd.RunE = needSubcommand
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

// knownTopic refuses help about a subcommand that does not exist.
func knownTopic(help *cobra.Command, args []string) error {
	if cmd, rest, _ := help.Root().Find(args); len(rest) > 0 && cmd.HasSubCommands() {
		return needSubcommand(cmd, rest)
	}
	return nil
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

// explainFlag puts the error of a flag in a user's words.
func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return explainUnknownFlag(cmd, unknown)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		wanted := map[string]string{
			"int64": "a whole number", "float64": "a number", "uint16": "from 0 to 65535", "uint32": "a whole number that is not negative",
			"duration": "a time with its unit, such as 500ms or 2s", "bool": "true or false",
		}
		if flag := invalid.GetFlag(); wanted[flag.Value.Type()] != "" {
			return fmt.Errorf("--%s is %q, but must be %s", flag.Name, invalid.GetValue(), wanted[flag.Value.Type()])
		}
	}
	return err
}

// explainUnknownFlag adds a hint. The true fault may be a mistyped subcommand before the flag.
func explainUnknownFlag(cmd *cobra.Command, unknown *pflag.NotExistError) error {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		if _, statErr := os.Lstat(args[0]); statErr != nil || cmd.HasParent() {
			if hint := suggest.Hint(args[0], subcommandNames(cmd)); hint != "" {
				return usagef("%s has no subcommand %q%s", cmd.Name(), args[0], hint)
			}
		}
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	hint := suggest.Hint(unknown.GetSpecifiedName(), names)
	if shorthands := unknown.GetSpecifiedShortnames(); slices.Contains(names, shorthands) { // -ticks, as Go's own tools take it
		hint = fmt.Sprintf("; did you mean %q?", shorthands)
	} else if name := cmp.Or(shorthands, unknown.GetSpecifiedName()); slices.Contains(names, "format") && slices.Contains(output.Formats(), name) {
		hint = fmt.Sprintf("; did you mean %q?", "format "+name) // -csv, as sqlite3 takes it
	} else if strings.ContainsAny(unknown.GetSpecifiedName(), " \n") {
		hint = "; put -- before an argument that starts with a dash"
	}
	return fmt.Errorf("%w%s", unknown, strings.Replace(hint, `mean "`, `mean "--`, 1))
}

// completeArguments tells a shell what to offer for each argument, and to offer nothing after those.
func completeArguments(kinds ...cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) < len(kinds) {
			return nil, kinds[len(args)]
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}
