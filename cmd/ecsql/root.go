package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/cmd/ecsql/internal/shell"
	"github.com/ecsql/ecsql/internal/remote"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/store"
)

func rootCommand() *cobra.Command {
	o := shell.Options{Messages: os.Stderr, Printer: stdoutPrinter()}
	var opening store.Options
	cmd := &cobra.Command{
		Use:   "ecsql FILE [SQL]",
		Short: "An entity component system whose world is a SQLite file",
		Long: `ecsql is an entity component system whose world is a SQLite file.

With a FILE, it runs the SQL, or else a script from stdin, or else a shell, where
.help lists the commands. Each statement is a transaction, unless it stands between
BEGIN and COMMIT, and writes go through the world's rules. Beside a running game the
world is read-only, and each statement sees the newest saved tick.

In place of FILE, the address that ecsql run --serve prints gives the same shell on
the running game itself.`,
		Example: `  ecsql init pond && ecsql run pond --ticks 600
  ecsql world.db
  ecsql world.db "SELECT template, count(*) FROM entity GROUP BY template"
  ecsql world.db --format csv "SELECT * FROM position" > positions.csv
  ecsql world.db < repairs.sql
  ecsql world.db --at "10m ago" ".entity 7"
  ecsql http://127.0.0.1:7070/TOKEN/ '.call trade {"item": 7} by 2'`,
		Version:           version(),
		Args:              cobra.MatchAll(notMistyped, arguments("FILE", "[SQL]")),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			o.Path = args[0]
			o.Past = !opening.At.IsZero()
			if remote.IsAddress(o.Path) && (opening.InterpretSQL || o.Past) {
				return usagef("--at and --interpret are for a FILE, and not for a running game's address")
			}
			o.Open = func(path string, readOnly bool) (*store.World, error) {
				opening.ReadOnly = readOnly
				return openWorld(path, opening)
			}
			s, err := shell.New(o)
			if err != nil {
				return usageError{err}
			}
			defer func() { err = errors.Join(err, s.Close()) }()
			return runShell(cmd.Context(), s, args[1:])
		},
	}
	cmd.Flags().Var(&o.Printer.Format, "format", "how results are printed")
	cmd.Flags().BoolVar(&o.ReadOnly, "readonly", false, "refuse every write")
	cmd.Flags().BoolVar(&opening.InterpretSQL, "interpret", false, interpretUsage)
	addAtFlag(cmd, &opening.At)
	cmd.Flags().Bool("version", false, "print the version") // Left to cobra, it would take -v too.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(output.Formats(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.SetVersionTemplate("ecsql {{.Version}}\n")
	cmd.SetFlagErrorFunc(explainFlag)
	return cmd
}

const interpretUsage = "compile no SQL, and leave every statement to SQLite"

func runShell(ctx context.Context, s *shell.Shell, sql []string) error {
	if len(sql) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		ctx, stop := untilTerminated(ctx)
		defer stop()
		return s.Interact(ctx, historyPath())
	}
	ctx, stop := untilTerminated(ctx, os.Interrupt)
	defer stop()
	if len(sql) == 0 {
		return s.Run(ctx, "stdin", os.Stdin)
	}
	name := "SQL"
	if len(sqltext.Split(sql[0])) == 1 && !strings.Contains(sql[0], "\n") {
		name = "" // An error needs no place.
	}
	return s.Run(ctx, name, strings.NewReader(sql[0]))
}

// notMistyped refuses a FILE that does not exist and looks like a subcommand.
func notMistyped(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef("give a world's FILE, or one of: %s", strings.Join(subcommandNames(cmd), ", "))
	}
	if _, err := os.Lstat(args[0]); !errors.Is(err, fs.ErrNotExist) || strings.ContainsAny(args[0], `./\`) {
		return nil
	}
	if hint := suggest.Hint(args[0], subcommandNames(cmd)); hint != "" {
		return usagef("%q is neither a file nor a subcommand%s", args[0], hint)
	}
	if args[0] == "version" {
		return usagef(`%q is neither a file nor a subcommand; did you mean "--version"?`, args[0])
	}
	return nil
}

func stdoutPrinter() output.Printer {
	live := term.IsTerminal(int(os.Stdout.Fd()))
	// Without TERM, as in the old Windows console, escape codes may be shown as they are.
	capable := os.Getenv("TERM") != "dumb" && os.Getenv("TERM")+os.Getenv("WT_SESSION") != ""
	return output.Printer{Out: os.Stdout, Format: output.Table, Live: live, Color: live && capable && os.Getenv("NO_COLOR") == ""}
}

func historyPath() string {
	if path, set := os.LookupEnv("ECSQL_HISTORY"); set {
		return path
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".ecsql_history")
	}
	return ""
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
