package metrics

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func worldMetrics(out *output, s store.Stats) {
	out.gauge("tick", "The world's tick.", float64(s.Tick))
	out.gauge("version", "The number of commits that the world has had.", float64(s.Version))
	out.gauge("entities", "Entities in memory.", float64(s.Entities))
	components := out.family(prometheus.GaugeValue, "component_entities", "Entities in memory that have the component.", "component")
	for name, count := range s.Components {
		components(float64(count), name)
	}

	out.gauge("saved_version", "The version that the file holds.", float64(s.SavedVersion))
	out.counter("saves_total", "Saves that succeeded.", float64(s.Saves))
	out.counter("failed_saves_total", "Saves that failed.", float64(s.FailedSaves))
	out.counter("save_seconds_total", "Time spent saving.", s.SaveTime.Seconds())
	out.gauge("worst_save_seconds", "The longest save since the world was opened.", s.WorstSave.Seconds())
	out.counter("saved_rows_total", "Rows written to tables and to the journal.", float64(s.RowsWritten))
	out.counter("saved_bytes_total", "Bytes of the rows written.", float64(s.BytesWritten))
	out.gauge("wal_bytes", "The size of the write-ahead log.", float64(s.WALBytes))
}

func loopMetrics(out *output, s subsystems.Stats, paused bool) {
	pause := 0.0
	if paused {
		pause = 1
	}
	out.gauge("paused", "1 while the loop is paused.", pause)
	out.counter("ticks_total", "Ticks that were committed.", float64(s.Ticks))
	out.counter("failed_ticks_total", "Ticks that were undone.", float64(s.Failed))
	out.counter("skipped_ticks_total", "Ticks that were given up because the loop was behind.", float64(s.Skipped))
	out.counter("dropped_requests_total", "Requests to an entity that was dead or lacked the component.", float64(s.DroppedRequests))
	recentTicks(out, s.Recent)

	out.counter("commit_seconds_total", "Time spent committing ticks.", s.Commit.Total.Seconds())
	seconds := out.family(prometheus.CounterValue, "subsystem_seconds_total", "Time spent in the subsystem.", "subsystem")
	failures := out.family(prometheus.CounterValue, "isolated_failures_total", "Times that the subsystem failed alone.", "subsystem")
	for _, t := range s.Subsystems {
		seconds(t.Total.Seconds(), t.Name)
		failures(float64(t.Failures), t.Name)
	}

	out.gauge("queued_commands", "Commands that wait to be run.", float64(s.Queued))
	out.counter("command_seconds_total", "Time spent on commands in ticks.", s.Commands.Total.Seconds())
	commands := out.family(prometheus.CounterValue, "commands_total", "Commands, by what came of them.", "outcome")
	commands(float64(s.DoneCommands), "done")
	commands(float64(s.FailedCommands), "failed")
	commands(float64(s.RefusedCommands), "refused")
}

func recentTicks(out *output, ticks []subsystems.TickTime) {
	quantile := out.family(prometheus.GaugeValue, "recent_tick_seconds", "The length of the last 600 ticks.", "percentile")
	if len(ticks) == 0 {
		return
	}
	lengths := make([]float64, len(ticks))
	for i, t := range ticks {
		lengths[i] = t.Duration.Seconds()
	}
	slices.Sort(lengths)
	for _, percent := range []int{50, 99, 100} {
		rank := (len(lengths)*percent + 99) / 100
		quantile(lengths[rank-1], strconv.Itoa(percent))
	}
}
