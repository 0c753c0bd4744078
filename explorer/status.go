package explorer

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

const chartTicks = 120

type status struct {
	Tick     int64       `json:"tick"`
	Epoch    int64       `json:"epoch"`
	Past     *past       `json:"past"`
	Entities int         `json:"entities"`
	Loop     *loopStatus `json:"loop"`
}

// Times are in milliseconds.
type loopStatus struct {
	Paused  bool       `json:"paused"`
	Ended   bool       `json:"ended"`
	Error   string     `json:"error"` // that ended it
	Rate    float64    `json:"rate"`  // in ticks a second; 0 if it is not ticking
	Median  float64    `json:"median"`
	Names   []string   `json:"names"`   // of the parts of a tick, the commit last
	Remarks []remarks  `json:"remarks"` // by subsystem, and then one for any that is not known
	Ticks   []tickTime `json:"ticks"`
}

// Remarks are what the chart says under a subsystem.
type remarks struct {
	Failures    int64    `json:"failures"`
	LastFailure string   `json:"lastFailure"`
	Interpreted []string `json:"interpreted"`
}

type tickTime struct {
	Number int64     `json:"number"`
	Times  []float64 `json:"times"` // by part
}

func (h *handler) status(ctx context.Context, _ nothing) (s status, err error) {
	if err := h.source.follow(); err != nil {
		return s, fmt.Errorf("cannot follow the world's file: %w", err)
	}
	if h.Loop != nil {
		s.Loop = h.loopStatus()
	}
	s.Epoch = h.world().Epoch()
	err = h.view(ctx, moment{}, func(tx *store.Tx) (err error) {
		s.Tick = tx.Counters().Tick
		s.Entities = tx.Len()
		s.Past, err = pastOf(tx.World())
		return err
	})
	return s, err
}

// loopStatus also notes how long a tick takes, for the pace.
func (h *handler) loopStatus() *loopStatus {
	stats := h.Loop.Stats()
	recent := stats.Recent[max(len(stats.Recent)-chartTicks, 0):]
	median := medianTick(recent)
	state, ending := h.Loop.State()
	s := &loopStatus{
		Paused:  h.Loop.Paused(),
		Ended:   state == subsystems.Stopped,
		Median:  milliseconds(median),
		Remarks: remarksOn(stats),
		Ticks:   make([]tickTime, len(recent)),
	}
	if ending != nil {
		s.Error = ending.Error()
	}
	if state == subsystems.Running {
		s.Rate = rateOf(stats.Recent, time.Now())
		h.tickTime.Store(int64(min(median, time.Second)))
	} else {
		h.tickTime.Store(0)
	}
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

func remarksOn(stats subsystems.Stats) []remarks {
	all := make([]remarks, len(stats.Subsystems)+1)
	for i, s := range stats.Subsystems {
		all[i].Failures = s.Failures
		if s.LastFailure != nil {
			all[i].LastFailure = fmt.Sprintf("at tick %d: %v", s.LastFailedTick, s.LastFailure)
		}
	}
	for _, statement := range stats.Interpreted {
		// Its name is its subsystem's, or the path of a file that is usually called after that.
		names := []string{statement.Name, strings.TrimSuffix(filepath.Base(statement.Name), filepath.Ext(statement.Name))}
		i := slices.IndexFunc(stats.Subsystems, func(s subsystems.Timing) bool { return slices.Contains(names, s.Name) })
		if i < 0 {
			i = len(stats.Subsystems)
		}
		all[i].Interpreted = append(all[i].Interpreted, statement.String())
	}
	return all
}

// rateOf goes by when the ticks began, over the last two seconds or else the last two ticks. It stops at a gap that
// looks like a pause, and returns 0 if the next tick is long overdue.
func rateOf(ticks []subsystems.TickTime, now time.Time) float64 {
	const window = 2 * time.Second
	if len(ticks) < 2 {
		return 0
	}
	last := len(ticks) - 1
	first := last - 1
	span := func() time.Duration { return ticks[last].Start.Sub(ticks[first].Start) }
	period := func() time.Duration { return span() / time.Duration(last-first) }
	for first > 0 && span() < window && ticks[first].Start.Sub(ticks[first-1].Start) < window/4+4*period() {
		first--
	}
	if span() <= 0 || now.Sub(ticks[last].Start) > window+2*period() {
		return 0
	}
	return float64(last-first) / span().Seconds()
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
