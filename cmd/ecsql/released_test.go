package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ecsql/ecsql/internal/record"
)

func TestReleasedCommand(t *testing.T) {
	root := rootCommand()
	root.AddCommand(subcommands()...)
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	record.Check(t, "../../tests/promises/testdata/command.txt", commandFacts(root))
}

// commandFacts lists what a script can depend on in calling a command or its subcommands.
func commandFacts(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	facts := []string{path}
	for _, alias := range cmd.Aliases {
		facts = append(facts, path+": is also called "+alias)
	}
	for n := range 4 {
		if cmd.Runnable() && cmd.ValidateArgs(slices.Repeat([]string{"a.db"}, n)) == nil {
			facts = append(facts, fmt.Sprintf("%s: takes arguments: %d", path, n))
		}
	}
	var required []string
	describe := func(f *pflag.Flag) {
		facts = append(facts, fmt.Sprintf("%s: --%s defaults to %q", path, f.Name, f.DefValue))
		for choice := range strings.SplitSeq(f.Value.Type(), "|") {
			facts = append(facts, fmt.Sprintf("%s: --%s takes %s", path, f.Name, choice))
		}
		if f.Shorthand != "" {
			facts = append(facts, fmt.Sprintf("%s: -%s is --%s", path, f.Shorthand, f.Name))
		}
		if f.NoOptDefVal != "" {
			facts = append(facts, fmt.Sprintf("%s: --%s alone means %q", path, f.Name, f.NoOptDefVal))
		}
		// A flag that the usage line has outside brackets is one that the subcommand asks for itself.
		inUsage := slices.ContainsFunc(strings.Fields(cmd.Use), func(word string) bool { return word == "--"+f.Name || word == "-"+f.Shorthand })
		if inUsage || f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			required = append(required, "--"+f.Name)
		}
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	facts = append(facts, fmt.Sprintf("%s: requires only %v", path, required))
	for _, sub := range cmd.Commands() {
		facts = append(facts, commandFacts(sub)...)
	}
	return facts
}

func TestBreaksOfTheCommandAreCaught(t *testing.T) {
	facts := func(change func(run *cobra.Command)) []string {
		root, run := rootCommand(), runCommand()
		root.AddCommand(run)
		change(run)
		return commandFacts(root)
	}
	released := facts(func(*cobra.Command) {})
	for name, change := range map[string]func(*cobra.Command){
		"a subcommand renamed": func(run *cobra.Command) { run.Use = "play DIR" },
		"an argument more":     func(run *cobra.Command) { run.Args = arguments("DIR", "FILE") },
		"flags removed":        func(run *cobra.Command) { run.ResetFlags() },
		"a new default":        func(run *cobra.Command) { run.Flag("rate").DefValue = "30" },
		"a value needed":       func(run *cobra.Command) { run.Flag("fresh").NoOptDefVal = "" },
		"a flag now asked for": func(run *cobra.Command) { run.Use = "run DIR --db FILE" },
		"a new required flag": func(run *cobra.Command) {
			run.Flags().String("realm", "", "")
			cobra.CheckErr(run.MarkFlagRequired("realm"))
		},
	} {
		if len(record.Missing(released, facts(change))) == 0 {
			t.Errorf("%s is not caught", name)
		}
	}
	harmless := func(run *cobra.Command) {
		run.Flags().String("realm", "", "")
		run.Args, run.Short = arguments("DIR", "[FILE]"), "Other words"
	}
	if broken := record.Missing(released, facts(harmless)); len(broken) > 0 {
		t.Errorf("additions break %q", broken)
	}
}
