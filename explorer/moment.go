package explorer

import (
	"context"
	"errors"
	"net/http"

	"github.com/ecsql/ecsql/store"
)

// A moment is the part of a request that says which version it is about.
type moment struct {
	At *int64 `json:"at"` // a tick of the past, or nil for the newest version
}

// snapshot returns the version of a moment, which the caller must close.
func (h *handler) snapshot(m moment) (*store.Snapshot, error) {
	if m.At == nil {
		return h.world().Snapshot(), nil
	}
	return h.visits.at(h.world(), *m.At)
}

func (h *handler) view(ctx context.Context, m moment, fn func(*store.Tx) error) error {
	s, err := h.snapshot(m)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.ViewContext(ctx, fn)
}

// update writes between two ticks, if the page may. History gives the explorer as the cause.
func (h *handler) update(ctx context.Context, m moment, fn func(*store.Tx) error) error {
	if err := h.mayWrite(); err != nil {
		return err
	}
	if m.At != nil {
		return errors.New("the past cannot be changed; go back to the present, or rewind the game to this tick")
	}
	return h.world().UpdateContext(ctx, func(tx *store.Tx) error {
		return tx.TryAs(store.Cause{Name: "explorer"}, fn)
	})
}

// A past is how far back the timeline reaches.
type past struct {
	First        int64  `json:"first"`
	FirstKept    *int64 `json:"firstKept"` // in memory; nil if none is
	KeptBytes    int64  `json:"keptBytes"`
	MaxKeptBytes int64  `json:"maxKeptBytes"`
}

// pastOf returns nil for a world that keeps none.
func pastOf(w *store.World) (*past, error) {
	t, err := w.Timeline()
	if err != nil || !t.Kept.Any && !t.Saved.Any {
		return nil, err
	}
	p := &past{First: t.Saved.FirstTick, KeptBytes: t.KeptBytes, MaxKeptBytes: t.MaxKeptBytes}
	if t.Kept.Any {
		p.FirstKept = &t.Kept.FirstTick
	}
	if t.Kept.Any && (!t.Saved.Any || t.Kept.FirstTick < p.First) {
		p.First = t.Kept.FirstTick
	}
	return p, nil
}

// visit makes a tick ready to be shown. For one that has been dropped, it takes the oldest that is left.
func (h *handler) visit(_ context.Context, m moment) (moment, error) {
	for {
		s, err := h.snapshot(m)
		s.Close()
		if !errors.Is(err, store.ErrNotKept) {
			return m, err
		}
		past, pastErr := pastOf(h.world())
		if past == nil || past.First <= *m.At {
			return m, errors.Join(err, pastErr)
		}
		m.At = &past.First
	}
}

type rewindRequest struct {
	At    int64 `json:"at"`
	Epoch int64 `json:"epoch"` // in which the page saw that tick
}

// rewind leaves the loop paused, unless it fails.
func (h *handler) rewind(_ context.Context, request rewindRequest) (_ nothing, err error) {
	if err := h.mayWrite(); err != nil {
		return nothing{}, err
	}
	if request.Epoch != h.world().Epoch() {
		return nothing{}, refusal{http.StatusConflict, "the game has been rewound since the page showed that tick"}
	}
	s, err := h.snapshot(moment{&request.At})
	if err != nil {
		return nothing{}, err
	}
	defer s.Close()
	running := h.Loop != nil && !h.Loop.Paused()
	if running {
		h.Loop.Pause()
	}
	err = h.world().Rewind(s)
	if err != nil && running {
		h.Loop.Resume()
	}
	return nothing{}, err
}
