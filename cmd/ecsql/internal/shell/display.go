package shell

import (
	"io"
	"strings"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/console"
)

// A display prints what one step gives, in the format that was set when the step was typed.
type display struct {
	shell  *Shell
	step   console.Step
	format output.Format
	result *output.Result // nil unless rows have started and not ended
	rows   int64

	rehearsal bool // the step is undone, and is run again on the world as it is by COMMIT
}

func (s *Shell) display(step console.Step) *display {
	return &display{shell: s, step: step, format: s.Printer.Format}
}

func (d *display) Start(columns []string) error {
	printer := d.shell.Printer
	printer.Format = d.format
	d.result = printer.Start(columns...)
	d.shell.Printer.Continues = true
	return nil
}

func (d *display) Row(values []any) error {
	d.rows++
	return d.result.Row(values...)
}

// Done ends a step that succeeded.
func (d *display) Done(outcome console.Outcome) error {
	switch {
	case d.result != nil:
		return d.endRows()
	case outcome.Text != "":
		return printText(d.shell.Printer.Out, outcome.Text)
	case outcome.Spawned != 0 && d.rehearsal:
		d.shell.chat("(would spawn entity %d; the game may give that handle out before COMMIT, so refer to it as last_insert_rowid())", outcome.Spawned)
	case outcome.Spawned != 0:
		d.shell.chat("(spawned entity %d)", outcome.Spawned)
	case outcome.Restored != 0:
		d.shell.chat("(restored entity %d as it was at tick %d)", outcome.Restored, outcome.Tick)
	case d.step.Writes():
		d.shell.chat("(%s changed)", output.Count(outcome.Changed, "row", "rows"))
	}
	return nil
}

func (d *display) endRows() error {
	result := d.result
	d.result = nil
	if err := result.Close(); err != nil {
		return err
	}
	if d.step.Action == console.SQL {
		d.shell.chat("(%s)", output.Count(d.rows, "row", "rows"))
	}
	return nil
}

// abandon ends the rows of a step that failed. After Done it does nothing.
func (d *display) abandon() {
	if d.result != nil {
		d.result.Abandon()
		d.result = nil
	}
}

// printText prints lines that may hold what would steer a terminal.
func printText(out io.Writer, lines string) error {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		text.WriteString(output.Escape(line) + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}
