package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/suggest"
)

type dotCommand struct {
	name     string
	argument string // in brackets if it is optional
	help     string
	run      func(s *Shell, ctx context.Context, e entry, argument string) error
}

func dotCommands() []dotCommand {
	quit := func(*Shell, context.Context, entry, string) error { return errQuit }
	step := func(action console.Action) func(*Shell, context.Context, entry, string) error {
		return func(s *Shell, ctx context.Context, e entry, argument string) error {
			return s.target.do(ctx, e, console.Step{Action: action, Text: argument})
		}
	}
	return []dotCommand{
		{".tables", "", "list the tables, with their storage and rows", step(console.Tables)},
		{".schema", "[TABLE]", "show how the tables are defined", step(console.Schema)},
		{".templates", "[NAME]", "list the templates, or show what one gives an entity", step(console.Templates)},
		{".entity", "HANDLE", "show its components, changes and referrers", step(console.Entity)},
		{".restore", "HANDLE TICK|TIME", "put an entity back as it was, from the history", step(console.Restore)},
		{".call", callArguments, "run a named command of a running game", (*Shell).call},
		{".mode", "[FORMAT]", "print results as table, line, csv, sheet or json", (*Shell).mode},
		{".timer", "on|off", "show how long each statement takes", (*Shell).setTimer},
		{".read", "FILE", "run a script, up to its first error", (*Shell).readFile},
		{".unlock", "", "give up the write lock, so that a game can start", (*Shell).unlock},
		{".help", "", "show this", (*Shell).help},
		{".quit", "", "leave; so does Ctrl-D", quit},
		{".exit", "", "the same as .quit", quit},
	}
}

func dotCommandNames() []string {
	var names []string
	for _, c := range dotCommands() {
		names = append(names, c.name)
	}
	return names
}

// findCommand takes a name or, as sqlite3 does, the start of only one.
func findCommand(name string) (dotCommand, error) {
	if strings.EqualFold(name, ".r") || strings.EqualFold(name, ".re") { // Released scripts may have these.
		name = ".read"
	}
	found := complete.Words(name, dotCommandNames())
	if len(found) > 1 {
		return dotCommand{}, fmt.Errorf("%s could be any of %s", name, strings.Join(found, ", "))
	}
	if len(found) == 1 {
		return dotCommands()[slices.Index(dotCommandNames(), found[0])], nil
	}
	hint := suggest.Hint(name, dotCommandNames())
	if hint == "" {
		hint = "; .help lists them"
	}
	return dotCommand{}, fmt.Errorf("there is no command %s%s", name, hint)
}

func (s *Shell) command(ctx context.Context, e entry) error {
	name, argument := cutWord(strings.TrimRight(e.text, "; \t"))
	name, argument = s.fromPsql(name, unquote(argument))
	c, err := findCommand(name)
	if err != nil {
		return err
	}
	optional := strings.HasPrefix(c.argument, "[")
	if !optional && (argument == "") != (c.argument == "") {
		return fmt.Errorf("usage: %s", strings.TrimSpace(c.name+" "+c.argument))
	}
	return c.run(s, ctx, e, argument)
}

// cutWord returns the first word of text and what follows it, without the space around them.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func unquote(argument string) string {
	if last := len(argument) - 1; last > 0 && strings.Contains(`"'`, argument[:1]) && argument[last] == argument[0] {
		return argument[1:last]
	}
	return argument
}

func (s *Shell) help(context.Context, entry, string) error {
	out := tabwriter.NewWriter(s.Printer.Out, 0, 0, 2, ' ', 0)
	for _, c := range dotCommands() {
		fmt.Fprintf(out, "%s %s\t%s\n", c.name, c.argument, c.help)
	}
	fmt.Fprint(out, `
Anything else is SQL, and ends with a semicolon. Each statement is a transaction,
unless it stands between BEGIN and COMMIT. Tab completes, and Ctrl-C cancels.
Of psql's commands, \d, \x, \timing, \i and \q work too.

  SELECT template, count(*) FROM entity GROUP BY template;
  SELECT * FROM near(0, 0, 10) JOIN entity USING (handle);
  INSERT INTO entity(x, y) VALUES (3, 4);
  DELETE FROM entity WHERE handle = 7;
`)
	return out.Flush()
}

func (s *Shell) mode(_ context.Context, _ entry, format string) error {
	if format != "" {
		return s.Printer.Format.Set(format)
	}
	_, err := fmt.Fprintln(s.Printer.Out, s.Printer.Format)
	return err
}

func (s *Shell) setTimer(_ context.Context, _ entry, state string) error {
	state = strings.ToLower(state)
	if state != "on" && state != "off" {
		return errors.New("usage: .timer on|off")
	}
	s.timer = state == "on"
	return nil
}

func (s *Shell) unlock(context.Context, entry, string) error {
	if f, ok := s.target.(*file); ok {
		return f.unlock()
	}
	return nil // A shell on a game holds no lock.
}

func (s *Shell) readFile(ctx context.Context, _ entry, path string) error {
	const deepest = 25
	if s.depth == deepest {
		return fmt.Errorf(".read is nested %d deep; does %s read itself?", deepest, path)
	}
	script, err := os.Open(path)
	if err != nil {
		return err
	}
	defer script.Close()
	s.depth++
	defer func() { s.depth-- }()
	return s.runScript(ctx, path, script)
}
