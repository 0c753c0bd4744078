package subsystems

import "errors"

// Add appends subsystems, which run in the order added, from the next tick on. If one has a fault, none is added.
//
// Until the loop has first stepped or run, the error also sticks to it, so that Step and Run return it rather than
// start a game with a part missing. A game that has started goes on as it was.
func (l *Loop) Add(subsystems ...Subsystem) error {
	parts, err := l.bindAll(subsystems)
	l.mu.Lock()
	defer l.mu.Unlock()
	err = errors.Join(l.err, err)
	if err == nil {
		l.plan, err = l.plan.with(parts)
	}
	if !l.started {
		l.err = err
	}
	return err
}

// Remove takes out subsystems and commands, with their claims, from the next tick on. If a name is unknown, none is
// removed. Calls that wait for a removed command get [ErrNoCommand].
func (l *Loop) Remove(names ...string) error { return l.replace(names, nil) }

// Replace puts each subsystem or command in the place of the one with its name, from the next tick on. It carries on
// that one's figures in [Stats]. If one has a fault, all the old ones stay.
func (l *Loop) Replace(subsystems ...Subsystem) error {
	parts, err := l.bindAll(subsystems)
	if err != nil {
		return err
	}
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = p.name
	}
	return l.replace(names, parts)
}

// ReplaceGroup removes some subsystems and adds others between the same two ticks, or after a fault does neither. It
// is for reading a folder of them again.
//
// One with the name of an old one takes its place, as in [Loop.Replace]. One with a new name goes after the one that
// it follows in the call. If it follows none, it goes where the first old one was, or else at the end.
func (in insideLoop) ReplaceGroup(old []string, with ...Subsystem) error {
	l := in.Of
	parts, err := l.bindAll(with)
	if err != nil {
		return err
	}
	return l.replace(old, parts)
}

func (l *Loop) replace(old []string, parts []*part) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	next, err := l.plan.replacing(old, parts)
	if err == nil {
		l.plan = next
	}
	return err
}

func (l *Loop) bindAll(subsystems []Subsystem) ([]*part, error) {
	parts := make([]*part, len(subsystems))
	faults := make([]error, len(subsystems))
	for i, s := range subsystems {
		parts[i], faults[i] = s.bind(l.world)
	}
	return parts, errors.Join(faults...)
}
