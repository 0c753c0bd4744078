package explorer

import (
	"context"
	"net/http"

	"github.com/ecsql/ecsql/store"
)

// A moment is the part of a request that says which version it is about.
type moment struct {
	At *int64 `json:"at"` // a tick of the past, or nil for the newest version
}

func (h *handler) view(ctx context.Context, _ moment, fn func(*store.Tx) error) error {
	return h.world.ViewContext(ctx, fn)
}

// update writes between two ticks, if the page may.
func (h *handler) update(ctx context.Context, m moment, fn func(*store.Tx) error) error {
	if err := h.mayWrite(); err != nil {
		return err
	}
	if m.At != nil {
		return refusal{http.StatusUnprocessableEntity, "the past cannot be changed; go back to the present, or rewind the game to this tick"}
	}
	return h.world.UpdateContext(ctx, fn)
}
