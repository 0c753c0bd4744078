package durability

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

// victim plays for ever, in sittings of the given number of ticks, and says what it has done and what it begins.
func victim(path string, o store.Options, sitting string) error {
	go func() { waitForParent(); os.Exit(1) }()
	length, err := strconv.Atoi(sitting)
	for err == nil {
		err = sit(path, o, length)
	}
	return err
}

func sit(path string, o store.Options, length int) error {
	fmt.Println("Open", 0)
	g, err := openGame(path, o)
	if err != nil {
		return err
	}
	fmt.Println("opened", g.tick())
	for range length {
		if err := g.step(); err != nil {
			return err
		}
		fmt.Println("tick", g.tick())
		if g.tick()%37 == 0 {
			if err := g.Flush(); err != nil {
				return err
			}
			fmt.Println("flushed", g.tick())
		}
	}
	fmt.Println("Backup", g.tick())
	if err := g.Backup(path + ".bak"); err != nil {
		return err
	}
	fmt.Println("Close", g.tick())
	if err := g.Close(); err != nil {
		return err
	}
	fmt.Println("flushed", g.tick())
	return nil
}

// A life is what a victim reported before it was killed.
type life struct {
	played, flushed int64
	last            string // the word of its last line
}

// killAt starts a victim on a world that is at a tick, and kills it some time after the nth line with a word.
func killAt(t *testing.T, path, way string, from int64, sitting int, word string, n int, delay time.Duration) life {
	t.Helper()
	c := start(t, "victim", path, way, strconv.Itoa(sitting))
	l := life{from, from, "Open"}
	for c.lines.Scan() {
		var tick int64
		_, err := fmt.Sscan(c.lines.Text(), &l.last, &tick)
		must(t, err)
		switch l.last {
		case "opened":
			if tick != l.played {
				t.Fatalf("the game opened at tick %d, where a reader found %d", tick, l.played)
			}
		case "tick":
			l.played = tick
		case "flushed":
			l.flushed = tick
		}
		if l.last == word {
			n--
			if n == 0 {
				time.Sleep(delay)
				must(t, c.Process.Kill())
			}
		}
	}
	c.kill()
	if n > 0 || c.stderr.Len() > 0 {
		t.Fatalf("the game ended by itself: %s", &c.stderr)
	}
	return l
}

func killAtRandom(t *testing.T, random *rand.Rand, path, way string, from int64) life {
	t.Helper()
	delay := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	switch sitting := 1 + random.IntN(60); random.IntN(20) {
	case 0, 1, 2, 3, 4:
		return killAt(t, path, way, from, sitting, "Open", 1, delay(20*time.Millisecond))
	case 5, 6, 7, 8:
		return killAt(t, path, way, from, sitting, "Close", 1, delay(8*time.Millisecond))
	case 9:
		return killAt(t, path, way, from, sitting, "Backup", 1, delay(20*time.Millisecond))
	case 10: // long enough for the WAL to start over
		return killAt(t, path, way, from, 1000, "tick", 1+random.IntN(600), delay(time.Millisecond))
	default:
		return killAt(t, path, way, from, 1000, "tick", sitting, delay(time.Millisecond))
	}
}

// checkpointed reads from a dead game's -shm file how many frames of its WAL a checkpoint had moved, and had set out to.
func checkpointed(path string) (done, begun int) {
	index, _ := os.ReadFile(path + "-shm")
	if len(index) < 132 {
		return 0, 0
	}
	return int(binary.NativeEndian.Uint32(index[96:])), int(binary.NativeEndian.Uint32(index[128:]))
}

func TestKills(t *testing.T) {
	t.Parallel() // It mostly waits for its victims.
	const killsPerWorld = 25
	var o oracle
	random := newRandom()
	for i, way := range slices.Sorted(maps.Keys(ways)) {
		t.Run(way, func(t *testing.T) {
			path, during := newPath(t), map[string]int{}
			var tick, lost int64
			for n := range (*kills + i) / len(ways) {
				if n > 0 && n%killsPerWorld == 0 {
					finish(t, &o, path, tick)
					must(t, errors.Join(os.RemoveAll(filepath.Dir(path)), os.Mkdir(filepath.Dir(path), 0o755)))
					tick = 0
				}
				crashed := sizeOf(path+"-wal") > 0
				l := killAtRandom(t, random, path, way, tick)
				during[phaseOf(l, path, crashed)]++
				if store.Locked(path) {
					t.Fatal("a dead game holds its lock")
				} else if sizeOf(path) == 0 && l.played == 0 && l.last == "Open" {
					continue // It had not created the world yet.
				}
				oldest := l.played
				if ways[way].SaveEvery > 0 {
					oldest = l.flushed
				}
				tick = o.expect(t, path, oldest, l.played+1)
				lost = max(lost, l.played-tick)
				if sizeOf(path+".bak") > 0 {
					o.expect(t, path+".bak", 0, l.played)
				}
			}
			finish(t, &o, path, tick)
			t.Logf("killed during %v; at most %d reported ticks were lost", during, lost)
		})
	}
}

func phaseOf(l life, path string, crashed bool) string {
	switch done, begun := checkpointed(path); {
	case l.last == "Open" && crashed:
		return "recovery"
	case l.last == "Open" || l.last == "Close" || l.last == "Backup":
		return l.last
	case begun > done:
		return "checkpoint"
	}
	return "play"
}

// finish plays a world on to its end, which must be the undisturbed one in a single file.
func finish(t *testing.T, o *oracle, path string, tick int64) {
	t.Helper()
	must(t, playing(t, path, store.Options{}, 10).Close())
	o.expect(t, path, tick+10, tick+10)
	if sizeOf(path+"-wal") > 0 || store.Locked(path) {
		t.Fatalf("Close left %s", names(t, path))
	}
}

func TestResumingGivesTheDigestOfOneRun(t *testing.T) {
	var o oracle
	for way, options := range ways {
		if options.Fsync {
			continue
		}
		t.Run(way, func(t *testing.T) {
			path := newPath(t)
			for range 2 {
				must(t, playing(t, path, options, 300).Close())
			}
			o.expect(t, path, 600, 600)
		})
	}
}

// One save may span any number of versions, in which a slot has had several entities and an entity several slots.
func TestSavesThatSpanManyTicks(t *testing.T) {
	var o oracle
	path, random := newPath(t), newRandom()
	g := playing(t, path, store.Options{SaveEvery: time.Hour}, 0)
	for range 25 {
		must(t, errors.Join(g.steps(1<<random.IntN(8)), g.Flush()))
		o.expect(t, path, g.tick(), g.tick())
	}
}
