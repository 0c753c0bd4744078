package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// printSummary prints what a run did, and where its time went.
func (r *run) printSummary(before store.Stats, loop *subsystems.Loop, elapsed time.Duration) error {
	after := loop.Stats()
	var text strings.Builder
	fmt.Fprintf(&text, "ticks:     %d in %.2f s, now at tick %d\n", after.Ticks, elapsed.Seconds(), after.Tick)
	fmt.Fprintf(&text, "entities:  %d, from %d\n", after.Entities, before.Entities)
	if after.Ticks > 0 {
		fmt.Fprintf(&text, "tick time: median %s, worst %s\n", milliseconds(after.Median), milliseconds(after.Worst))
		r.writeRemarks(&text, after, loop.SharedComponents())
		commit := after.Commit
		commit.Name = "(commit)"
		writeTimings(&text, append(slices.Clone(after.Subsystems), commit), after.Ticks)
	}
	_, err := fmt.Print(text.String())
	return err
}

// writeRemarks writes a line for each thing that the game's maker may want to change.
func (r *run) writeRemarks(text *strings.Builder, stats subsystems.Stats, shared map[string][]string) {
	remark := func(label, format string, args ...any) {
		fmt.Fprintf(text, "%-10s %s\n", label+":", output.Escape(fmt.Sprintf(format, args...)))
	}
	if stats.Skipped > 0 {
		remark("behind", "%d ticks were given up, so the game ran slower than its rate", stats.Skipped)
	}
	for _, t := range stats.Subsystems {
		if t.Failures > 0 {
			remark("isolated", "%s failed %s, last at tick %d: %v", t.Name, output.Count(t.Failures, "time", "times"), t.LastFailedTick, t.LastFailure)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		remark("shared", "%s is written by %s", name, strings.Join(shared[name], ", "))
	}
	if r.store.InterpretSQL {
		remark("sql", "all interpreted, as --interpret asks")
		return
	}
	for _, statement := range stats.Interpreted {
		remark("sql", "%v", statement)
	}
}

func writeTimings(text *strings.Builder, timings []subsystems.Timing, ticks int64) {
	width := len("subsystem")
	var total time.Duration
	for _, t := range timings {
		width = max(width, runewidth.StringWidth(output.Escape(t.Name)))
		total += t.Total
	}
	line := func(name, mean, worst, share string) {
		fmt.Fprintf(text, "%s  %11s  %11s  %5s\n", runewidth.FillRight(output.Escape(name), width), mean, worst, share)
	}
	text.WriteByte('\n')
	line("subsystem", "mean", "worst", "share")
	for _, t := range timings {
		share := fmt.Sprintf("%.0f%%", 100*float64(t.Total)/float64(max(total, 1)))
		line(t.Name, milliseconds(t.Total/time.Duration(ticks)), milliseconds(t.Worst), share)
	}
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }
