package explorer

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

const chartTicks = 120

type status struct {
	Tick     int64       `json:"tick"`
	Entities int         `json:"entities"`
	Loop     *loopStatus `json:"loop"`
}

// Times are in milliseconds.
type loopStatus struct {
	Paused bool       `json:"paused"`
	Median float64    `json:"median"`
	Names  []string   `json:"names"` // of the parts of a tick, the commit last
	Ticks  []tickTime `json:"ticks"`
}

type tickTime struct {
	Number int64     `json:"number"`
	Times  []float64 `json:"times"` // by part
}

func (h *handler) status(ctx context.Context, _ nothing) (s status, err error) {
	if err := h.follower.follow(h.world); err != nil {
		return s, fmt.Errorf("cannot follow the world's file: %w", err)
	}
	if h.Loop != nil {
		s.Loop = h.loopStatus()
	}
	err = h.world.ViewContext(ctx, func(tx *store.Tx) error {
		s.Tick, s.Entities = tx.Counters().Tick, tx.Len()
		return nil
	})
	return s, err
}

// loopStatus also notes how long a tick takes, for the pace.
func (h *handler) loopStatus() *loopStatus {
	stats := h.Loop.Stats()
	recent := stats.Recent[max(len(stats.Recent)-chartTicks, 0):]
	median := medianTick(recent)
	s := &loopStatus{Paused: h.Loop.Paused(), Median: milliseconds(median), Ticks: make([]tickTime, len(recent))}
	if s.Paused {
		median = 0
	}
	h.tickTime.Store(int64(min(median, time.Second)))

	for _, part := range slices.Concat(stats.Subsystems, []subsystems.Timing{stats.Commands, stats.Commit}) {
		s.Names = append(s.Names, part.Name)
	}
	for i, tick := range recent {
		times := make([]float64, len(stats.Subsystems), len(s.Names))
		for j, d := range tick.Subsystems {
			times[j] = milliseconds(d)
		}
		s.Ticks[i] = tickTime{tick.Number, append(times, milliseconds(tick.Commands), milliseconds(tick.Commit))}
	}
	return s
}

func medianTick(ticks []subsystems.TickTime) time.Duration {
	if len(ticks) == 0 {
		return 0
	}
	lengths := make([]time.Duration, len(ticks))
	for i, tick := range ticks {
		lengths[i] = tick.Duration
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (h *handler) control(act func(*subsystems.Loop) error) route {
	return takes(func(context.Context, nothing) (nothing, error) {
		if h.Loop == nil {
			return nothing{}, refusal{http.StatusConflict, "the explorer is not attached to a loop"}
		}
		return nothing{}, act(h.Loop)
	})
}

func pause(l *subsystems.Loop) error {
	l.Pause()
	return nil
}

func resume(l *subsystems.Loop) error {
	l.Resume()
	return nil
}

// step does not take the request's context: closing the page must not fail a tick.
func step(l *subsystems.Loop) error {
	l.Pause()
	if err := l.Step(); err != nil {
		return refusal{http.StatusUnprocessableEntity, err.Error()}
	}
	return nil
}
