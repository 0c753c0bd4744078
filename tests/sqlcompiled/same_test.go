package sqlcompiled

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/store"
)

var (
	first  = flag.Uint64("first", 1, "the seed of the first random world")
	worlds = flag.Uint64("worlds", 8, "how many random worlds to try; each runs 100 statements five times")
)

// A round's statements run in several ticks, as a subsystem's do, and meet the rows that they have written.
const rounds, perRound, ticks = 20, 5, 5

// A tally counts the statements of all the worlds.
type tally struct{ all, compiled, abandoned, failed, fruitful int64 }

func TestCompiledStatementsGiveWhatSQLiteGives(t *testing.T) {
	options := gameOptions(t)
	var total tally
	for seed := *first; seed < *first+*worlds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { play(t, options, seed, &total) })
	}
	t.Logf("%d statements: %d ran compiled, %d were abandoned to SQLite, %d failed alike, %d found or wrote rows",
		total.all, total.compiled, total.abandoned, total.failed, total.fruitful)
	if total.compiled < total.all/2 || total.fruitful < total.all/3 || total.abandoned == 0 {
		t.Error("the statements test too little")
	}
}

func play(t *testing.T, options store.Options, seed uint64, total *tally) {
	compiled := open(t, options, seed)
	options.InterpretSQL = true
	interpreted := open(t, options, seed)
	g := &generator{dice: dice{rand.New(rand.NewPCG(seed, 2))}, rows: 60}
	if isDense(seed) {
		g.rows = 330
	}
	before := compiled.SQLStats()
	for range rounds {
		statements := make([]statement, perRound)
		for i := range statements {
			statements[i] = g.statement()
		}
		for range ticks {
			total.compare(t, statements, outcomes(t, compiled, statements), outcomes(t, interpreted, statements))
		}
	}
	after := compiled.SQLStats()
	total.compiled += after.Compiled - before.Compiled
	total.abandoned += after.Abandoned - before.Abandoned
	if n := interpreted.SQLStats().Compiled; n > 0 {
		t.Errorf("%d statements were compiled despite InterpretSQL", n)
	}
}

func (total *tally) compare(t *testing.T, statements []statement, got, want []string) {
	for i, st := range statements {
		if got[i] != want[i] {
			t.Fatalf("%s\nwith %v (-interpreted +compiled)\n%s", st.text, st.args, cmp.Diff(strings.Split(want[i], "\n"), strings.Split(got[i], "\n")))
		}
		total.note(got[i])
	}
}

func (total *tally) note(outcome string) {
	total.all++
	if strings.HasPrefix(outcome, "error") {
		total.failed++
	} else if !strings.HasPrefix(outcome, "0 rows") {
		total.fruitful++
	}
}

// outcomes runs the statements in one tick, so that most see a draft which has been written. A last one that only reads
// is streamed from a View instead.
func outcomes(t *testing.T, w *store.World, statements []statement) (all []string) {
	last := statements[len(statements)-1]
	streams := !last.writes && !strings.Contains(last.text, ":dt")
	if streams {
		statements = statements[:len(statements)-1]
	}
	must(t, w.Tick(context.Background(), 1.0/60, func(tx *store.Tx) error {
		for _, st := range statements {
			var outcome string
			err := tx.Try(func(tx *store.Tx) (err error) {
				outcome, err = st.run(tx)
				return err
			})
			if err != nil {
				outcome = "error: " + err.Error()
			} else if st.writes {
				outcome += "\n" + tx.Digest()
			}
			all = append(all, outcome)
		}
		return nil
	}))
	if streams {
		all = append(all, last.stream(w))
	}
	return all
}

type row struct{ A, B, C any }

// show tells an integer from a float, and prints every bit.
func show(rows []row) string {
	text := fmt.Appendf(nil, "%d rows", len(rows))
	for _, r := range rows {
		text = fmt.Appendf(text, "\n%T %[1]v, %T %[2]v, %T %[3]v", r.A, r.B, r.C)
	}
	return string(text)
}

func (st statement) run(tx *store.Tx) (string, error) {
	if !st.writes {
		var rows []row
		err := tx.Select(&rows, st.text, st.args...)
		return show(rows), err
	}
	result, err := tx.Exec(st.text, st.args...)
	if err != nil {
		return "", err
	}
	affected, _ := result.RowsAffected()
	last, _ := result.LastInsertId()
	var counters row
	err = tx.Get(&counters, "SELECT changes() a, last_insert_rowid() b")
	return fmt.Sprint(affected, " rows ", last, counters), err
}

func (st statement) stream(w *store.World) string {
	var found []row
	err := w.View(func(tx *store.Tx) error {
		rows, err := tx.Query(st.text, st.args...)
		for err == nil && rows.Next() {
			var r row
			err = rows.StructScan(&r)
			found = append(found, r)
		}
		return err
	})
	if err != nil {
		return "error: " + err.Error() + " after " + show(found)
	}
	return show(found)
}
