package past

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/playback"
	"github.com/ecsql/ecsql/store"
)

func withHistory(seed uint64) store.Options {
	return store.Options{History: time.Hour, SaveEvery: time.Duration(seed%2) * 3 * time.Millisecond}
}

func TestHistoryLeadsBackToEveryTick(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		path := filepath.Join(t.TempDir(), "world.db")
		g := openGame(t, path, withHistory(seed), seed)
		g.populate()
		all := []version{g.version()}
		latest := map[int64]int{} // by tick, its last commit among all
		for len(all) < 45 {
			tick := all[len(all)-1].Tick
			rewinds := g.IntN(15) == 0
			if rewinds {
				must(t, g.Rewind(all[len(all)-1-g.IntN(min(len(all), 6))].Snapshot))
			} else {
				g.commit()
			}
			all = append(all, g.version())
			if now := all[len(all)-1].Tick; now != tick && !rewinds {
				latest[now] = len(all) - 1
			}
		}
		for _, tick := range slices.Sorted(maps.Keys(latest)) {
			s, err := g.At(store.AtTick(tick))
			must(t, err)
			got, i := pictureOf(t, s), latest[tick]
			s.Close()
			sameWorld(t, fmt.Sprint("tick ", tick), got, all[i].picture, slices.Concat(hot, transient)...)
			checkHot(t, got, all[:i+1])
		}

		tick := pick(g.Rand, slices.Sorted(maps.Keys(latest))...)
		s, err := g.At(store.AtTick(tick))
		must(t, err)
		defer s.Close()
		must(t, g.Rewind(s))
		sameWorld(t, "a rewind to the file's history", pictureOf(t, g), pictureOf(t, s))
	})
}

// checkHot wants each hot row to be there, and as it was in one of the last four ticks, which make a second.
func checkHot(t *testing.T, got picture, upTo []version) {
	t.Helper()
	from := len(upTo) - 1
	for ticks := 0; from > 0 && ticks < 4; from-- {
		if upTo[from].Tick == upTo[from-1].Tick+1 {
			ticks++
		}
	}
	want := upTo[len(upTo)-1].picture
	for _, f := range differing(got, want) {
		if !slices.Contains(hot, f.component) {
			continue
		}
		recent := slices.ContainsFunc(upTo[from:], func(v version) bool { return v.facts[f] == got.facts[f] })
		// A command's value may have been changed again before its tick ended, and then no picture has it.
		arrived := slices.ContainsFunc(upTo[from:], func(v version) bool { return v.facts[f] != want.facts[f] }) && commanded(t, upTo, f)
		if got.facts[f] == "" || want.facts[f] == "" || !recent && !arrived {
			t.Fatalf("at tick %d the %s of %d is %s, which it has not been for a second; it was %s", want.Tick, f.component, f.handle, got.facts[f], want.facts[f])
		}
	}
}

func commanded(t *testing.T, upTo []version, f fact) (found bool) {
	last := upTo[len(upTo)-1]
	must(t, last.View(func(tx *store.Tx) error {
		return tx.Get(&found, `SELECT count(*) > 0 FROM ecs_history WHERE handle = ? AND component = ? AND tick >= ? AND cause <> 'sample'`,
			f.handle, f.component, last.Tick-4)
	}))
	return found
}

func TestTheRowsOfHistoryAddUpToTheWorld(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		g := openGame(t, filepath.Join(t.TempDir(), "world.db"), withHistory(seed), seed)
		g.populate()
		for range 60 {
			g.commit()
		}
		must(t, g.Flush())
		type row struct {
			Version, Handle  int64
			Component, Field string
			Instance         int64
			Before, After    string
		}
		const columns = `SELECT version, handle, component, ifnull(field, '') AS field, ifnull(instance, 0) AS instance,
			hex(before) || typeof(before) AS before, hex(after) || typeof(after) AS after FROM ecs_history `
		must(t, g.View(func(tx *store.Tx) error {
			var rows []row
			must(t, tx.Select(&rows, columns+"WHERE component NOT IN ('motor', 'position', 'scratch') ORDER BY version"))
			last := map[row]string{}
			for _, r := range rows {
				place := row{Handle: r.Handle, Component: r.Component, Field: r.Field, Instance: r.Instance}
				if was, known := last[place]; known && was != r.Before || !known && r.Before != "null" {
					t.Fatalf("%+v follows the value %q", r, was)
				}
				last[place] = r.After
			}
			var now []row
			must(t, tx.Select(&now, `SELECT handle, 'pocket' AS component, 'coins' AS field, instance, hex(coins) || 'integer' AS after
				FROM (SELECT * FROM pocket UNION ALL SELECT * FROM unloaded.pocket)`))
			for _, r := range now {
				want := r.After
				r.After = ""
				if last[r] != want {
					t.Fatalf("the history of %+v ends with %q, want %q", r, last[r], want)
				}
			}

			var everything []row
			must(t, tx.Select(&everything, columns))
			for range 10 {
				h := int64(g.someone(tx))
				var found []row
				must(t, tx.Select(&found, columns+"WHERE handle = ?", h))
				want := slices.DeleteFunc(slices.Clone(everything), func(r row) bool { return r.Handle != h })
				if !slices.Equal(found, want) {
					t.Fatalf("the index finds %d rows of entity %d, and reading them all %d", len(found), h, len(want))
				}
			}
			return nil
		}))
	})
}

func TestAReaderFollowsTheHistory(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		path := filepath.Join(t.TempDir(), "world.db")
		g := openGame(t, path, withHistory(seed), seed)
		g.populate()
		reader := openGame(t, path, store.Options{ReadOnly: true}, seed)
		past := g.version()
		for round := range 40 {
			for range 1 + g.IntN(2) {
				g.commit()
			}
			if round%10 == 9 {
				must(t, g.Rewind(past.Snapshot))
			}
			must(t, g.Flush())
			must(t, reader.Refresh())
			sameWorld(t, "the reader", pictureOf(t, reader), pictureOf(t, g), transient...)
		}
	})
}

// The game's ticks and commands are random, but their numbers depend on the version alone.
func (g *game) play(cue playback.Cue[store.Cause, store.Tx]) error {
	return g.Tick(context.Background(), 0.25, func(tx *store.Tx) error {
		g.Rand = gameOf(g.t, g.World, uint64(tx.Counters().Version)).Rand
		for _, call := range cue.Calls {
			write := call.Write
			if write == nil {
				write = func(tx *store.Tx) error {
					g.act(tx, 3)
					return nil
				}
			}
			must(g.t, tx.TryAs(call.Cause, write))
		}
		g.subsystems(tx)
		return nil
	})
}

func TestAReplayReachesTheSameWorld(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		dir := t.TempDir()
		path, start := filepath.Join(dir, "world.db"), filepath.Join(dir, "start.db")
		g := openGame(t, path, withHistory(seed), seed)
		g.populate()
		dice := gameOf(t, g.World, seed)
		var past version
		for round := range 60 {
			switch n := dice.IntN(12); {
			case round == 7:
				must(t, g.Backup(start))
				past = g.version()
			case round == 30:
				must(t, g.Close())
				g = openGame(t, path, withHistory(seed), seed)
				dice = gameOf(t, g.World, seed+1)
				past = g.version()
			case n == 0 && round > 7:
				must(t, g.Rewind(past.Snapshot))
			case n == 1:
				must(t, g.Compact())
			case n == 2:
				must(t, g.Update(dice.someWrites))
			default:
				calls := []playback.Call[store.Cause, store.Tx]{{Cause: store.Cause{Kind: store.ByCommand, Name: "meddle"}}, {Cause: store.Cause{Kind: store.BySubmit}, Write: dice.someWrites}}
				must(t, g.play(playback.Cue[store.Cause, store.Tx]{Tick: true, Calls: calls[:dice.IntN(3)]}))
			}
		}
		must(t, g.Flush())
		again := openGame(t, store.Memory, store.Options{From: start}, seed)
		done, err := door.Open(again.World).Replay(context.Background(), path, again.play)
		must(t, err)
		want := pictureOf(t, g)
		sameWorld(t, "the replay", pictureOf(t, again), want)
		if done.Digest != want.digest || done.Ticks == 0 || done.Commands == 0 || done.Writes == 0 {
			t.Errorf("the replay did %+v, and should end with %s", done, want.digest)
		}
	})
}

func (g *game) someWrites(tx *store.Tx) error {
	g.act(tx, 5)
	return nil
}
