package watch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/loader"
)

// ErrRestart is wrapped by the error of a reload that finds a component's declaration changed.
var ErrRestart = errors.New("needs a restart")

// A Reload is what came of saving a game's files.
type Reload struct {
	Subsystems []string       // that were changed, added or removed
	Templates  []string       // that were changed or added
	Rebalanced int            // the number of entities that got new values
	Warnings   []loader.Fault // that the files did not have before

	// Err is why the files were not taken, or not all of them: [loader.Faults], a *[store.SQLError], [ErrRestart], or
	// from [Watcher.OnError] a *[subsystems.TickError].
	Err error

	Paused  bool // the loop waits for a reload, since a tick failed
	Resumed bool // this reload ended that wait
}

// String returns the reload in lines for a person, without a line break at the end.
func (r Reload) String() string {
	var lines []string
	for _, warning := range r.Warnings {
		lines = append(lines, warning.Error())
	}
	if len(r.Templates) > 0 {
		lines = append(lines, "reloaded "+listed("template", r.Templates))
	}
	if r.Rebalanced == 1 {
		lines = append(lines, "gave the new values to 1 entity")
	} else if r.Rebalanced > 1 {
		lines = append(lines, fmt.Sprintf("gave the new values to %d entities", r.Rebalanced))
	}
	if len(r.Subsystems) > 0 {
		lines = append(lines, "reloaded "+listed("subsystem", r.Subsystems))
	}
	if r.Err != nil {
		lines = append(lines, r.Err.Error())
	}
	switch {
	case r.Paused:
		lines = append(lines, "the game is paused until you save a change")
	case r.Resumed:
		lines = append(lines, "the game goes on")
	case r.Err != nil && len(r.Templates) > 0:
		lines = append(lines, "the game runs on with the SQL that it had")
	case r.Err != nil:
		lines = append(lines, "the game runs on as it was")
	case len(lines) == 0:
		lines = append(lines, "the files match the running game again")
	}
	return strings.Join(lines, "\n")
}

// listed names the first few, since a sheet may change thousands of templates.
func listed(noun string, names []string) string {
	const most = 8
	if len(names) == 1 {
		return noun + " " + names[0]
	}
	text := noun + "s " + strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
