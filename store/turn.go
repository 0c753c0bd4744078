package store

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync"
)

// A turn is the right to write. It knows the goroutines that work for its holder, since one of them that waited for it
// would wait for ever.
type turn struct {
	taken chan struct{}

	mu     sync.Mutex
	inside []goroutineID
}

type goroutineID [32]byte

func newTurn() *turn { return &turn{taken: make(chan struct{}, 1)} }

// thisGoroutine reads "goroutine 7" from the head of a stack trace, the only place where Go tells it.
func thisGoroutine() (id goroutineID) {
	runtime.Stack(id[:], false)
	if end := bytes.IndexByte(id[:], '['); end >= 0 {
		clear(id[end:])
	}
	return id
}

func (t *turn) take(ctx context.Context) error {
	id := thisGoroutine()
	t.mu.Lock()
	nested := slices.Contains(t.inside, id)
	t.mu.Unlock()
	if nested {
		return misuse("Update or Close was called inside an Update of the same world, and would wait for ever; use the Tx, or its Try")
	} else if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t.taken <- struct{}{}:
		t.join(id)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) join(id goroutineID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inside = append(t.inside, id)
}

func (t *turn) leave() {
	t.mu.Lock()
	t.inside = t.inside[:0]
	t.mu.Unlock()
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
