package explorer

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// dragTo drags the timeline's knob to a tick.
func (p *tab) dragTo(tick int64) {
	p.t.Helper()
	const knob = 16 // pixels
	_, y := p.middle("#slider")
	track := p.rectangleOf("#slider")
	at := evaluate[[3]float64](p, `(({ min, max, value }) => [min, max, value].map(Number))(document.getElementById("slider"))`)
	pixel := func(tick float64) float64 {
		return track.Left + knob/2 + (track.Right-track.Left-knob)*(tick-at[0])/(at[1]-at[0])
	}
	p.drag(pixel(at[2]), y, pixel(float64(tick)), y)
}

func (p *tab) goTo(tick string) {
	p.t.Helper()
	p.click("#when")
	p.enter(tick)
}

func play(t *testing.T, loop *subsystems.Loop, n int) {
	t.Helper()
	for range n {
		must(t, loop.Step())
	}
}

func digest(t *testing.T, w *store.World) (digest string) {
	t.Helper()
	must(t, w.View(func(tx *store.Tx) error {
		digest = tx.Digest()
		return nil
	}))
	return digest
}

func TestPageRewindsTheSkirmishToBeforeASoldierFell(t *testing.T) {
	loop := openSkirmish(t)
	w := loop.World()
	loop.Pause()
	play(t, loop, 30)
	living := get[int](t, w, "SELECT count(*) FROM soldier")
	play(t, loop, 1)
	next := digest(t, w)
	play(t, loop, 69)
	wounded := get[string](t, w, "SELECT json_group_array(json_array(handle, points)) FROM health WHERE points < 30")
	play(t, loop, 30)
	fallen := get[struct{ Handle, Points int }](t, w, "SELECT value ->> 0 AS handle, value ->> 1 AS points FROM json_each('"+wounded+"') "+
		"WHERE value ->> 0 NOT IN (SELECT handle FROM entity)")

	p := openTab(t, fmt.Sprint(listen(t, w, Options{Loop: loop, Writable: true, Colour: "soldier.army"}), "#", fallen.Handle))
	p.see("#entity", "There is no entity")
	p.query("SELECT count(*) FROM soldier")
	p.see("#outcome", "tick 130")

	p.dragTo(30)
	p.see("#then", "The past: tick 30")
	p.see("#entity .then", "at tick 30")
	p.see(cardOf("health"), "points")
	p.miss("#despawn, .editable")
	p.see("#outcome", "tick 30, in the past")
	p.see("#results tbody", fmt.Sprint(living))
	p.see(`#components [data-component="soldier"] .count`, grouped(living))
	p.query("DELETE FROM entity")
	p.see("#results .error", "the past cannot be changed")

	p.click("#show-history")
	p.choose("#history-of", "health")
	p.see("#history .change", "despawned")
	p.see("#history", fmt.Sprintf(" → %d\n", fallen.Points))
	p.see("#history .change + .change", "health.points")
	p.see("#history .change + .change .cause", "40_attack")

	p.click("#rewind")
	p.see("#rewinding", "Rewind the game to tick 30?")
	p.click("#rewinding .primary")
	p.miss("#then")
	p.click("#show-entity")
	p.see("#despawn", "Despawn")
	p.click("#step")
	p.see("#tick", "31")
	if got := digest(t, w); got != next {
		t.Errorf("tick 31 first gave %s, and now %s", next, got)
	}
}

type Ship struct {
	Fuel int64 `ecs:"default=100"`
}

// openGoGame returns a game of two ships that burn fuel, and its command, which refuels the first.
func openGoGame(t *testing.T) (*subsystems.Loop, *subsystems.Command[int64, struct{}]) {
	t.Helper()
	s, err := schema.New(schema.Of[Ship]())
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s, KeepTicks: 10, Init: func(tx *store.Tx) error {
		tx.Entity(tx.Spawn()).Set("ship", nil)
		tx.Entity(tx.Spawn()).Set("ship", nil)
		return nil
	}})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	ships := store.MustBind[Ship](w)
	refuel := subsystems.NewCommand("refuel", func(t *subsystems.Tick, _ store.Handle, fuel int64) (struct{}, error) {
		ships.Edit(t.Tx, 1, func(s *Ship) { s.Fuel += fuel })
		return struct{}{}, nil
	})
	loop := subsystems.NewLoop(w, subsystems.Options{})
	must(t, loop.Add(refuel.Subsystem(), subsystems.Func("burn", func(t *subsystems.Tick) error {
		store.Join1(ships.Mut()).Each(t.Tx, func(_ store.Handle, s *Ship) { s.Fuel-- })
		return nil
	})))
	return loop, refuel
}

func TestPageInAGoGameNamesEachCause(t *testing.T) {
	loop, refuel := openGoGame(t)
	mux := http.NewServeMux()
	mux.Handle("/debug/world/", New(loop.World(), Options{Loop: loop, Writable: true, QueryTimeout: patience}))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	loop.Pause()
	play(t, loop, 5)
	runLoop(t, loop)
	_, err := refuel.Call(t.Context(), loop, 2, 50)
	must(t, err)

	p := openTab(t, server.URL+"/debug/world/#1")
	p.click(fieldOf("fuel") + ".value")
	p.enter("1000")
	p.see(fieldOf("fuel")+".value", "1000")
	p.click("#step")
	p.see("#tick", "6")
	p.click("#show-history")
	await(p, `[...document.querySelectorAll(".change")].map((e) => e.innerText.replaceAll("\n", " ")).join("\n")`, func(got string) bool {
		return strings.HasPrefix(got, `ship.fuel 1000 → 999 tick 6 burn
ship.fuel 145 → 1000 tick 5 explorer
ship.fuel 95 → 145 tick 5 command refuel for #2
ship.fuel 100 → 95 ticks 1–5 5 times burn`)
	})

	// The game keeps 10 ticks, and yet the one on show stays while it runs on.
	p.click("#show-entity")
	p.goTo("3")
	p.see(fieldOf("fuel"), "97")
	p.click("#resume")
	await(p, `Number(document.getElementById("tick").textContent.replaceAll(",", ""))`, func(tick int) bool { return tick > 30 })
	p.query("SELECT min(fuel) FROM ship")
	p.see("#results tbody", "97")
	p.click("#rewind")
	p.press("\r")
	p.see("#resume", "Resume")
	p.miss("#then")
	if tick := loop.World().Stats().Tick; tick != 3 && tick != 4 { // A tick may have been about to begin.
		t.Errorf("the game is at tick %d", tick)
	}
}

func TestPageTravelsThroughTheFilesHistory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.db")
	options := fleetOptions(t, threeSloops)
	options.History = time.Hour
	w, err := store.Open(path, options)
	must(t, err)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	must(t, loop.Add(subsystems.SQL("age", "UPDATE ship SET launched = 100 + :tick; DELETE FROM entity WHERE handle = 3 AND :tick = 8")))
	play(t, loop, 10)
	must(t, w.Close())
	w, err = store.Open(path, store.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })

	p := openTab(t, listen(t, w, Options{Writable: true})+"#3")
	p.see("#in-view", "2 in view")
	p.goTo("7")
	p.see("#then", "tick 7, with hot values from the last sample")
	p.see(fieldOf("launched"), "107")
	p.press("]")
	p.see("#entity", "There was no entity #3 at tick 8")
	p.press("[[")
	p.see(fieldOf("launched"), "106")
	p.click("#show-history")
	p.see("#history", "despawned\ntick 8")
	p.click("#rewind")
	p.see("#rewinding", "last sample")
	p.press("\r")
	p.see("#entities", "3")
	expect(t, w, "SELECT launched FROM ship WHERE handle = 3", 106)
	p.see("#history", "106 → 107\ntick 7, undone by a rewind")
	p.see("#history", "0 → 106\nticks 1–6\n6 times")
}

func TestPageFollowsAFileThatIsBuiltAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.db")
	build := func(o store.Options) {
		w, err := store.Open(store.Memory, o)
		must(t, err)
		must(t, w.Backup(path))
		must(t, w.Close())
	}
	build(fleetOptions(t, threeSloops))
	w, err := store.Open(path, store.Options{ReadOnly: true})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	p := openTab(t, listen(t, w, Options{Colour: "ship.side"}))
	p.see("#legend", "neutral")
	p.miss("#timeline")

	build(fleetOptions(t, threeSloops+"UPDATE ship SET side = 'pink'")) // with the same counters
	p.see("#legend", "pink")
	build(store.Options{Schema: harbourSchema(t), Init: func(tx *store.Tx) error {
		tx.Entity(tx.SpawnFrom("tug")).Set("position", schema.Values{"position": schema.Vec3{X: 2}})
		return nil
	}})
	p.see("#components", "moored")
	p.see("#legend", "tug")
	p.miss("#problem")
}

func TestAVisitToADroppedTickGoesToTheOldest(t *testing.T) {
	loop, _ := openGoGame(t)
	w := loop.World()
	h := New(w, Options{Loop: loop, Writable: true})
	play(t, loop, 25)
	for wish, want := range map[int64]int64{2: 15, 20: 20} {
		if got := ask[moment](t, h, "visit", moment{&wish}); *got.At != want {
			t.Errorf("a visit to tick %d went to %d, want %d", wish, *got.At, want)
		}
	}
	refused(t, h, "visit", moment{new(int64(26))}, "26")
	refused(t, h, "rewind", rewindRequest{At: 20, Epoch: w.Epoch() + 1}, "has been rewound since")
	refused(t, h, "rewind", rewindRequest{At: 2, Epoch: w.Epoch()}, "2")
	if loop.Paused() || w.Stats().Tick != 25 {
		t.Errorf("refused rewinds left the loop paused %v at tick %d", loop.Paused(), w.Stats().Tick)
	}
}
