package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A trialLoop takes the subsystems of a game that is being checked, and never runs.
type trialLoop struct {
	folder      gameFolder
	loop        *subsystems.Loop
	statements  int // of the subsystems that it took
	interpreted []store.Interpreted
}

// add fits [loader.CheckOptions.Loop], which brings one more script each time.
func (t *trialLoop) add(w *store.World, scripts []loader.Script) error {
	if t.loop == nil {
		t.loop = subsystems.NewLoop(w, subsystems.Options{})
	}
	newest := scripts[len(scripts)-1]
	if err := door.Open(t.loop).ReplaceGroup(nil, t.folder.folders().Subsystem(newest)); err != nil { // The error of an Add would stick.
		return err
	}
	t.statements += len(sqltext.Split(newest.Text))
	t.interpreted = t.loop.Stats().Interpreted
	return nil
}

// explain prints each statement that is not compiled, and a count.
func (t *trialLoop) explain(out io.Writer) error {
	var text strings.Builder
	for _, statement := range t.interpreted {
		fmt.Fprintln(&text, output.Escape(statement.String()))
	}
	checked := output.Count(t.statements, "statement", "statements")
	fmt.Fprintf(&text, "%s of subsystems checked, %d not compiled\n", checked, len(t.interpreted))
	_, err := io.WriteString(out, text.String())
	return err
}
