package store

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/archive"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A saver keeps a file up with a world: at each commit, or in the background. A nil one has no file, and does nothing.
type saver struct {
	world  *state.World
	path   string
	logger *slog.Logger
	vet    *save.Vet // for whoever has the turn

	saving   sync.Mutex // held through each use of these
	writer   *save.Writer
	appendix appendix
	saved    *state.Version // what the file holds; nil unless it saves in the background, and after close

	wake, stop, done chan struct{} // of the goroutine that saves in the background

	mu      sync.Mutex
	stats   SaveStats
	running *round // the background save that is under way, or nil
	next    *round // the one after; nil once the world is closed
	failing error  // why the last save failed, or nil
	untold  error  // why one in the background did, until somebody is told
}

// An appendix is what each save writes besides the world, in the same transaction.
type appendix struct {
	// pending returns what writes it for the versions after before and up to after, or nil. That may run more than once,
	// later, and on a copy of the file.
	pending func(before, after *state.Snapshot) func(*sqlite.Conn) error
	// saved is told of each save that succeeds.
	saved func(after *state.Snapshot)
}

func startSaver(f *file.File, origin save.Origin, world *state.World, o Options) (*saver, error) {
	vet, err := save.NewVet(world.Catalog, origin.Extras, o.SaveEvery > 0)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	v := world.Latest()
	defer v.Release()
	writer, err := save.Attach(f, &v.Snapshot, origin, o.Fsync)
	if err != nil {
		return nil, errors.Join(err, vet.Close())
	}
	s := &saver{world: world, path: f.Path, logger: o.logger(), vet: vet, writer: writer}
	s.stats.SavedVersion = v.Version
	world.SetArchive(archive.New(writer.Readers()))
	world.Saved(v.Version)
	s.appendix = appendix{
		pending: func(_, _ *state.Snapshot) func(*sqlite.Conn) error { return nil },
		saved:   func(*state.Snapshot) {},
	}
	if o.SaveEvery > 0 {
		s.startBackground(o.SaveEvery)
	}
	return s, nil
}

// extend gives every later save an appendix.
func (s *saver) extend(a appendix) {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.appendix = a
}

// writeThrough saves a sealed draft. If that is left to the background, it makes sure that it can be done.
func (s *saver) writeThrough(d *state.Draft) error {
	if s == nil {
		return nil
	}
	if err := s.vet.Check(d.Base, &d.Snapshot); err != nil || s.background() {
		return err
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	return s.save(d.Base, &d.Snapshot)
}

// save needs s.saving.
func (s *saver) save(before, after *state.Snapshot) error {
	start := time.Now()
	tally, err := s.writer.Save(before, after, s.appendix.pending(before, after))
	if err != nil {
		return s.failed(after.Version, err)
	}
	took := time.Since(start)
	s.world.Saved(after.Version)
	s.appendix.saved(after)
	s.mu.Lock()
	recovered := s.failing != nil
	s.failing = nil
	s.stats.add(after.Version, tally, took)
	s.mu.Unlock()
	if recovered {
		s.logger.Info("saving works again", "path", s.path, "version", after.Version)
	}
	return nil
}

// failed logs only the first of a run of failures, since the background retries at every interval.
func (s *saver) failed(version int64, cause error) error {
	err := fmt.Errorf("saving %s: %w", s.path, cause)
	s.mu.Lock()
	first := s.failing == nil
	s.failing = err
	s.stats.FailedSaves++
	s.mu.Unlock()
	if first {
		s.logger.Error("save failed", "path", s.path, "version", version, "error", cause)
	}
	return err
}

// transact runs fn as a transaction on the file that changes no version. Without a background, the caller needs the turn.
func (s *saver) transact(fn func(*sqlite.Conn) error) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	v := s.holdSaved()
	if v == nil {
		return ErrClosed
	}
	defer v.Release()
	if _, err := s.writer.Save(&v.Snapshot, &v.Snapshot, fn); err != nil {
		return fmt.Errorf("saving %s: %w", s.path, err)
	}
	return nil
}

// holdSaved returns the version that the file holds, for the caller to release, or nil after close. It needs s.saving.
func (s *saver) holdSaved() *state.Version {
	if s.background() {
		if s.saved != nil {
			s.saved.Hold()
		}
		return s.saved
	}
	for { // A commit that has been saved is published a moment later.
		v := s.world.Latest()
		if v.Version == s.savedVersion() {
			return v
		}
		v.Release()
		runtime.Gosched()
	}
}

func (s *saver) savedVersion() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats.SavedVersion
}

func (s *saver) close() error {
	if s == nil {
		return nil
	}
	err := s.stopBackground()
	s.saving.Lock()
	defer s.saving.Unlock()
	v := s.saved
	if v == nil {
		v = s.world.Latest()
	}
	s.saved = nil
	defer v.Release()
	if folded := s.writer.Close(&v.Snapshot); err == nil || !errors.Is(folded, ErrModified) {
		err = errors.Join(err, folded)
	}
	return errors.Join(err, s.vet.Close())
}
