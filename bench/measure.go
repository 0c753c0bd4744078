package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/ecsql/ecsql/schema"
)

// row is one line of the table. Its measure sets up, and usually ends in [trial.compare].
type row struct {
	name    string
	target  target
	measure func(*trial) (result, error)
}

// effort says how much to measure.
type effort struct {
	quick  bool
	rounds int
}

func (r row) run(e effort) (result, error) {
	dir, err := os.MkdirTemp("", "ecsql-bench-")
	if err != nil {
		return result{}, err
	}
	t := &trial{effort: e, dir: dir}
	got, err := r.measure(t)
	for _, c := range t.closers {
		err = errors.Join(err, c.Close())
	}
	return got, errors.Join(err, os.RemoveAll(dir))
}

// trial is one measurement of one row.
type trial struct {
	effort
	dir string // empty at first, and removed afterwards

	healthStorage schema.Storage // if it is not persistent

	turn    time.Duration // for which one work is repeated, if the usual is too short
	settle  []work        // runs before each turn, untimed
	closers []io.Closer
}

// size returns the full size of something, or a hundredth of it under -quick.
func (t *trial) size(full int) int {
	if t.quick {
		return max(full/100, 1)
	}
	return full
}

// work is one repetition of what is timed.
type work func() error

// compare returns the median time of a call of each.
func (t *trial) compare(ours, baseline work) (result, error) {
	times, err := t.medians(ours, baseline)
	if err != nil {
		return result{}, err
	}
	return result{times[0], times[1], inSeconds}, nil
}

// per turns the figures of a batch into those of one of its n items.
func (r result) per(n int) result {
	return result{r.ours / float64(n), r.baseline / float64(n), r.unit}
}

// medians returns the median seconds of a call of each work. The works take
// turns, so that a busy moment of the machine falls on all of them. The first
// round only warms up.
func (t *trial) medians(works ...work) ([]float64, error) {
	samplers := make([]sampler, len(works))
	for i, w := range works {
		samplers[i] = w.sample
	}
	return t.interleave(samplers...)
}

// compareAfter is compare for works that each need an untimed step before every call.
func (t *trial) compareAfter(ourStep, ours, theirStep, baseline work) (result, error) {
	times, err := t.interleave(ours.after(ourStep), baseline.after(theirStep))
	if err != nil {
		return result{}, err
	}
	return result{times[0], times[1], inSeconds}, nil
}

// A sampler repeats a work for at least the length of a turn, and returns its mean seconds.
type sampler func(turn time.Duration) (float64, error)

func (t *trial) interleave(works ...sampler) ([]float64, error) {
	rounds, turn := t.rounds, cmp.Or(t.turn, 30*time.Millisecond)
	if t.quick {
		rounds, turn = 1, 0
	}
	samples := make([][]float64, len(works))
	for range 1 + rounds {
		for i, w := range works {
			for _, settle := range t.settle {
				if err := settle(); err != nil {
					return nil, err
				}
			}
			runtime.GC() // so that no work pays for another's garbage
			seconds, err := w(turn)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], seconds)
		}
	}
	medians := make([]float64, len(works))
	for i := range samples {
		medians[i] = quantile(samples[i][1:], 0.5)
	}
	return medians, nil
}

func (w work) after(step work) sampler {
	return func(turn time.Duration) (float64, error) {
		var spent time.Duration
		for calls := 1; ; calls++ {
			err := step()
			start := time.Now()
			err = errors.Join(err, w())
			if err != nil {
				return 0, err
			}
			spent += time.Since(start)
			if spent > turn {
				return spent.Seconds() / float64(calls), nil
			}
		}
	}
}

func (w work) sample(turn time.Duration) (float64, error) {
	start := time.Now()
	// The clock is read ever more rarely, so it adds nothing to a short work.
	for calls := 0; ; {
		for range 1 + calls/4 {
			if err := w(); err != nil {
				return 0, err
			}
			calls++
		}
		if elapsed := time.Since(start); elapsed > turn {
			return elapsed.Seconds() / float64(calls), nil
		}
	}
}

// quantile returns the sample that a share q of the samples are below.
func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}

// liveHeap returns the bytes of the heap that are reachable.
func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // A sync.Pool outlives one.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
