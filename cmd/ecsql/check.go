package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

func checkCommand() *cobra.Command {
	var (
		folder          gameFolder
		strict, explain bool
	)
	cmd := &cobra.Command{
		Use:   "check DIR|FILE",
		Short: "List every fault of a game's folder or a world's file",
		Long: `For a game's folder, check reads every file, replays the migrations, prepares the SQL and builds the
world in memory. It lists each fault as path:line:column: message.

For a world's file, it checks SQLite's integrity, the hot journal and every rule. It changes nothing.`,
		Example: "  ecsql check mygame --strict\n  ecsql check mygame --explain\n  ecsql check world.db",
		Args:    arguments("DIR|FILE"),
		RunE: func(_ *cobra.Command, args []string) error {
			info, err := os.Stat(args[0])
			switch {
			case err != nil:
				return fmt.Errorf("cannot check %s: %w", args[0], errors.Unwrap(err))
			case info.IsDir():
				folder.dir = args[0]
				return checkGame(folder, strict, explain)
			case slices.Contains([]string{".components", ".template", ".gameobjects", ".sql", ".csv", ".tsv"}, strings.ToLower(filepath.Ext(args[0]))):
				return fmt.Errorf("%s cannot be checked alone; give the game's folder", args[0])
			case len(folder.mods) > 0 || folder.save != "" || explain:
				return usagef("--mod, --db and --explain are for a game's folder, and %s is a file", args[0])
			}
			return checkWorld(args[0])
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&explain, "explain", false, "list the statements of subsystems that are not compiled, and why")
	folder.addModFlag(cmd)
	folder.addSaveFlag(cmd)
	return cmd
}

func checkGame(folder gameFolder, strict, explain bool) error {
	options, err := folder.loadOptions()
	if err != nil {
		return err
	}
	bar := newProgress().await("checking " + folder.dir)
	trial := &trialLoop{folder: folder}
	checking := loader.CheckOptions{Progress: bar.report, Loop: trial.add}
	door.Open(&checking).LoadAs(options)
	faults, err := loader.Check(os.DirFS(folder.dir), checking)
	bar.clear()
	if err != nil {
		return folder.failure(err)
	}
	folder.printFaults(faults)
	if explain {
		if err := trial.explain(os.Stdout); err != nil {
			return err
		}
	}
	warnings := 0
	for _, fault := range faults {
		if fault.Warning && !strict {
			warnings++
		}
	}
	return verdict(folder.dir, len(faults)-warnings, warnings)
}

func checkWorld(path string) error {
	bar := newProgress().await("checking " + path)
	faults := store.Check(path)
	bar.clear()
	for _, fault := range faults {
		fmt.Fprintln(os.Stderr, fault)
	}
	return verdict(path, len(faults), 0)
}

func verdict(path string, faults, warnings int) error {
	summary := "no faults"
	if faults > 0 {
		summary = output.Count(faults, "fault", "faults")
	}
	if warnings > 0 {
		summary += ", " + output.Count(warnings, "warning", "warnings")
	}
	fmt.Fprintf(os.Stderr, "%s has %s\n", path, summary)
	if faults > 0 {
		return errReported
	}
	return nil
}
