package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

func (y *yard) command(tx *store.Tx, name string, actor store.Handle, fn func(*store.Tx)) {
	y.t.Helper()
	y.must(tx.TryAs(store.Cause{Kind: store.ByCommand, Name: name, Actor: actor, Durable: name == "pay"}, body(fn)))
}

func (y *yard) at(tick int64) *store.Snapshot {
	y.t.Helper()
	s, err := y.At(store.AtTick(tick))
	y.must(err)
	y.t.Cleanup(s.Close)
	return s
}

func (y *yard) timeline() store.Timeline {
	y.t.Helper()
	t, err := y.Timeline()
	y.must(err)
	return t
}

// story tells what happened to some components of an entity, newest first.
func (y *yard) story(h store.Handle, until int64, components string) string {
	y.t.Helper()
	var lines []string
	for r, err := range y.EntityHistory(context.Background(), h, until) {
		y.must(err)
		if strings.Contains(components, r.Component) {
			lines = append(lines, fmt.Sprintf("%d %s/%d %s %v>%v", r.Tick, r.Cause, r.Cause.Actor, r.Field, r.Before, r.After))
		}
	}
	return strings.Join(lines, ", ")
}

func TestRewindStartsAnEpochAndStopsAtADurableCommand(t *testing.T) {
	y := newYard(t, 2)
	var commits []string
	y.Follow(func(c store.Commit) {
		commits = append(commits, fmt.Sprint(c.After.Counters().Version, c.Causes, c.Before.Epoch() == c.After.Epoch(), c.Patch().Empty()))
	})
	past := y.Snapshot()
	y.commit(func(tx *store.Tx) { y.command(tx, "hire", 1, func(tx *store.Tx) { tx.Spawn() }) })
	y.must(y.Rewind(past))
	y.prints("{4 1 0 3} true", y.Snapshot().Counters(), y.Epoch() != past.Epoch())
	y.commit(func(tx *store.Tx) {
		_ = tx.Try(func(tx *store.Tx) error {
			y.command(tx, "pay", 1, func(*store.Tx) {})
			return store.ErrMisuse
		})
	})
	y.must(y.Rewind(past))
	y.commit(func(tx *store.Tx) { y.command(tx, "pay", 1, func(*store.Tx) {}) })
	y.fails(y.Rewind(past), store.ErrRewind, "a rewind to tick 1 would undo a durable command")
	y.must(y.Rewind(y.Snapshot()))
	y.equal(commits, []string{
		"3 [hire tick] true false", "4 [rewind] false false", "5 [tick] true true", "6 [rewind] false true",
		"7 [pay tick] true true", "8 [rewind] false true",
	})
	y.fails(y.Rewind(newYard(t, 2).Snapshot()), store.ErrMisuse, "of the same world")
}

func TestKeptTicksFollowRewinds(t *testing.T) {
	y := openYard(t, store.Memory, store.Options{KeepTicks: 3}, 2)
	sink := func(tx *store.Tx) { y.sql(tx, "UPDATE hull SET plates = plates - 1 WHERE handle = 1") }
	for range 5 {
		y.commit(sink)
	}
	_, err := y.At(store.AtTick(2))
	y.fails(err, store.ErrNotKept, "tick 2 is not kept: the ticks from 3 to 6 are")
	y.must(y.Rewind(y.at(4)))
	y.must(y.Update(body(sink)))
	y.commit(func(tx *store.Tx) {
		y.command(tx, "ram", 2, sink)
		sink(tx)
	})
	kept := y.timeline().Kept
	y.prints("3 5", kept.FirstTick, kept.LastTick)
	var plates int
	y.must(y.at(4).View(func(tx *store.Tx) error { return tx.Get(&plates, "SELECT plates FROM hull WHERE handle = 1") }))
	y.equal(plates, 7)
	y.equal(y.story(1, -1, "hull"), "5 tick/0 plates 5>4, 5 ram/2 plates 6>5, 4 update/0 plates 7>6, 4 tick/0 plates 8>7")
	y.equal(y.story(1, 4, "hull"), "4 update/0 plates 7>6, 4 tick/0 plates 8>7")
}

func TestKeptTicksStayWithinTheirBytes(t *testing.T) {
	const limit = 110_000
	y := openYard(t, store.Memory, store.Options{KeepTicks: 1000, KeepBytes: limit}, 1000)
	for range 50 {
		y.commit(func(tx *store.Tx) { y.sql(tx, "UPDATE position SET y = y + 1") })
	}
	// A tick replaces four pages of 256 positions of 24 bytes.
	line := y.timeline()
	y.prints("47 51 true", line.Kept.FirstTick, line.Kept.LastTick, line.KeptBytes <= limit && line.KeptBytes >= 4*4*256*24)
}
