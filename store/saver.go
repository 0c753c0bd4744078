package store

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A saver keeps a file up with a world: at each commit, or in the background. A nil one has no file, and does nothing.
type saver struct {
	world  *state.World
	path   string
	writer *save.Writer

	saving     sync.Mutex     // held through a background save
	saved      *state.Version // what the file holds; nil unless it saves in the background, and after close
	stop, done chan struct{}

	mu      sync.Mutex
	stats   SaveStats
	failing bool  // the last save failed
	untold  error // why one in the background did, until somebody is told
}

func startSaver(f *file.File, found *load.Found, world *state.World, o Options) (*saver, error) {
	v := world.Latest()
	writer, err := save.Attach(f, &v.Snapshot, found, o.Fsync)
	s := &saver{world: world, path: f.Path, writer: writer, stats: SaveStats{SavedVersion: v.Version}}
	if err != nil || o.SaveEvery == 0 {
		if v.Release(); err != nil {
			return nil, err
		}
		return s, nil
	}
	s.saved, s.stop, s.done = v, make(chan struct{}), make(chan struct{})
	go s.run(o.SaveEvery)
	return s, nil
}

func (s *saver) background() bool { return s != nil && s.stop != nil }

func (s *saver) run(interval time.Duration) {
	defer close(s.done)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-ticker.C:
			s.catchUp(func(err error) {
				if err != nil {
					s.untold = fmt.Errorf("in the background: %w", err)
				}
			})
		}
	}
}

// writeThrough saves a sealed draft, unless that is left to the background.
func (s *saver) writeThrough(d *state.Draft) error {
	if s == nil || s.background() {
		return nil
	}
	return s.save(d.Base, &d.Snapshot)
}

func (s *saver) save(before, after *state.Snapshot) error {
	start := time.Now()
	tally, err := s.writer.Save(before, after)
	took := time.Since(start)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failing = err != nil; s.failing {
		s.stats.FailedSaves++
		return fmt.Errorf("saving %s: %w", s.path, err)
	}
	s.stats.add(after.Version, tally, took)
	return nil
}

// catchUp saves the newest version, and passes the outcome to note with s.mu held.
func (s *saver) catchUp(note func(error)) {
	s.saving.Lock()
	defer s.saving.Unlock()
	v, err := s.world.Latest(), error(nil)
	if s.saved == nil {
		err = ErrClosed
	} else if v != s.saved {
		if err = s.save(&s.saved.Snapshot, &v.Snapshot); err == nil {
			v, s.saved = s.saved, v
		}
	}
	v.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	note(err)
}

func (s *saver) flush() (err error) {
	if s.background() {
		s.catchUp(func(outcome error) { err, s.untold = outcome, nil })
	}
	return err
}

// failure returns what must keep an Update from starting: a background save that failed, or that fails again.
// So a world does not run ahead of a file that cannot follow.
func (s *saver) failure() error {
	if !s.background() {
		return nil
	}
	s.mu.Lock()
	err, failing := s.untold, s.failing
	s.untold = nil
	s.mu.Unlock()
	if err == nil && failing {
		return s.flush()
	}
	return err
}

func (s *saver) close() error {
	if s == nil {
		return nil
	} else if !s.background() {
		v := s.world.Latest()
		defer v.Release()
		return s.writer.Close(&v.Snapshot)
	}
	close(s.stop)
	<-s.done
	err := s.flush()
	s.saving.Lock()
	defer s.saving.Unlock()
	saved := s.saved
	s.saved = nil
	defer saved.Release()
	if folded := s.writer.Close(&saved.Snapshot); err == nil || !errors.Is(folded, ErrModified) {
		err = errors.Join(err, folded)
	}
	return err
}

// Flush returns once all that was committed before it has been saved. Only [Options.SaveEvery] makes it needed.
func (w *World) Flush() error {
	if w.closed.Load() {
		return ErrClosed
	}
	return w.saver.flush()
}
