package rollback

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// killOften leaves the last fifth of the game unplayed. A victim that is past its tick still plays one more.
func killOften(t *testing.T, game, path string, rewinds bool) {
	r := rand.New(rand.NewPCG(*seed, 1))
	for i := range int64(*kills) {
		var victimSeed uint64
		if rewinds {
			victimSeed = 1 + r.Uint64N(1<<62)
		}
		saved, err := store.Peek(path)
		must(t, err)
		tick := max(*ticks*4/5*(i+1)/int64(*kills)-r.Int64N(4), saved.Tick+1)
		if tick < *ticks {
			playAndKill(t, game, path, tick, victimSeed)
		}
	}
}

func TestARewoundGameEndsAsAStraightOne(t *testing.T) {
	for game := range games {
		t.Run(game, func(t *testing.T) {
			dir := t.TempDir()
			straight := open(t, game, store.Memory)
			path := filepath.Join(dir, "killed.db")
			must(t, straight.World().Backup(path))
			_, err := play(straight, *ticks, nil, carryOn)
			must(t, err)
			want := digestOf(t, straight.World())

			killOften(t, game, path, true)
			for _, path := range []string{store.Memory, path} {
				loop := open(t, game, path)
				rewinds, err := play(loop, *ticks, rand.New(rand.NewPCG(*seed, 2)), carryOn)
				must(t, err)
				if got := digestOf(t, loop.World()); got != want || rewinds == 0 && path == store.Memory {
					t.Errorf("%s ends with %s after %d rewinds, and a straight run with %s", path, got, rewinds, want)
				}
			}
		})
	}
}

// valuesOf lists the components of a storage, and which entities have the others.
func valuesOf(t *testing.T, v viewer, storage schema.Storage) string {
	var text strings.Builder
	must(t, v.View(func(tx *store.Tx) error {
		components := tx.Schema().Components()
		for h := range tx.Entities(store.Condition{}) {
			e := tx.Entity(h)
			fmt.Fprint(&text, "\n", h, e.Template())
			for _, c := range components {
				if rows := e.List(c.Name); c.Storage == storage {
					fmt.Fprint(&text, rows)
				} else if c.Storage != schema.Transient {
					fmt.Fprint(&text, len(rows))
				}
			}
		}
		return nil
	}))
	return text.String()
}

// recorded returns a new game, its save, and that with a history after it was played, killed and resumed.
func recorded(t *testing.T, game string) (fresh *subsystems.Loop, start, later string) {
	dir := t.TempDir()
	start, later = filepath.Join(dir, "start.db"), filepath.Join(dir, "later.db")
	fresh = open(t, game, store.Memory)
	must(t, fresh.World().Backup(start))
	w, err := store.Open(later, store.Options{From: start, History: time.Hour, SampleEvery: time.Second / 4})
	must(t, err)
	must(t, w.Close())
	killOften(t, game, later, false)
	return fresh, start, later
}

func TestTheHistoryOfAKilledGameIsThatOfAStraightOne(t *testing.T) {
	for game := range games {
		t.Run(game, func(t *testing.T) {
			again, _, later := recorded(t, game)
			saved, err := store.Peek(later)
			must(t, err)
			straight := open(t, game, store.Memory)
			r := rand.New(rand.NewPCG(*seed, 3))
			var recent []*store.Snapshot // a sample is at most 15 ticks old
			for tick := range saved.Tick + 1 {
				recent = append(recent[max(0, len(recent)-14):], straight.World().Snapshot())
				if tick == 0 || tick == saved.Tick || r.IntN(12) == 0 {
					checkTick(t, later, tick, recent)
				}
				must(t, step(straight))
			}

			done, err := subsystems.Replay(context.Background(), again, later)
			must(t, err)
			if want := digestOf(t, recent[len(recent)-1]); done.Digest != want || done.Ticks != saved.Tick || digestOf(t, again.World()) != want {
				t.Errorf("the replay did %+v, and should reach %s at tick %d", done, want, saved.Tick)
			}
		})
	}
}

func checkTick(t *testing.T, path string, tick int64, recent []*store.Snapshot) {
	t.Helper()
	past, err := store.Open(path, store.Options{At: store.AtTick(tick)})
	must(t, err)
	defer past.Close()
	if got, want := valuesOf(t, past, schema.Persistent), valuesOf(t, recent[len(recent)-1], schema.Persistent); got != want {
		t.Fatalf("at tick %d the history has%.1000s\nwant%.1000s", tick, got, want)
	}
	type place struct {
		Handle store.Handle
		X, Y   float64
	}
	places := func(v viewer) (all []place) {
		must(t, v.View(func(tx *store.Tx) error { return tx.Select(&all, "SELECT handle, x, y FROM position") }))
		return all
	}
	been := map[place]bool{}
	for _, s := range recent {
		for _, p := range places(s) {
			been[p] = true
		}
	}
	var strangers int
	found := places(past)
	for _, p := range found {
		if !been[p] {
			strangers++
		}
	}
	// A command's value is recorded before the rest of its tick moves the entity on.
	if strangers > 0 && !commanded(t, past, tick) {
		t.Fatalf("at tick %d, %d of %d entities are where they have not been since the last sample", tick, strangers, len(found))
	}
}

func commanded(t *testing.T, past *store.World, tick int64) (found bool) {
	must(t, past.View(func(tx *store.Tx) error {
		return tx.Get(&found, `SELECT count(*) > 0 FROM ecs_history WHERE cause = 'shove' AND tick > coalesce(
			(SELECT max(tick) FROM ecs_history WHERE cause = 'sample' AND tick BETWEEN ?1 - 15 AND ?1), 0) AND tick >= ?1 - 15`, tick)
	}))
	return found
}

func TestAReplayNamesTheFirstDifference(t *testing.T) {
	_, start, later := recorded(t, "skirmish")
	replay := func(old, edited string) *store.Divergence {
		loop, err := openSkirmish(store.Memory, store.Options{From: start}, strings.NewReplacer(old, edited))
		must(t, err)
		defer loop.World().Close()
		_, err = subsystems.Replay(context.Background(), loop, later)
		d, diverged := errors.AsType[*store.Divergence](err)
		if !diverged {
			t.Fatalf("with %q the replay ends with %v", edited, err)
		}
		return d
	}
	w, err := store.Open(later, store.Options{ReadOnly: true})
	must(t, err)
	defer w.Close()
	var blow struct {
		Tick, After int64
		Handle      store.Handle
	}
	must(t, w.View(func(tx *store.Tx) error {
		return tx.Get(&blow, `SELECT tick, handle, after FROM ecs_history WHERE field = 'points' AND after > 0 AND after < before ORDER BY tick, handle LIMIT 1`)
	}))
	d := replay("points - blows.damage", "points - blows.damage - 1")
	want := fmt.Sprintf("tick %d: entity %d: health.points is %d in the replay, and was %d", blow.Tick, blow.Handle, blow.After-1, blow.After)
	if d.Error() != want {
		t.Errorf("got  %v\nwant %s", d, want)
	}

	d = replay("UPDATE position SET", "UPDATE position SET z = iif(:tick > 1, 1, 0),")
	if d.Component != "position" || d.Field != "z" || d.Replayed != 1.0 || d.Recorded != 0.0 || !d.Sampled || d.Tick > 16 {
		t.Errorf("a hot value that differs from tick 2 on gives %v", d)
	}
}
