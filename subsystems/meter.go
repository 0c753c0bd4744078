package subsystems

import (
	"cmp"
	"errors"
	"log/slog"
	"math/bits"
	"slices"
	"time"
)

// recentTicks is the length of Stats.Recent: ten seconds at the default rate.
const recentTicks = 600

// A meter adds up steps in a fixed amount of memory.
type meter struct {
	ticks, failed, skipped, dropped               int64
	doneCommands, failedCommands, refusedCommands int64
	isolatedFailures                              int64

	commands, commit Timing
	worst            time.Duration
	lengths          histogram
	recent           [recentTicks]sample // a ring

	failedTicks, panics throttle
}

// An account holds the figures of one subsystem, and passes to its replacement.
type account struct {
	Timing
	failures throttle
	wrote    []string // components
}

// A sample is a tick whose subsystems are in the order of the plan that it had.
type sample struct {
	TickTime
	version int64
	plan    *plan
}

// record counts a step that began, and returns what is to be logged of it.
func (m *meter) record(s *step, err error) []logEntry {
	for i, p := range s.plan.parts {
		p.account.wrote = union(p.account.wrote, s.turns[i].wrote)
	}
	entries := m.recordCommands(s, err)
	switch {
	case s.kind != wholeTick:
	case err != nil:
		m.failed++
		if n := m.failedTicks.admit(); n > 0 {
			entries = append(entries, logEntry{level: slog.LevelError, message: "tick failed", tick: s.number, failures: n, err: err})
		}
	default:
		m.recordTimes(s)
		entries = append(entries, m.recordIsolated(s)...)
	}
	if err == nil {
		m.dropped += s.dropped
	}
	return entries
}

func union(set, more []string) []string {
	if slices.Equal(set, more) {
		return set
	}
	for _, name := range more {
		if !slices.Contains(set, name) {
			set = append(set, name)
		}
	}
	return set
}

func (m *meter) recordCommands(s *step, err error) (entries []logEntry) {
	for _, c := range s.calls {
		if c.err == nil && err == nil {
			m.doneCommands++
			continue
		}
		m.failedCommands++
		if !errors.Is(c.err, ErrPanic) {
			continue
		}
		if n := m.panics.admit(); n > 0 {
			entries = append(entries, logEntry{slog.LevelError, "command panicked", s.number, c.name, n, c.err})
		}
	}
	return entries
}

func (m *meter) recordIsolated(s *step) (entries []logEntry) {
	for i, p := range s.plan.parts {
		failure := s.turns[i].failure
		if failure == nil {
			continue
		}
		m.isolatedFailures++
		p.account.Failures++
		p.account.LastFailure = failure
		p.account.LastFailedTick = s.number
		if n := p.account.failures.admit(); n > 0 {
			entries = append(entries, logEntry{slog.LevelWarn, "isolated subsystem failed", s.number, p.name, n, failure})
		}
	}
	return entries
}

func (m *meter) recordTimes(s *step) {
	m.commands.add(s.commandTime)
	m.commit.add(s.commitTime)
	slot := &m.recent[m.ticks%recentTicks]
	tick := TickTime{
		Number:     s.number,
		Start:      s.start,
		Duration:   s.commandTime + s.commitTime,
		Commands:   s.commandTime,
		Subsystems: slices.Grow(slot.Subsystems[:0], len(s.turns)),
		Commit:     s.commitTime,
	}
	for i, p := range s.plan.parts {
		spent := s.turns[i].time
		p.account.add(spent)
		tick.Duration += spent
		tick.Subsystems = append(tick.Subsystems, spent)
	}
	*slot = sample{tick, s.version, s.plan}
	m.lengths.add(tick.Duration)
	m.worst = max(m.worst, tick.Duration)
	m.ticks++
}

// copyRecent returns the recent ticks, with each subsystem's time in the column that it has now.
func (m *meter) copyRecent(columns map[*account]int) []TickTime {
	samples := slices.Clone(m.recent[:min(m.ticks, recentTicks)])
	// Steps on several goroutines may finish in another order than they committed, and a rewind repeats numbers.
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.version, b.version) })
	recent := slices.Grow([]TickTime(nil), len(samples))
	cells := make([]time.Duration, len(samples)*len(columns))
	for _, s := range samples {
		width := 0
		for i, p := range s.plan.parts {
			if column, stays := columns[p.account]; stays {
				cells[column] = s.Subsystems[i]
				width = max(width, column+1)
			}
		}
		s.Subsystems = cells[:width:width]
		cells = cells[width:]
		recent = append(recent, s.TickTime)
	}
	return recent
}

func (t *Timing) add(d time.Duration) {
	t.Total += d
	t.Last = d
	t.Worst = max(t.Worst, d)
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
			seen += count
			if 2*seen >= total {
				return time.Duration(lead<<shift + 1<<shift/2)
			}
		}
	}
	return 0
}
