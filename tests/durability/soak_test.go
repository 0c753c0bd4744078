package durability

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

// A footprint is what a world could leak. Descriptors and resident memory, which includes SQLite's, are 0 but on Linux.
type footprint struct {
	HeapKB, ResidentKB, Goroutines, Descriptors, FileKB, WALKB int64
}

func footprintOf(path string) footprint {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // The first leaves what pools hold.
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	statm, _ := os.ReadFile("/proc/self/statm")
	var size, resident int64
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return footprint{
		int64(memory.HeapAlloc >> 10), resident * int64(os.Getpagesize()) >> 10, int64(runtime.NumGoroutine()),
		int64(len(descriptors)), sizeOf(path) >> 10, sizeOf(path+"-wal") >> 10,
	}
}

// staysFlat runs work in ten parts, and fails the test if the footprint outgrows what it was after the second.
func staysFlat(t *testing.T, path string, part func()) {
	var early footprint
	for n := 1; n <= 10; n++ {
		part()
		now := footprintOf(path)
		t.Logf("%3d%%: %+v", 10*n, now)
		if n <= 2 {
			early = now
		} else if now.HeapKB > early.HeapKB+2<<10 || now.ResidentKB > 2*early.ResidentKB+64<<10 || now.Goroutines > early.Goroutines+2 ||
			now.Descriptors > early.Descriptors+2 || now.FileKB > early.FileKB+512 || now.WALKB > 96<<10 {
			t.Fatalf("the footprint grew from %+v to %+v", early, now)
		}
	}
}

// follow reads a running game as a renderer does, until told to stop.
func follow(g *game, set *store.EntitySet, stop *atomic.Bool) error {
	for ; !stop.Load(); time.Sleep(5 * time.Millisecond) {
		err := g.View(func(tx *store.Tx) error {
			var members int
			set.ApplyIn(tx)
			if err := tx.Get(&members, "SELECT count(*) FROM heat WHERE :tick >= ?", -tx.Counters().Tick); err != nil || members == set.Len() {
				return err
			}
			return fmt.Errorf("at tick %d the set has %d members, and SQL counts %d", tx.Counters().Tick, set.Len(), members)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func TestSoak(t *testing.T) {
	for _, way := range []string{"default", "SaveEvery"} {
		t.Run(way, func(t *testing.T) {
			path := newPath(t)
			g := playing(t, path, ways[way], 0)
			followed, forgotten := store.NewEntitySet(g.World, store.With(g.heat), g.position), store.NewEntitySet(g.World, store.Condition{})
			defer followed.Close()
			defer forgotten.Close()
			_, err := forgotten.Apply()
			must(t, err)
			defer g.health.Observe(func(store.Change[health]) {})()
			reader := playing(t, path, store.Options{ReadOnly: true}, 0)
			staysFlat(t, path, func() {
				var stop atomic.Bool
				var follower sync.WaitGroup
				var followErr error
				follower.Go(func() { followErr = follow(g, followed, &stop) })
				err := g.steps(*ticks / 10)
				stop.Store(true)
				follower.Wait()
				must(t, errors.Join(err, followErr, g.Flush(), reader.Refresh()))
				want, _ := momentOf(g.World)
				if got, _ := momentOf(reader.World); got != want {
					t.Fatalf("the file is at %+v, and memory at %+v", got, want)
				}
			})
		})
	}
}

func TestSoakOfOpens(t *testing.T) {
	path := newPath(t)
	options := []store.Options{ways["default"], ways["SaveEvery"]}
	staysFlat(t, path, func() {
		for n := range *opens / 10 {
			g, err := openGame(path, options[n%2])
			must(t, err)
			reader, err := openGame(path, store.Options{ReadOnly: true})
			must(t, err)
			sql := func(tx *store.Tx) error { return tx.Get(new(int), "SELECT count(*) FROM near(0, 0, 5)") }
			must(t, errors.Join(g.step(), g.Update(sql), g.View(sql), reader.View(sql), reader.Close(), g.Close()))
		}
	})
	last := int64(*opens / 10 * 10)
	new(oracle).expect(t, path, last, last)
}
