package durability

import (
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

// A traveller plays the roaming game for ever in a file that keeps its history, and now and then goes back some ticks.
// It says what it begins, and each version once it is committed and once it is known to be saved.
type traveller struct {
	*game
	path   string
	random *rand.Rand
}

func travel(path string, o store.Options, seed string) error {
	go func() { waitForParent(); os.Exit(1) }()
	n, err := strconv.ParseUint(seed, 10, 64)
	t := traveller{path: path, random: rand.New(rand.NewPCG(n, 0))}
	for err == nil {
		fmt.Println("Open", 0)
		t.game, err = openRoaming(path, o)
		if err == nil {
			err = t.sit()
		}
	}
	return err
}

func (t *traveller) sit() error {
	fmt.Println("saved", t.Stats().Version)
	for {
		var err error
		switch t.random.IntN(12) {
		case 0:
			return t.do("Close", t.Close, "saved")
		case 1:
			err = t.do("Backup", func() error { return t.Backup(t.path + ".bak") }, "committed")
		case 2, 3:
			err = t.do("Flush", t.Flush, "saved")
		case 4, 5, 6, 7, 8:
			err = t.goBack()
		default:
			err = t.do("tick", t.step, "committed")
		}
		if err != nil {
			return err
		}
	}
}

func (t *traveller) do(name string, work func() error, outcome string) error {
	fmt.Println(name, 0)
	if err := work(); err != nil {
		return err
	}
	fmt.Println(outcome, t.Stats().Version)
	return nil
}

func (t *traveller) goBack() error {
	before := t.Snapshot()
	defer before.Close()
	for range 1 + t.random.IntN(3) {
		if err := t.do("tick", t.step, "committed"); err != nil {
			return err
		}
	}
	return t.do("Rewind", func() error { return t.Rewind(before) }, "committed")
}

// A journey is what a traveller reported before it was killed.
type journey struct {
	committed, saved int64
	began            string // last
}

// killTraveller starts one on a world that is at a version. It is killed in or just after one of the things that it begins.
func killTraveller(t *testing.T, path, way string, from int64, random *rand.Rand) journey {
	t.Helper()
	c := start(t, "traveller", path, way, strconv.FormatUint(random.Uint64(), 10))
	j := journey{committed: from, saved: from}
	left, delay := 1+random.IntN(10), random.Float64()
	for c.lines.Scan() {
		var word string
		var version int64
		_, err := fmt.Sscan(c.lines.Text(), &word, &version)
		must(t, err)
		switch word {
		case "saved":
			j.saved = version
			j.committed = version
		case "committed":
			j.committed = version
		default:
			j.began = word
			left--
			if left == 0 {
				time.Sleep(time.Duration(delay * float64(lengthOf(word))))
				must(t, c.Process.Kill())
			}
		}
	}
	c.kill()
	if left > 0 || c.stderr.Len() > 0 {
		t.Fatalf("the game ended by itself: %s", &c.stderr)
	}
	return j
}

// lengthOf returns about how long something takes that a traveller begins.
func lengthOf(word string) time.Duration {
	switch word {
	case "Open", "Backup":
		return 40 * time.Millisecond
	case "Close":
		return 10 * time.Millisecond
	}
	return 3 * time.Millisecond
}

func TestKillsWithHistoryUnloadsAndRewinds(t *testing.T) {
	for i, way := range slices.Sorted(maps.Keys(ways)) {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			const killsPerWorld = 24
			k := killer{oracle: oracle{roams: true}, way: way, random: rand.New(rand.NewPCG(*seed, uint64(i))), during: map[string]int{}}
			total := (*kills + i) / len(ways)
			for left := total; left > 0; left -= killsPerWorld {
				k.killOnOneWorld(t, min(left, killsPerWorld))
			}
			t.Logf("%d kills, during %v; at most %d reported commits were lost", total, k.during, k.lost)
		})
	}
}

// A killer kills travellers that save in one way, and checks what each leaves.
type killer struct {
	oracle
	way    string
	random *rand.Rand

	during map[string]int
	lost   int64
}

// firstTick is the one at which a world gets its first traveller.
const firstTick = 10

// killOnOneWorld kills so many, one after another, on a new world. Damage to the file's structure or to its history would
// stay, so those are checked only now and then, and at the end.
func (k *killer) killOnOneWorld(t *testing.T, kills int) {
	path := newPath(t)
	// Each tick is a second long, so the history has the hot values of every one.
	g := roaming(t, path, store.Options{History: time.Hour, SampleEvery: time.Second}, firstTick)
	version := g.Stats().Version
	must(t, g.Close())
	for n := range kills {
		j := killTraveller(t, path, k.way, version, k.random)
		k.during[j.began]++
		var tick int64
		version, tick = k.expectJourney(t, path, j)
		if n%8 == 4 {
			k.expectPast(t, path, tick-1-k.random.Int64N(firstTick-1))
		}
		if sizeOf(path+".bak") > 0 {
			_, err := k.verifyFile(path+".bak", store.Options{ReadOnly: true})
			must(t, errors.Join(err, os.Remove(path+".bak")))
		}
	}
	must(t, roaming(t, path, ways[k.way], 1).Close())
	k.expectPast(t, path, firstTick)
	must(t, os.RemoveAll(filepath.Dir(path)))
}

// expectJourney fails the test unless the file holds a whole tick, and a version that fits what its traveller reported.
func (k *killer) expectJourney(t *testing.T, path string, j journey) (version, tick int64) {
	t.Helper()
	w, err := store.Open(path, store.Options{ReadOnly: true})
	must(t, err)
	version = w.Stats().Version
	tick, err = k.verify(w)
	must(t, errors.Join(err, w.Close()))

	oldest := j.committed
	if ways[k.way].SaveEvery > 0 {
		oldest = j.saved
	}
	if version < oldest || version > j.committed+1 {
		t.Fatalf("the file is at version %d, not from %d to %d", version, oldest, j.committed+1)
	}
	k.lost = max(k.lost, j.committed-version)
	return version, tick
}

// expectPast fails the test unless the file is sound, and its history leads back to a tick.
func (k *killer) expectPast(t *testing.T, path string, tick int64) {
	t.Helper()
	must(t, errors.Join(store.Check(path)...))
	found, err := k.verifyFile(path, store.Options{At: store.AtTick(tick)})
	if err != nil || found != tick {
		t.Fatalf("the history gives tick %d for %d: %v", found, tick, err)
	}
}
