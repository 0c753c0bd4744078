package subsystems

import (
	"time"

	"github.com/ecsql/ecsql/store"
)

// Stats is all that a game needs to watch itself: the world's figures, and the loop's since it was made. Times are of
// the ticks that were committed.
type Stats struct {
	store.Stats

	Ticks            int64 // committed
	Failed           int64 // undone
	Skipped          int64 // that Run gave up, being more than Options.MaxCatchUp behind
	DroppedRequests  int64 // to an entity that was dead or lacked the component
	IsolatedFailures int64 // of all subsystems, in the ticks that were committed

	Queued          int   // commands that wait to be run
	DoneCommands    int64 // committed
	FailedCommands  int64 // that ran and were undone, alone or with their tick
	RefusedCommands int64 // with ErrQueueFull

	Median time.Duration // of a whole tick, to within 1%
	Worst  time.Duration

	Commands   Timing   // of all that ran in ticks, without their handlers
	Subsystems []Timing // in the loop's order, without the named commands
	Commit     Timing   // checking the rules, the observers, and saving unless that is in the background

	Interpreted []store.Interpreted // the statements of SQL subsystems that are not compiled, in the loop's order

	Recent []TickTime // the last 600, oldest first
}

// A Timing is the time that one part of the ticks took, and how often it failed alone.
type Timing struct {
	Name  string
	Total time.Duration // in all ticks
	Last  time.Duration // in the latest
	Worst time.Duration // in any one

	Failures       int64 // of an isolated subsystem
	LastFailure    error
	LastFailedTick int64
}

// A TickTime is how long one tick took.
type TickTime struct {
	Number   int64
	Start    time.Time
	Duration time.Duration // the sum of the rest, and of the subsystems that were removed since

	Commands   time.Duration
	Subsystems []time.Duration // in the order of Stats.Subsystems, but for those that were appended later
	Commit     time.Duration
}

// Stats returns a copy of the figures. It does not wait for a tick, and a subsystem may call it.
func (l *Loop) Stats() Stats {
	world := l.world.Stats()
	l.mu.Lock()
	defer l.mu.Unlock()
	m := &l.meter
	stats := Stats{
		Stats:            world,
		Ticks:            m.ticks,
		Failed:           m.failed,
		Skipped:          m.skipped,
		DroppedRequests:  m.dropped,
		IsolatedFailures: m.isolatedFailures,
		Queued:           l.waiting.len(),
		DoneCommands:     m.doneCommands,
		FailedCommands:   m.failedCommands,
		RefusedCommands:  m.refusedCommands,
		Median:           min(m.lengths.median(m.ticks), m.worst),
		Worst:            m.worst,
		Commands:         m.commands,
		Commit:           m.commit,
	}
	stats.Commands.Name = "commands"
	stats.Commit.Name = "commit"
	columns := map[*account]int{}
	for _, p := range l.plan.parts {
		if p.command == nil {
			columns[p.account] = len(stats.Subsystems)
			stats.Subsystems = append(stats.Subsystems, p.account.Timing)
			stats.Interpreted = append(stats.Interpreted, p.interpreted...)
		}
	}
	stats.Recent = m.copyRecent(columns)
	return stats
}
