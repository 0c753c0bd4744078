package subsystems

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// permit is the transaction's guard: it is asked before the current subsystem first writes to a component.
func (s *step) permit(component string) error {
	p := s.current
	if owner := s.plan.owners[component]; owner != nil && owner != p && p.component != component {
		return sentinel.Errorf(ErrOwned, "cannot write %s, which subsystem %q owns", component, owner.name)
	}
	if t := &s.turns[p.index]; !slices.Contains(t.wrote, component) {
		t.wrote = append(t.wrote, component)
	}
	return nil
}

// Writers returns the components that the loop's subsystems have written to so far, each with those subsystems in their
// order. Spawning, despawning and what on_delete does are not counted.
func (in insideLoop) Writers() map[string][]string { return in.Of.writers(true) }

// SharedComponents returns the components that more than one subsystem has written to so far, each with those
// subsystems in their order. That is often a flaw of design, and [Subsystem.Owns] keeps it from coming back. The writes
// that are exempt from ownership do not count.
func (l *Loop) SharedComponents() map[string][]string {
	writers := l.writers(false)
	maps.DeleteFunc(writers, func(_ string, names []string) bool { return len(names) < 2 })
	return writers
}

func (l *Loop) writers(ownHandlers bool) map[string][]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	writers := map[string][]string{}
	for _, p := range l.plan.parts {
		for _, component := range p.account.wrote {
			if ownHandlers || component != p.component {
				writers[component] = append(writers[component], p.name)
			}
		}
	}
	return writers
}

// A census shows spawns and despawns, which the guard is not asked about. The handles between two values of next were
// all spawned here, whichever others the world holds.
type census struct {
	next  store.Handle
	alive int
}

func (s *step) takeCensus() {
	before := s.census
	s.census = census{s.tx.Counters().NextHandle, s.tx.Len()}
	if s.current == nil {
		return
	}
	t := &s.turns[s.current.index]
	spawns := int64(s.census.next - before.next)
	if spawns > 0 {
		t.spawned = [2]store.Handle{cmp.Or(t.spawned[0], before.next), s.census.next}
	}
	t.despawned = t.despawned || int64(s.census.alive-before.alive) < spawns
}

// suspects returns the subsystems that may have caused the fault of a tick.
func (s *step) suspects(err error) []string {
	broken, ok := errors.AsType[*store.RuleError](err)
	// Rules wait for the commit, except that the quad tree refuses a bad position to whoever asks for it next.
	if s.current != nil && (!ok || broken.Component != "position") {
		return []string{s.current.name}
	} else if !ok {
		return nil
	}
	involved := []string{broken.Component}
	if c, err := s.loop.world.Schema().Component(broken.Component); err == nil && errors.Is(broken, store.ErrRequired) {
		involved = append(involved, c.Required...)
	}
	var names []string
	for i, p := range s.plan.parts {
		t := s.turns[i]
		if t.failure != nil {
			continue // What it did was undone.
		}
		wrote := slices.ContainsFunc(involved, func(c string) bool { return slices.Contains(t.wrote, c) })
		spawned := t.spawned[0] <= broken.Handle && broken.Handle < t.spawned[1]
		if p == s.current || wrote || spawned || t.despawned && errors.Is(broken, store.ErrRef) {
			names = append(names, p.name)
		}
	}
	return names
}
