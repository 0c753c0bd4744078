package explorer

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// A source is the world on show. It keeps a read-only one up with its file.
type source struct {
	current atomic.Pointer[store.World]
	given   *store.World // the caller's to close, unlike any that takes its place
	unwatch func()       // the given one
	loads   atomic.Int64 // counts the moves of a read-only world, whose file may be built again with the same counters

	mu  sync.Mutex
	due time.Time // of the next look at the file
	err error     // of the last
}

func newSource(w *store.World) *source {
	s := &source{given: w}
	s.current.Store(w)
	s.unwatch = s.watch(w)
	return s
}

func (s *source) watch(w *store.World) (stop func()) {
	if !w.ReadOnly() {
		return func() {}
	}
	return w.Follow(func(store.Commit) { s.loads.Add(1) })
}

// follow returns the error of the last attempt. A move may reload the whole file, so it rests by what that took.
func (s *source) follow() error {
	if !s.given.ReadOnly() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	start := time.Now()
	if start.Before(s.due) {
		return s.err
	}
	s.err = s.current.Load().Refresh()
	if errors.Is(s.err, store.ErrModified) {
		s.err = s.reopen()
	}
	s.due = time.Now().Add(refreshRest * time.Since(start))
	return s.err
}

// reopen takes a file that an upgrade or a new build has given other declarations.
func (s *source) reopen() error {
	w, err := store.Open(door.Open(s.given).Path(), store.Options{ReadOnly: true})
	if err == nil {
		s.watch(w)
		s.replace(w)
	}
	return err
}

func (s *source) replace(w *store.World) {
	old := s.current.Swap(w)
	if old != s.given {
		_ = old.Close() // It was only read.
	}
}

func (s *source) close() {
	s.unwatch()
	s.replace(s.given)
}
