package subsystems

import (
	"context"
	"fmt"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/playback"
	"github.com/ecsql/ecsql/store"
)

// Replay plays a game again, from an earlier save up to a later one that has a history of all in between. The loop has the
// game's subsystems and commands and is not running, and its world was opened at [store.Memory], From the earlier save.
//
// Each tick runs with the named commands that succeeded in it. Outside Updates and submitted functions are repeated from
// their recorded effects. The error is a [*store.Divergence] at the first saved value that differs; a hot one is found at the
// next sample.
func Replay(ctx context.Context, l *Loop, later string) (store.Replayed, error) {
	if state, _ := l.State(); state == Running || state == Paused {
		return store.Replayed{}, misuse("a loop that is running cannot replay")
	}
	return door.Open(l.world).Replay(ctx, later, func(cue playback.Cue[store.Cause, store.Tx]) error { return l.perform(ctx, cue) })
}

// perform runs one recorded transaction.
func (l *Loop) perform(ctx context.Context, cue playback.Cue[store.Cause, store.Tx]) error {
	calls := make([]*call, len(cue.Calls))
	for i, recorded := range cue.Calls {
		var err error
		calls[i], err = l.recall(recorded)
		if err != nil {
			return err
		}
	}
	l.mu.Lock()
	for _, c := range calls { // They were all waiting once, so the queue's bound is not for them.
		l.waiting.add(c)
	}
	l.mu.Unlock()

	kind := allCommands
	if cue.Tick {
		kind = wholeTick
	}
	if err := l.advance(ctx, kind); err != nil {
		return err
	}
	for i, c := range calls {
		if c.err != nil {
			s := l.world.Snapshot()
			defer s.Close()
			return fmt.Errorf("tick %d: %q of entity %d succeeded in the history, and fails in the replay: %w",
				s.Counters().Tick, cue.Calls[i].Cause, c.by, c.err)
		}
	}
	return nil
}

func (l *Loop) recall(recorded playback.Call[store.Cause, store.Tx]) (*call, error) {
	if recorded.Write != nil {
		return &call{run: func(t *Tick) error { return recorded.Write(t.Tx) }, submitted: make(chan error, 1)}, nil
	}
	c := &call{name: recorded.Cause.Name, by: recorded.Cause.Actor, argument: recorded.Cause.Argument, done: make(chan struct{})}
	d, err := l.lookUp(c.name)
	if err == nil {
		err = c.decodeFor(d)
	}
	if err != nil {
		return nil, fmt.Errorf("the history has a command that cannot be run again: %w", err)
	}
	return c, nil
}
