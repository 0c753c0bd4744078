// Command bench measures ecsql against baselines and prints one table of ratios.
//
//	go run .                  every row
//	go run . -run 'nearest'   the rows whose names match
//	go run . -quick           tiny sizes, to check that the rows run
//	go run . -capacities      the quad tree at several capacities
//
// It fails if a row cannot run, but not if one misses its target, since timings
// depend on the machine. To add rows, return them from a function in a file of
// their own and list it in allRows.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
)

func allRows() []row {
	return slices.Concat(
		tickRows(),
		readRows(),
		writeRows(),
		sqlRows(),
		untidyRows(),
		growthRows(),
		gameDataRows(),
		timeRows(),
		unloadedRows(),
		footprintRows(),
		spaceRows(),
		collisionRows(),
		explorerRows(),
		commandRows(),
		mirrorRows(),
		zoneRows(),
	)
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if job := os.Getenv(peakVariable); job != "" {
		return runPeakJob(job)
	}
	defer removeRealms()
	pattern := flag.String("run", "", "measure only the rows whose names match this `regexp`")
	quick := flag.Bool("quick", false, "use tiny sizes, only to check that the rows run")
	rounds := flag.Int("rounds", 15, "how many turns each side of a row takes")
	capacities := flag.Bool("capacities", false, "print the quad tree's table of capacities instead")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; select rows with -run", flag.Arg(0))
	}
	if *rounds < 1 {
		return fmt.Errorf("-rounds is %d, and must be at least 1", *rounds)
	}
	e := effort{quick: *quick, rounds: *rounds}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	if *capacities {
		return printCapacities(os.Stdout, &trial{effort: e})
	}
	rows, err := selectRows(allRows(), *pattern)
	if err != nil {
		return err
	}
	return printRows(os.Stdout, rows, e)
}

func selectRows(rows []row, pattern string) ([]row, error) {
	names, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return !names.MatchString(r.name) })
	if len(rows) == 0 {
		return nil, fmt.Errorf("-run: no row's name matches %q", pattern)
	}
	return rows, nil
}

// printRows writes a Markdown table, each line as soon as it is measured.
func printRows(w io.Writer, rows []row, e effort) error {
	width := len("row")
	for _, r := range rows {
		width = max(width, len(r.name))
	}
	t := table{w, []int{width, 10, 10, 14, 20, 5}}
	t.header("row", "ours", "baseline", "ratio", "target", "holds")
	var failures []error
	for _, r := range rows {
		got, err := r.run(e)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
			t.line(r.name, "", "", "", "", "ERROR")
			continue
		}
		ratio, goal, holds := r.target.judge(got)
		if e.quick {
			holds = "" // targets are for the full sizes
		}
		t.line(r.name, got.unit.format(got.ours), got.formatBaseline(), ratio, goal, holds)
	}
	return errors.Join(failures...)
}
