// Package console does what a shell asks of a world: it runs a statement, or describes the tables, the templates or an
// entity. It works in a transaction and prints nothing, so it serves a shell on a file and one on a running game alike.
package console

import (
	"fmt"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

// An Action is a kind of step.
type Action string

// The actions, each with what the text of its step is.
const (
	SQL       Action = "sql"       // one statement
	Tables    Action = "tables"    // nothing
	Schema    Action = "schema"    // a table, or nothing for all
	Templates Action = "templates" // a template, or nothing for a list
	Entity    Action = "entity"    // a handle
	Restore   Action = "restore"   // a handle, and a tick or a time
)

// A Step is one thing that a shell asks for.
type Step struct {
	Action Action
	Text   string

	restoration restoration
}

// Writes reports whether the step needs a transaction that may write. Such a step gives no rows.
func (s Step) Writes() bool {
	return s.Action == Restore || s.Action == SQL && sqltext.Writes(s.Text)
}

// Rows takes the rows of a step as they are found. A value is nil, an int64, a float64, a string or a []byte.
type Rows interface {
	Start(columns []string) error
	Row(values []any) error // keeps none of the values
}

// An Outcome is what a step gives besides rows.
type Outcome struct {
	Text    string       // an answer that is not rows
	Changed int64        // the number of rows written
	Spawned store.Handle // the entity, if the step spawned exactly one

	Restored store.Handle // the entity that was put back
	Tick     int64        // as it was at this tick
}

// Run does a step. One that writes must have been through [Step.Prepare].
func Run(tx *store.Tx, step Step, out Rows) (Outcome, error) {
	switch step.Action {
	case SQL:
		if step.Writes() {
			return exec(tx, step.Text)
		}
		return Outcome{}, query(tx, step.Text, out)
	case Tables:
		return Outcome{}, listTables(tx, out)
	case Schema:
		text, err := definitions(tx, step.Text)
		return Outcome{Text: text}, err
	case Templates:
		if step.Text == "" {
			return Outcome{}, listTemplates(tx, out)
		}
		return Outcome{}, showTemplate(tx, step.Text, out)
	case Restore:
		return step.restoration.apply(tx)
	case Entity:
		return Outcome{}, showEntity(tx, step.Text, out)
	}
	return Outcome{}, fmt.Errorf("this release of ecsql cannot do %q", step.Action)
}

func send(out Rows, columns []string, rows [][]any) error {
	if err := out.Start(columns); err != nil {
		return err
	}
	for _, row := range rows {
		if err := out.Row(row); err != nil {
			return err
		}
	}
	return nil
}
