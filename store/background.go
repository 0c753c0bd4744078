package store

import (
	"context"
	"fmt"
	"time"

	"github.com/ecsql/ecsql/store/internal/file/save"
)

// A round is one save in the background. All who wait for a version that it holds share it.
type round struct {
	version int64 // set when it starts
	done    chan struct{}
	err     error
}

func newRound() *round { return &round{done: make(chan struct{})} }

func (s *saver) background() bool { return s != nil && s.stop != nil }

func (s *saver) startBackground(interval time.Duration) {
	s.saved = s.world.Latest()
	s.next = newRound()
	s.wake = make(chan struct{}, 1)
	s.stop = make(chan struct{})
	s.done = make(chan struct{})
	go func() {
		defer close(s.done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-s.stop:
				return
			case <-ticker.C:
			case <-s.wake:
			}
			_ = s.catchUp(newRound()) // The next Update is told.
		}
	}()
}

// stopBackground ends with a last save.
func (s *saver) stopBackground() error {
	if !s.background() {
		return nil
	}
	close(s.stop)
	<-s.done
	return s.catchUp(nil)
}

// catchUp saves the newest version as the next round, and puts another in its place.
func (s *saver) catchUp(next *round) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	v := s.world.Latest()
	r := s.next
	r.version = v.Version
	s.running = r
	s.next = next
	s.mu.Unlock()

	if v != s.saved {
		r.err = s.save(&s.saved.Snapshot, &v.Snapshot)
	}
	if r.err == nil {
		v, s.saved = s.saved, v
	}
	v.Release()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = nil
	if r.err != nil {
		s.untold = fmt.Errorf("in the background: %w", r.err)
	}
	close(r.done)
	return r.err
}

// roundFor returns the save that will hold a committed version, and has it start; or nil if the file holds it.
func (s *saver) roundFor(version int64) (*round, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stats.SavedVersion >= version:
		return nil, nil
	case s.running != nil && s.running.version >= version && s.failing == nil: // A retry may be from before the cause was mended.
		return s.running, nil
	case s.next == nil:
		return nil, ErrClosed
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return s.next, nil
}

func (s *saver) wait(ctx context.Context, version int64) error {
	if !s.background() {
		return nil
	}
	r, err := s.roundFor(version)
	if r == nil {
		return err
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *saver) flush() error {
	if !s.background() {
		return nil
	}
	v := s.world.Latest()
	version := v.Version
	v.Release()
	err := s.wait(context.Background(), version)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.untold = nil
	return err
}

// failure returns what must keep an Update from starting: a background save that failed, or that fails again. So a
// world does not run ahead of a file that cannot follow. If it is the values that the file refuses, one Update is told
// and the rest may run, since only a commit can mend them.
func (s *saver) failure() error {
	if !s.background() {
		return nil
	}
	s.mu.Lock()
	untold, failing := s.untold, s.failing
	s.untold = nil
	s.mu.Unlock()
	if untold != nil || failing == nil || save.Refused(failing) {
		return untold
	}
	return s.flush()
}

// Flush returns once all that was committed before it has been saved. Only [Options.SaveEvery] makes it needed,
// and a zone, where it waits for the stream too. Inside an Update it is [ErrMisuse], since what that writes is not committed yet.
func (w *World) Flush() error {
	if w.closed.Load() {
		return ErrClosed
	}
	if w.turn.holds() {
		return misuse("Flush was called inside an Update, which it cannot save; call it afterwards, or use a durable command")
	}
	version := w.newestVersion()
	if err := w.saver.flush(); err != nil {
		return err
	}
	return w.confirm(context.Background(), version)
}

// WaitSaved returns once the file holds a version that has been committed. Under [Options.SaveEvery] it starts a save,
// which all who wait share and which delays no Update. If that fails, the version stays in memory, and a later save may
// still succeed. In a zone, it also waits until the stream holds the version.
func (w *World) WaitSaved(ctx context.Context, version int64) error {
	if newest := w.newestVersion(); version > newest {
		return misuse("version %d is not committed yet, so it cannot be waited for; the newest is %d", version, newest)
	}
	if err := w.saver.wait(ctx, version); err != nil {
		return err
	}
	return w.confirm(ctx, version)
}

func (w *World) newestVersion() int64 {
	v := w.image.World.Latest()
	defer v.Release()
	return v.Version
}
