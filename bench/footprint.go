package main

import (
	"os"
	"runtime"
	"time"

	"github.com/ecsql/ecsql/store"
)

func footprintRows() []row {
	const componentBytes = 24 + 16 + 16
	return []row{
		{"heap an entity, of 1,000,000 with 56 B of components", figureAtMost(4*componentBytes + 64), measureHeap},
		{"heap an entity of a component that 1 in 100 has / all", atMost(1), compareSparseHeap},
		{"allocations a tick of 100,000 / of 10,000", atMost(1.5), compareAllocations},
		{"heap after 5,000,000 spawns and despawns / after 1,000,000", atMost(1.1), throughChurn(func(*game) (float64, error) { return liveHeap(), nil })},
		{"file after 5,000,000 spawns and despawns / after 1,000,000", atMost(1.1), throughChurn(fileSize)},
		{"WAL file after 5,000,000 spawns and despawns", figureAtMost(96 << 20), measureOldWAL},
		{"written a second at 60 Hz, each tick saved", target{}, measureWriting(store.Options{})},
		{"written a second at 60 Hz, SaveEvery", target{}, measureWriting(store.Options{SaveEvery: saveEvery})},
		{"written a second at 60 Hz, Fsync", target{}, measureWriting(store.Options{Fsync: true})},
		{"saved tick with Fsync / without", target{}, compareFsync},
	}
}

// heapOf returns the live heap, for each entity, of a world that has been moving for a while and saving in the background.
func (t *trial) heapOf(fill filler) (float64, error) {
	n, before := t.size(1_000_000), liveHeap()
	g, err := t.newGame(n, store.Options{SaveEvery: saveEvery}, fill)
	if err != nil {
		return 0, err
	}
	tick := g.tick(g.moveInRuns)
	for start := time.Now(); err == nil && time.Since(start) < time.Duration(t.size(2_000))*time.Millisecond; {
		err = tick()
	}
	return (liveHeap() - before) / float64(n), err
}

func measureHeap(t *trial) (result, error) {
	heap, err := t.heapOf(withHealth(1))
	return result{ours: heap, unit: inBytes}, err
}

func compareSparseHeap(t *trial) (result, error) {
	var heaps [3]float64
	for i, fill := range []filler{nil, withHealth(100), withHealth(1)} {
		n, before := t.size(1_000_000), liveHeap()
		if _, err := t.newGame(n, store.Options{}, fill); err != nil {
			return result{}, err
		}
		heaps[i] = (liveHeap() - before) / float64(n)
	}
	return result{heaps[1] - heaps[0], heaps[2] - heaps[0], inBytes}, nil
}

func compareAllocations(t *trial) (result, error) {
	var counts [2]float64
	for i, n := range []int{100_000, 10_000} {
		g, err := t.newGame(t.size(n), store.Options{SaveEvery: time.Hour}, nil)
		if err != nil {
			return result{}, err
		}
		const ticks = 100
		var before, after runtime.MemStats
		tick := g.tick(g.moveInRuns)
		for _, stats := range []*runtime.MemStats{&before, &after} { // The first round warms up.
			for range ticks {
				if err := tick(); err != nil {
					return result{}, err
				}
			}
			runtime.ReadMemStats(stats)
		}
		counts[i] = float64(after.Mallocs-before.Mallocs) / ticks
	}
	return result{counts[0], counts[1], "times"}, nil
}

func throughChurn(measure func(*game) (float64, error)) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		g, err := t.newGame(t.size(100_000), store.Options{SaveEvery: saveEvery}, nil)
		var figures [2]float64
		for i, count := range []int{1_000_000, 4_000_000} {
			if err == nil {
				err = g.churn(t.size(count))
			}
			if err == nil {
				figures[i], err = measure(g)
			}
		}
		return result{figures[1], figures[0], inBytes}, err
	}
}

func sizeOf(path string) (float64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return float64(info.Size()), nil
}

func fileSize(g *game) (float64, error) { return sizeOf(g.path) }

func measureOldWAL(t *trial) (result, error) {
	got, err := throughChurn(func(g *game) (float64, error) { return sizeOf(g.path + "-wal") })(t)
	return result{ours: got.ours, unit: inBytes}, err
}

func measureWriting(o store.Options) func(*trial) (result, error) {
	return func(t *trial) (result, error) {
		g, err := t.newGame(t.size(100_000), o, nil)
		if err != nil {
			return result{}, err
		}
		start := time.Now()
		_, err = atSixtyHertz(t.size(300), g.tick(g.moveInRuns))
		return result{ours: float64(g.Stats().BytesWritten) / time.Since(start).Seconds(), unit: inBytes}, err
	}
}

func compareFsync(t *trial) (result, error) {
	var works []work
	for _, fsync := range []bool{true, false} {
		g, err := t.newGame(t.size(100_000), store.Options{Fsync: fsync}, nil)
		if err != nil {
			return result{}, err
		}
		works = append(works, g.tick(g.moveInRuns))
	}
	t.turn = saveEvery
	return t.compare(works[0], works[1])
}
