package store

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/store/internal/goroutine"
)

// A turn is the right to write. It knows the goroutines that work for its holder, since one of them that waited for it
// would wait for ever.
type turn struct {
	taken   chan struct{}
	holder  atomic.Uint64 // a goroutine.ID, or 0
	workers sync.Map      // the IDs of those that run its parallel bodies
}

func newTurn() *turn { return &turn{taken: make(chan struct{}, 1)} }

func (t *turn) take(ctx context.Context) error {
	if ctx.Err() == nil && t.tryTake() {
		return nil
	}
	if t.holds() {
		return misuse("Update or Close was called inside an Update of the same world, and would wait for ever; use the Tx, or its Try")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t.taken <- struct{}{}:
		t.holder.Store(uint64(goroutine.Current()))
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) tryTake() bool {
	select {
	case t.taken <- struct{}{}:
		t.holder.Store(uint64(goroutine.Current()))
		return true
	default:
		return false
	}
}

// holds reports whether the calling goroutine has the turn, or works for the one that has.
func (t *turn) holds() bool {
	holder, id := goroutine.ID(t.holder.Load()), goroutine.Current()
	if holder == 0 || holder == id {
		return holder == id
	}
	_, works := t.workers.Load(id)
	return works
}

// join counts the calling goroutine among the holder's workers, until it calls what is returned.
func (t *turn) join() (part func()) {
	id := goroutine.Current()
	t.workers.Store(id, true)
	return func() { t.workers.Delete(id) }
}

func (t *turn) leave() {
	t.holder.Store(0)
	<-t.taken
}

func (w *World) takeTurn(ctx context.Context) error {
	err := w.turn.take(ctx)
	if err == nil && w.closed.Load() {
		w.turn.leave()
		return ErrClosed
	}
	return err
}
