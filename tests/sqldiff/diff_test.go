package sqldiff

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var (
	first  = flag.Uint64("first", 1, "the seed of the first random world")
	worlds = flag.Uint64("worlds", 10, "how many random worlds to try, with 200 statements each")
)

func TestLiveTablesAgreeWithPlainOnes(t *testing.T) {
	s, err := schema.New(components()...)
	if err != nil {
		t.Fatal(err)
	}
	tried, fruitful := map[string]int{}, map[string]int{}
	for seed := *first; seed < *first+*worlds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newPair(t, s, seed)
			p.count = func(st statement, rows int) { tried[st.kind]++; fruitful[st.kind] += min(rows, 1) }
			p.play()
		})
	}
	for kind, n := range tried {
		if t.Logf("%s: %d statements, of which %d found or wrote rows", kind, n, fruitful[kind]); n > 50 && fruitful[kind] < n/20 {
			t.Errorf("too few statements of the kind %s do anything", kind)
		}
	}
}

// A pair is a world and its plain copy.
type pair struct {
	*generator
	t     *testing.T
	world *store.World
	plain plain
	count func(st statement, rows int)
}

func newPair(t *testing.T, s *schema.Schema, seed uint64) *pair {
	w, err := store.Open(store.Memory, store.Options{Schema: s, TreeCapacity: 2})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	p := &pair{generator: &generator{Rand: rand.New(rand.NewPCG(seed, 0)), tables: tablesOf(s)}, t: t, world: w, plain: openPlain(t, s)}
	// A few entities are left on several pages, and the newest take the lowest slots.
	p.must(w.Update(func(tx *store.Tx) error {
		for range 600 {
			tx.Spawn()
		}
		_, err := tx.Exec("DELETE FROM entity WHERE handle % 60 <> 2")
		return err
	}))
	p.must(w.Update(func(tx *store.Tx) error {
		for range 6 {
			tx.Spawn()
		}
		p.must(tx.Select(&p.handles, "SELECT handle FROM entity"))
		var script []string
		for _, t := range p.tables[:len(p.tables)-1] {
			script = append(script, p.population(t)...)
		}
		for _, h := range p.handles {
			p.plain.must(fmt.Sprintf("INSERT INTO entity VALUES (%d)", h))
		}
		p.plain.must(strings.Join(script, ";"))
		_, err := tx.Exec(strings.Join(script, ";"))
		return err
	}))
	return p
}

func (p *pair) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// play mixes reads and writes in drafts, and reads what was committed.
func (p *pair) play() {
	for range 8 {
		p.must(p.world.Update(func(tx *store.Tx) error {
			for range 9 {
				p.compareWrite(tx, p.write())
				p.compareRows(tx, p.query(), "")
			}
			return nil
		}))
		p.must(p.world.View(func(tx *store.Tx) error {
			for range 7 {
				p.compareRows(tx, p.query(), "")
			}
			p.compareTables(tx, "a commit", p.tables)
			return nil
		}))
	}
}

func (p *pair) compareRows(tx *store.Tx, st statement, after string) {
	want, plainErr := read(p.plain.Queryx(st.text))
	var got []string
	err := tx.Try(func(tx *store.Tx) (err error) { got, err = read(tx.Query(st.text)); return err })
	if err != nil || plainErr != nil {
		p.t.Fatalf("%s\nlive: %v\nplain: %v", st.text, err, plainErr)
	}
	if !st.ordered {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("%s%s\n(-plain +live)\n%s", after, st.text, cmp.Diff(want, got))
	} else if after == "" {
		p.count(st, len(got))
	}
}

func (p *pair) compareWrite(tx *store.Tx, st statement) {
	want, plainErr := p.plain.write(st)
	var got int64
	err := tx.Try(func(tx *store.Tx) error {
		result, err := tx.Exec(st.text)
		if err == nil {
			got, err = result.RowsAffected()
		}
		return err
	})
	if (err == nil) != (plainErr == nil) || err == nil && got != want {
		p.t.Fatalf("%s\nlive: %d rows, %v\nplain: %d rows, %v", st.text, got, err, want, plainErr)
	} else if err != nil {
		got = 0
	}
	p.count(st, int(got))
	p.compareTables(tx, st.text, slices.DeleteFunc(slices.Clone(p.tables), func(t table) bool { return t.name != st.target && st.target != "entity" }))
}

func (p *pair) compareTables(tx *store.Tx, after string, tables []table) {
	for _, t := range tables {
		columns := "*"
		if t.name == "entity" {
			columns = "handle"
		}
		p.compareRows(tx, statement{text: "SELECT " + columns + " FROM " + sqltext.Quote(t.name)}, "after "+after+"\n")
	}
}
