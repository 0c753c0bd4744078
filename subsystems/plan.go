package subsystems

import (
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
)

// A plan is a loop's subsystems, checked against each other. It never changes, so a tick can use it while Add makes
// the next.
type plan struct {
	parts    []*part
	owners   map[string]*part         // by component
	handlers map[reflect.Type][]*part // by type of request
}

func (old *plan) with(added []*part) (*plan, error) {
	for i, p := range added {
		p.index = len(old.parts) + i
	}
	next := &plan{owners: map[string]*part{}, handlers: map[reflect.Type][]*part{}}
	for _, p := range slices.Concat(old.parts, added) {
		if err := next.admit(p); err != nil {
			return nil, err
		}
	}
	return next, nil
}

func (pl *plan) admit(p *part) error {
	if p.name == "" {
		return misuse("subsystem number %d has no name", p.index+1)
	}
	if slices.ContainsFunc(pl.parts, func(other *part) bool { return other.name == p.name }) {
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
	pl.parts = append(pl.parts, p)
	return nil
}
