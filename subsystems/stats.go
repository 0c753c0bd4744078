package subsystems

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/ecsql/ecsql/store"
)

// recentTicks is the length of Stats.Recent: ten seconds at the default rate.
const recentTicks = 600

// Stats is all that a game needs to watch itself: the world's figures, and the loop's since it was made. Times are of
// the ticks that were committed.
type Stats struct {
	store.Stats

	Ticks           int64 // committed
	Failed          int64 // undone
	Skipped         int64 // that Run gave up, being more than Options.MaxCatchUp behind
	DroppedRequests int64 // to an entity that was dead or lacked the component

	Median time.Duration // of a whole tick, to within 1%
	Worst  time.Duration

	Commands   Timing   // of those from Submit, without their handlers
	Subsystems []Timing // in the order added
	Commit     Timing   // checking the rules, the observers, and saving unless that is in the background

	Recent []TickTime // the last 600, oldest first
}

// A Timing is the time that one part of the ticks took.
type Timing struct {
	Name  string
	Total time.Duration // in all ticks
	Last  time.Duration // in the latest
	Worst time.Duration // in any one
}

// A TickTime is how long one tick took.
type TickTime struct {
	Number   int64
	Duration time.Duration // the sum of the rest

	Commands   time.Duration
	Subsystems []time.Duration // in the order of Stats.Subsystems, but for those that were added later
	Commit     time.Duration
}

// Stats returns a copy of the figures. It does not wait for a tick, and a subsystem may call it.
func (l *Loop) Stats() Stats {
	world := l.world.Stats()
	l.mu.Lock()
	defer l.mu.Unlock()
	m := &l.meter
	stats := Stats{
		Stats: world, Ticks: m.ticks, Failed: m.failed, Skipped: m.skipped, DroppedRequests: m.dropped,
		Median: min(m.lengths.median(m.ticks), m.worst), Worst: m.worst,
		Commands: m.commands, Subsystems: slices.Clone(m.subsystems), Commit: m.commit,
		Recent: m.copyRecent(),
	}
	stats.Commands.Name, stats.Commit.Name = "commands", "commit"
	return stats
}

// A meter adds up ticks in a fixed amount of memory.
type meter struct {
	ticks, failed, skipped, dropped int64

	commands, commit Timing
	subsystems       []Timing
	worst            time.Duration
	lengths          histogram
	recent           [recentTicks]TickTime // a ring
}

func (m *meter) add(parts []*part) {
	for _, p := range parts {
		m.subsystems = append(m.subsystems, Timing{Name: p.name})
	}
}

func (m *meter) record(s *step, err error) {
	if err != nil {
		m.failed++
		return
	}
	tick := &m.recent[m.ticks%recentTicks]
	*tick = TickTime{s.number, m.commands.add(s.commandTime) + m.commit.add(s.commitTime), s.commandTime, tick.Subsystems[:0], s.commitTime}
	tick.Subsystems = slices.Grow(tick.Subsystems, len(s.turns))
	for i, t := range s.turns {
		tick.Duration += m.subsystems[i].add(t.time)
		tick.Subsystems = append(tick.Subsystems, t.time)
	}
	m.lengths.add(tick.Duration)
	m.ticks, m.dropped, m.worst = m.ticks+1, m.dropped+s.dropped, max(m.worst, tick.Duration)
}

func (m *meter) copyRecent() []TickTime {
	oldest := m.ticks % recentTicks
	recent := slices.Concat(m.recent[oldest:min(m.ticks, recentTicks)], m.recent[:oldest])
	times := make([]time.Duration, 0, len(recent)*len(m.subsystems))
	for i, tick := range recent {
		times = append(times[len(times):], tick.Subsystems...)
		recent[i].Subsystems = slices.Clip(times)
	}
	// Steps on several goroutines may finish in another order than they committed.
	slices.SortFunc(recent, func(a, b TickTime) int { return cmp.Compare(a.Number, b.Number) })
	return recent
}

func (t *Timing) add(d time.Duration) time.Duration {
	t.Total, t.Last, t.Worst = t.Total+d, d, max(t.Worst, d)
	return d
}

// A histogram counts durations by their 7 leading bits, and by how many bits follow those.
type histogram [57][]int64

func (h *histogram) add(d time.Duration) {
	shift := max(bits.Len64(uint64(d))-7, 0)
	if h[shift] == nil {
		h[shift] = make([]int64, 128)
	}
	h[shift][d>>shift]++
}

// median returns the middle of the bucket that holds the middle one of so many durations.
func (h *histogram) median(total int64) time.Duration {
	seen := int64(0)
	for shift, counts := range h {
		for lead, count := range counts {
			if seen += count; 2*seen >= total {
				return time.Duration(lead<<shift + 1<<shift/2)
			}
		}
	}
	return 0
}
