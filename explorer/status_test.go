package explorer

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestReadingNeverWaitsForATick(t *testing.T) {
	w := openHarbour(t, store.Memory)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	h := New(w, Options{Loop: loop, Writable: true})
	must(t, loop.Add(subsystems.SQL("sink", "DELETE FROM entity"), subsystems.Func("look", func(*subsystems.Tick) error {
		seen := []int{
			ask[status](t, h, "status", nothing{}).Entities,
			ask[catalog](t, h, "world", nothing{}).Counts.Rows["position"],
			len(ask[entity](t, h, "entity", entityRequest{Handle: barge}).Components),
			len(ask[result](t, h, "query", queryRequest{SQL: "SELECT * FROM entity"}).Rows),
			askFrame(t, h, frameRequest{Box: edges{-50, -50, 50, 50}, Width: 500, Cells: true}).Dots,
		}
		if !slices.Equal(seen, []int{3, 3, 3, 3, 3}) {
			t.Errorf("in the middle of a tick the page sees %v; want all 3 of each", seen)
		}
		return nil
	})))
	must(t, loop.Step())
}

func TestPauseStepAndResume(t *testing.T) {
	w := openHarbour(t, store.Memory)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	h := New(w, Options{Loop: loop})
	ask[nothing](t, h, "step", nothing{})
	must(t, loop.Add(subsystems.Func("tide", func(t *subsystems.Tick) error {
		time.Sleep(time.Millisecond)
		if t.Number == 3 {
			return errors.New("aground")
		}
		return nil
	})))
	ask[nothing](t, h, "step", nothing{})
	refused(t, h, "step", nothing{}, `"tide": aground`)
	s := ask[status](t, h, "status", nothing{})
	if s.Tick != 2 || !s.Loop.Paused || !slices.Equal(s.Loop.Names, []string{"tide", "commands", "commit"}) {
		t.Fatalf("tick %d, %+v", s.Tick, s.Loop)
	}
	if ticks := s.Loop.Ticks; len(ticks) != 2 || ticks[0].Times[0] != 0 || ticks[1].Times[0] < 1 || ticks[1].Number != 2 {
		t.Errorf("the ticks are %+v; want the tide in only the second", ticks)
	}
	ask[nothing](t, h, "resume", nothing{})
	if loop.Paused() {
		t.Error("the loop is still paused")
	}
}

func TestFollowsARunningGame(t *testing.T) {
	path := filepath.Join(t.TempDir(), "harbour.db")
	game := openHarbour(t, path)
	w, err := store.Open(path, store.Options{ReadOnly: true})
	must(t, err)
	h := New(w, Options{Writable: true})
	must(t, game.Tick(t.Context(), 1, func(tx *store.Tx) error { tx.Despawn(buoy); return nil }))
	if s := ask[status](t, h, "status", nothing{}); s.Tick != 1 || s.Entities != 2 {
		t.Errorf("the page sees %+v", s)
	}
	refused(t, h, "query", queryRequest{SQL: "DELETE FROM entity"}, "open read-only")
	must(t, w.Close())
	refused(t, h, "entity", entityRequest{Handle: barge}, "closed")
}

func TestPagesShareOnePace(t *testing.T) {
	var p pacer
	start := time.Now()
	p.charge(start, 100)
	for _, c := range []struct{ at, price, want time.Duration }{
		{0, 100, 100},
		{30, 100, 170},    // a second page waits for the first
		{500, 9000, 300},  // one slow answer is forgiven
		{800, 9000, 9000}, // but not two
		{900, 100, 400},   // and old debts are limited
	} {
		if got := p.charge(start.Add(c.at), c.price); got != c.want {
			t.Errorf("at %v: a rest of %v, want %v", c.at, got, c.want)
		}
	}
}

func TestRate(t *testing.T) {
	every := func(gap time.Duration, n int) []time.Duration { return slices.Repeat([]time.Duration{gap}, n) }
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		gaps []time.Duration
		idle time.Duration
		want float64
	}{
		"one tick":       {nil, 0, 0},
		"fast":           {every(20*ms, 500), 5 * ms, 50},
		"slow":           {every(4*time.Second, 3), 3900 * ms, 0.25},
		"catching up":    {slices.Repeat([]time.Duration{38 * ms, 2 * ms}, 200), 0, 50},
		"after a pause":  {slices.Concat(every(20*ms, 50), every(time.Second, 1), every(20*ms, 10)), 0, 50},
		"slower of late": {slices.Concat(every(20*ms, 200), every(500*ms, 4)), 0, 2},
		"stalled":        {every(20*ms, 500), 3 * time.Second, 0},
	} {
		now := time.Unix(0, 0)
		ticks := []subsystems.TickTime{{Start: now}}
		for _, gap := range c.gaps {
			now = now.Add(gap)
			ticks = append(ticks, subsystems.TickTime{Start: now})
		}
		if got := rateOf(ticks, now.Add(c.idle)); got != c.want {
			t.Errorf("%s: %v ticks a second, want %v", name, got, c.want)
		}
	}
}
