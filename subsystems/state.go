package subsystems

// A State is what a loop is doing.
type State uint8

// The states of a loop. It leaves NotStarted and Stopped at a Step, a Run or a RunCommands.
const (
	NotStarted State = iota
	Running          // in Run, or stepped by its program
	Paused
	Stopped // Run has returned, Stop was called, or the world took no more ticks
)

// String returns the state in lower case.
func (s State) String() string {
	switch s {
	case NotStarted:
		return "not started"
	case Running:
		return "running"
	case Paused:
		return "paused"
	}
	return "stopped"
}

// State returns what the loop is doing and, if it has stopped because of an error, that error.
func (l *Loop) State() (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.stopped:
		return Stopped, l.why
	case l.paused:
		return Paused, nil
	case l.started:
		return Running, nil
	}
	return NotStarted, nil
}

// Stop says that no more ticks are coming: the waiting commands, and all until the next Step or Run, are answered with
// [ErrStopped]. A program that calls Step itself should defer it. A Run that is in progress ends as if its context were
// done. Stop does not wait for that, so a subsystem may call it.
func (l *Loop) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endRun != nil {
		l.endRun()
	} else {
		l.stopLocked(ErrStopped, l.why)
	}
}

// refuseCommands answers the waiting commands with the reason why no step can start.
func (l *Loop) refuseCommands(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopLocked(err, err)
}

// stopLocked answers the waiting commands, and stops the loop unless Run is still there to try again.
func (l *Loop) stopLocked(answer, why error) {
	for _, c := range l.waiting.take(nil, false) {
		c.answer(answer)
	}
	if l.endRun == nil {
		l.stopped = true
		l.why = why
	}
}

func (l *Loop) restartLocked() {
	l.started = true
	l.stopped = false
	l.why = nil
}

// Pause makes Run stop ticking once the tick in progress is done. It goes on running named commands as they come, as
// [Loop.RunCommands] would. Those of [Loop.Submit] wait for a tick. Step still works.
func (l *Loop) Pause() { l.setPaused(true) }

// Resume ends a pause. Run does not make up for the time that it lasted.
func (l *Loop) Resume() { l.setPaused(false) }

func (l *Loop) setPaused(paused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paused = paused
	l.wakeRun()
}

func (l *Loop) wakeRun() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Paused reports whether the loop is paused.
func (l *Loop) Paused() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paused
}
