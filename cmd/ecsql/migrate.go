package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Write a game's migrations, and upgrade its saves",
		Long: `A game without migrations gets only the changes that cannot lose data. To rename, retype
or drop something, write a baseline before the change and one more migration after it.`,
		Example: `  ecsql migrate new pond baseline
  ecsql migrate new pond rename_hp --rename health.hp=current
  ecsql migrate up pond --db world.db`,
	}
	cmd.AddCommand(migrateNewCommand(), migrateUpCommand(), migrateStatusCommand())
	return cmd
}

func migrateNewCommand() *cobra.Command {
	var (
		o      migrations.Options
		folder gameFolder
	)
	cmd := &cobra.Command{
		Use:   "new DIR NAME",
		Short: "Write the migration that leads to the game's declarations",
		Long: `New compares the declarations in DIR with what DIR/migrations leads to, writes the next
migration there, and prints its path. The first is the baseline. It never guesses a
rename, and drops data only with --allow-drop.`,
		Example: `  ecsql migrate new pond baseline
  ecsql migrate new pond rename_hp --rename hp=health --rename health.value=current
  ecsql migrate new pond sprats --rename-template minnow=sprat
  ecsql migrate new pond no_more_mana --allow-drop
  ecsql migrate new pond prices --empty`,
		Args:              arguments("DIR", "NAME"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			folder.dir = args[0]
			game, err := folder.load()
			if err != nil {
				return err
			}
			o.Schema = game.Schema
			file, err := migrations.New(migrationsFolder(args[0]), args[1], o)
			if errors.Is(err, migrations.ErrNoChange) {
				return fmt.Errorf("%w, so nothing was written; --empty starts a migration to write by hand", err)
			}
			if err != nil {
				return err
			}
			for _, change := range file.Changes {
				fmt.Fprintln(os.Stderr, change)
			}
			_, err = fmt.Println(file.Path)
			return err
		},
	}
	cmd.Flags().StringArrayVar(&o.Renames, "rename", nil, "`OLD=NEW` for a component, COMPONENT.OLD=NEW for a field, COMPONENT.FIELD.OLD=NEW for an enum's value")
	cmd.Flags().StringArrayVar(&o.RenameTemplates, "rename-template", nil, "`OLD=NEW` for a template, in entities and in the fields that name it")
	cmd.Flags().BoolVar(&o.AllowDrop, "allow-drop", false, "let the migration lose data")
	cmd.Flags().BoolVar(&o.Empty, "empty", false, "write a migration with no statements, to fill in by hand")
	folder.addSaveFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("empty", "rename")
	cmd.MarkFlagsMutuallyExclusive("empty", "rename-template")
	cmd.MarkFlagsMutuallyExclusive("empty", "allow-drop")
	return cmd
}

// migrationsFolder finds the folder as package loader does, in whatever case it is spelled.
func migrationsFolder(dir string) string {
	const name = "migrations"
	entries, _ := os.ReadDir(dir) // The game was just read from it.
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return filepath.Join(dir, entry.Name())
		}
	}
	return filepath.Join(dir, name)
}

func migrateUpCommand() *cobra.Command {
	return onSave(&cobra.Command{
		Use:   "up DIR",
		Short: "Upgrade a save to the game's declarations",
		Long: `Up applies the migrations that the save has not had, as ecsql run would. It works on a
copy, checks that against every rule, and puts it in the save's place in one step. The
old file is kept beside it. If anything fails, the save is as it was.`,
		Example: "  ecsql migrate up pond --db world.db",
	}, func(path string, o store.Options) error {
		return withWorld(path, o, func(w *store.World) error {
			if u := w.Upgrade(); u.Needed() {
				printUpgrade(path, u)
			} else {
				fmt.Fprintf(os.Stderr, "%s is up to date\n", path)
			}
			return nil
		})
	})
}

func migrateStatusCommand() *cobra.Command {
	return onSave(&cobra.Command{
		Use:   "status DIR",
		Short: "List the migrations that a save has had, and those that it needs",
		Long: `Status prints a line for each migration, applied or pending, and for each change that
needs none. It fails if the game would refuse the save. It changes nothing, and works
beside a running game.`,
		Example: "  ecsql migrate status pond --db world.db",
	}, printStatus)
}

// onSave completes a command that takes a game's folder and one of its saves.
func onSave(cmd *cobra.Command, run func(path string, o store.Options) error) *cobra.Command {
	path := cmd.Flags().String("db", "world.db", "the world's `FILE`")
	var folder gameFolder
	folder.addModFlag(cmd)
	cmd.Args = arguments("DIR")
	cmd.ValidArgsFunction = completeArguments(cobra.ShellCompDirectiveFilterDirs)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *path == "" || *path == store.Memory {
			return usagef("--db must name a world's file")
		}
		folder.dir = args[0]
		game, err := folder.withSave(*path).load()
		if err != nil {
			return err
		}
		return run(*path, store.Options{Schema: game.Schema, Migrations: game.Migrations})
	}
	return cmd
}

func printStatus(path string, o store.Options) error {
	u, refusal := store.PlanUpgrade(path, o)
	_, err := fmt.Print(listed("applied  ", u.Had), listed("pending  ", u.Pending), listed("change   ", u.Changes))
	if err != nil || refusal != nil {
		return errors.Join(refusal, err)
	}
	if u.Needed() {
		fmt.Fprintf(os.Stderr, "%s needs an upgrade, which ecsql migrate up or ecsql run will make\n", path)
	} else {
		fmt.Fprintf(os.Stderr, "%s is up to date\n", path)
	}
	return nil
}

// printUpgrade says what opening a save did to it.
func printUpgrade(path string, u store.Upgrade) {
	fmt.Fprintf(os.Stderr, "upgraded %s:\n%s%sthe old file is kept as %s\n", path, listed("  ", u.Changes), listed("  applied ", u.Pending), u.OldFile)
}

func listed(prefix string, lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(prefix + line + "\n")
	}
	return b.String()
}
