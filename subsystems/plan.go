package subsystems

import (
	"maps"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/suggest"
)

// A plan is a loop's subsystems and commands, checked against each other.
type plan struct {
	parts    []*part
	named    map[string]*part
	owners   map[string]*part         // by component
	handlers map[reflect.Type][]*part // by type of request

	// A plan that a step has used never changes, so the step needs no lock. Until then it grows in place.
	frozen bool
}

func newPlan() *plan {
	return &plan{named: map[string]*part{}, owners: map[string]*part{}, handlers: map[reflect.Type][]*part{}}
}

// planOf returns a plan of copies of the parts.
func planOf(parts []*part) (*plan, error) {
	pl := newPlan()
	return pl, pl.admitAll(parts)
}

// with returns the plan with more parts at its end. After an error it returns one with the parts that it had.
func (pl *plan) with(added []*part) (*plan, error) {
	old := pl.parts
	if pl.frozen {
		pl, _ = planOf(old) // They were admitted before.
	}
	err := pl.admitAll(added)
	if err != nil {
		pl, _ = planOf(old)
	}
	return pl, err
}

// replacing returns a new plan in the order that [insideLoop.ReplaceGroup] describes.
func (pl *plan) replacing(old []string, added []*part) (*plan, error) {
	leaving := map[string]bool{}
	for _, name := range old {
		if pl.named[name] == nil {
			return nil, misuse("no subsystem is named %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(pl.named))))
		}
		leaving[name] = true
	}

	// Each namesake leads the new parts that follow it. Those before the first namesake have no leader.
	var leaderless []*part
	successors := map[string][]*part{}
	leader := ""
	for _, p := range added {
		if leaving[p.name] {
			leader = p.name
			p.account = pl.named[p.name].account
		}
		if leader == "" {
			leaderless = append(leaderless, p)
		} else {
			successors[leader] = append(successors[leader], p)
		}
	}

	var parts []*part
	for _, p := range pl.parts {
		if leaving[p.name] {
			parts = append(parts, leaderless...)
			parts = append(parts, successors[p.name]...)
			leaderless = nil
		} else {
			parts = append(parts, p)
		}
	}
	return planOf(append(parts, leaderless...))
}

func (pl *plan) admitAll(parts []*part) error {
	for _, p := range parts {
		own := *p
		if err := pl.admit(&own); err != nil {
			return err
		}
	}
	return nil
}

func (pl *plan) admit(p *part) error {
	p.index = len(pl.parts)
	if p.name == "" {
		return misuse("subsystem number %d has no name", p.index+1)
	}
	if pl.named[p.name] != nil {
		return misuse("two subsystems are named %q", p.name)
	}
	for _, component := range p.claims {
		if owner := pl.owners[component]; owner != nil && owner != p {
			return inSubsystem(p.name, sentinel.Errorf(ErrOwned, "cannot own %s, which subsystem %q owns", component, owner.name))
		}
		pl.owners[component] = p
	}
	if p.request != nil {
		for _, other := range pl.handlers[p.request] {
			if other.component == p.component {
				return misuse("subsystems %q and %q both handle %v for %s", other.name, p.name, p.request, p.component)
			}
		}
		pl.handlers[p.request] = append(pl.handlers[p.request], p)
	}
	if p.account == nil {
		p.account = &account{Timing: Timing{Name: p.name}}
	}
	pl.named[p.name] = p
	pl.parts = append(pl.parts, p)
	return nil
}

// commandNames returns the names of the commands, sorted.
func (pl *plan) commandNames() []string {
	var names []string
	for _, p := range pl.parts {
		if p.command != nil {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return names
}

// command returns the command of a name.
func (pl *plan) command(name string) (*definition, error) {
	if p := pl.named[name]; p != nil && p.command != nil {
		return p.command, nil
	}
	return nil, sentinel.Errorf(ErrNoCommand, "no command is named %.100q%s", name, suggest.Hint(name, pl.commandNames()))
}
