// Package inflight lets one HTTP request cancel another. A client that hung up would never learn whether it was too late.
package inflight

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Requests are those under way, by the IDs that their clients chose. The zero value is ready to use.
type Requests struct {
	cancels sync.Map // of context.CancelCauseFunc
}

// errCancelled reads as [context.Canceled] does, but can be told from the end of a parent context.
var errCancelled = fmt.Errorf("%w", context.Canceled)

// Start returns the context of a request, which can be cancelled until finish is called, unless its ID is empty.
func (r *Requests) Start(ctx context.Context, id string) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if id != "" {
		r.cancels.Store(id, cancel)
	}
	return ctx, func() {
		r.cancels.Delete(id)
		cancel(nil)
	}
}

// Cancel ends the context of a request, if that is still under way.
func (r *Requests) Cancel(id string) {
	if cancel, ok := r.cancels.Load(id); ok {
		cancel.(context.CancelCauseFunc)(errCancelled)
	}
}

// Cancelled reports whether it was [Requests.Cancel] that ended a context.
func Cancelled(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errCancelled) }
