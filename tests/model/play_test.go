package model

import (
	"flag"
	"fmt"
	"hash"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

var (
	first = flag.Uint64("first", 1, "the first seed to play")
	seeds = flag.Uint64("seeds", 2, "how many seeds to play")
	steps = flag.Int("steps", 120, "transactions for each seed")
)

// A player does the same to a world and to its model.
type player struct {
	*testing.T
	*rand.Rand
	*bound
	path    string
	options store.Options

	committed world
	version   int64
	draft
	events    []event
	watches   [3]watch
	readers   []reader
	bookmarks []bookmark

	careless bool // this transaction may break rules
	recent   [6]handle
	serial   int
	log      []string       // of this transaction
	seen     hash.Hash64    // of everything whose order is the store's choice
	tally    map[string]int // what has happened
}

func TestAgainstModel(t *testing.T) {
	tally := map[string]int{}
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			dir := t.TempDir()
			inMemory := play(t, seed, store.Memory, store.Options{Goroutines: 1}, tally)
			for i, o := range []store.Options{{Goroutines: 2}, {Goroutines: 8, SaveEvery: 5 * time.Millisecond}} {
				saved := play(t, seed, filepath.Join(dir, fmt.Sprint(i, ".db")), o, tally)
				for step := range saved {
					if saved[step] != inMemory[step] {
						t.Fatalf("step %d saw another order with SaveEvery %v than in memory", step, o.SaveEvery)
					}
				}
			}
		})
	}
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		t.Log(what, tally[what])
	}
	for _, what := range []string{"Update committed", "Update broke a rule", "Try committed", "Try broke a rule", "Try panicked", "reopened",
		"unloaded", "loaded", "compacted", "rewound"} {
		if tally[what] == 0 && *seeds > 1 && !t.Failed() {
			t.Errorf("never happened: %s", what)
		}
	}
}

// play returns, for each step, a hash of all the orders so far.
func play(t *testing.T, seed uint64, path string, o store.Options, tally map[string]int) (orders []uint64) {
	p := &player{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), path: path, options: o, seen: fnv.New64a(), tally: tally, serial: 10}
	var err error
	p.options.Schema, err = newSchema()
	p.must(err)
	p.options.TreeCapacity = 2 + p.IntN(8)
	p.committed, p.version = world{map[handle]*entity{}, map[handle]*entity{}, 1}, 1
	p.now = p.committed
	p.open()
	defer func() { p.close() }()
	p.update(p.populate)
	for range *steps {
		p.careless = p.oneIn(2)
		p.update(func() { p.act(1 + p.IntN(10)) })
		p.must(p.View(func(tx *store.Tx) error { p.compare(tx, p.committed); return nil }))
		p.pollSets()
		p.pollReaders()
		p.travel()
		if p.oneIn(30) {
			p.compact()
		}
		if p.oneIn(40) {
			p.reopen()
		}
		orders = append(orders, p.seen.Sum64())
	}
	return orders
}

func (p *player) note(format string, args ...any) {
	p.log = append(p.log, strings.Repeat("  ", p.depth)+fmt.Sprintf(format, args...))
}

func (p *player) saw(order any) { fmt.Fprint(p.seen, order) }

func (p *player) fail(format string, args ...any) {
	p.Helper()
	p.Fatalf("%s, version %d: %.3000s\nthe last transaction:\n%s", p.path, p.version, fmt.Sprintf(format, args...), strings.Join(p.log, "\n"))
}

func (p *player) must(err error) {
	if err != nil {
		p.Helper()
		p.fail("%v", err)
	}
}

func (p *player) open() {
	w, err := store.Open(p.path, p.options)
	p.must(err)
	p.bound = bind(w)
	p.observe()
	p.newSets()
}

func (p *player) close() {
	for _, r := range p.readers {
		r.stop()
	}
	p.readers = nil
	p.dropBookmarks()
	if !p.Failed() {
		p.must(p.Close())
	}
}

// populate fills three pages, most of them thinly.
func (p *player) populate() {
	for i := range 600 {
		p.spawn()
		if i%256 < 70 || p.oneIn(8) {
			for range 4 {
				p.set(p.now.next-1, p.kind())
			}
		}
	}
}

// reopen first reads the file as a crash would leave it. A world in memory only forgets its transient rows.
func (p *player) reopen() {
	want := p.committed.reopened()
	p.tally["reopened"]++
	p.careless = false
	if p.path == store.Memory {
		p.update(func() {
			for h := range want.entities {
				p.tables[focus].set(p.tx, h, want.rows(h, focus))
			}
			p.now = want
		})
		for _, r := range p.readers {
			r.stop()
		}
		p.readers = nil
		p.dropBookmarks()
		p.newSets()
		return
	}
	p.must(p.Flush())
	beside, err := store.Open(p.path, store.Options{ReadOnly: true})
	p.must(err)
	p.must(beside.View(func(tx *store.Tx) error { p.compareRows(bind(beside), tx, want); return nil }))
	p.must(beside.Close())
	p.close()
	p.committed, p.now = want, want
	p.open()
}
