package standard_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/subsystems/standard"
)

type game struct {
	*subsystems.Loop
	t *testing.T
}

// newGame opens a world with only the given components, fills it with SQL, and adds subsystems at 60 ticks a second.
func newGame(t *testing.T, components []schema.Component, setup string, added ...subsystems.Subsystem) game {
	t.Helper()
	s, err := schema.New(components...)
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	must(t, err)
	t.Cleanup(func() { w.Close() })
	g := game{subsystems.NewLoop(w, subsystems.Options{}), t}
	g.exec(setup)
	must(t, g.Add(added...))
	return g
}

func (g game) exec(text string) {
	g.t.Helper()
	must(g.t, g.World().Update(func(tx *store.Tx) error { _, err := tx.Exec(text); return err }))
}

func (g game) play(ticks int) {
	g.t.Helper()
	for range ticks {
		must(g.t, g.Step())
	}
}

func (g game) ask(query string) (column []float64) {
	g.t.Helper()
	must(g.t, g.World().View(func(tx *store.Tx) error { return tx.Select(&column, query) }))
	return column
}

func (g game) want(query string, want ...float64) {
	g.t.Helper()
	if got := g.ask(query); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		g.t.Errorf("%s: got %v, want %v", query, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMovement(t *testing.T) {
	g := newGame(t, standard.MovementComponents(), `
		INSERT INTO entity(x, y, z) VALUES (1, 2, 3), (4, 5, 6);
		INSERT INTO velocity VALUES (1, 10, -20)`, standard.Movement())
	g.play(30)
	g.want(`SELECT x FROM position ORDER BY handle`, 6, 4)
	g.want(`SELECT y FROM position ORDER BY handle`, -8, 5)
	g.want(`SELECT z FROM position ORDER BY handle`, 3, 6)
}

func TestEachLifetimeEndsInItsOwnTick(t *testing.T) {
	g := newGame(t, standard.ExpiryComponents(), `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 121) INSERT INTO entity(x) SELECT i FROM n;
		INSERT INTO lifetime SELECT handle, handle / 60.0 FROM entity WHERE handle <= 120`, standard.Expiry())
	for tick := range 120 {
		g.play(1)
		g.want(`SELECT min(handle) FROM entity`, float64(tick+2))
	}
}

func TestAChainFollowsInOneTickAndGoesWithItsRoot(t *testing.T) {
	// Each entity is the child of the next, so the order of handles is the wrong one.
	g := newGame(t, standard.AttachmentComponents(), `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO entity(x) SELECT 7 FROM n;
		INSERT INTO attached SELECT handle, handle + 1, 1, 2, 3 FROM entity WHERE handle < 5000`, standard.Attachment())
	g.play(1)
	g.want(`SELECT count(*) FROM position WHERE x = 7 + (5000 - handle) AND y = 2 * (5000 - handle) AND z = 3 * (5000 - handle)`, 5000)

	g.exec(`DELETE FROM position WHERE handle = 5000; UPDATE attached SET parent = NULL WHERE handle = 2; UPDATE position SET x = -1 WHERE handle IN (2, 4999)`)
	g.play(1)
	g.want(`SELECT x FROM position WHERE handle IN (1, 2, 4998, 4999) ORDER BY handle`, 0, -1, 0, -1)
	g.exec(`DELETE FROM entity WHERE handle = 5000`)
	g.want(`SELECT handle FROM entity ORDER BY handle`, 1, 2)
}

func TestACycleOfAttachmentsIsAFault(t *testing.T) {
	for _, links := range []string{"(1, 2), (2, 2)", "(1, 2), (2, 3), (3, 2)"} {
		g := newGame(t, standard.AttachmentComponents(), `
			INSERT INTO entity(x) VALUES (1), (2), (3); INSERT INTO attached(handle, parent) VALUES `+links, standard.Attachment())
		if err := g.Step(); !errors.Is(err, standard.ErrCycle) || !strings.Contains(err.Error(), "entity 2 is its own ancestor") {
			t.Errorf("%s: got %v", links, err)
		}
		g.exec(`DELETE FROM attached WHERE handle = 2`)
		g.play(1)
		g.want(`SELECT x FROM position WHERE handle = 1`, 2)
	}
}

func TestCombatHasRangeCooldownAndResistance(t *testing.T) {
	g := newGame(t, standard.CombatComponents(), `
		INSERT INTO entity(x, y) VALUES (0, 0), (3, 4), (0, 1), (3, 4.01), (0, 0), (0, 0);
		INSERT INTO health(handle) VALUES (1);
		INSERT INTO resistance(handle, fire, frost) VALUES (1, 0.75, -1);
		INSERT INTO weapon(handle, target, range, damage, kind, cooldown) VALUES
			(2, 1, 5, 10, 'fire', 0.5), (3, 1, 5, 1, 'frost', 1e300), (4, 1, 5, 50, 'physical', 0), (5, NULL, 5, 50, 'fire', 0), (6, 5, 5, 1, 'fire', 9)`,
		standard.Combat(), standard.Wounds())
	g.play(30)
	g.want(`SELECT points FROM health`, 100-2.5-2)
	g.play(1)
	g.want(`SELECT points FROM health`, 100-2.5-2-2.5)
	g.exec(`UPDATE position SET y = 4 WHERE handle = 4`)
	g.play(1)
	g.want(`SELECT points FROM health`, 43)
	if dropped := g.Stats().DroppedRequests; dropped != 1 {
		t.Errorf("%d requests were dropped, want the one to an entity without health", dropped)
	}
}

func TestADuelKillsBothAndEachOnce(t *testing.T) {
	var killed []standard.Killed
	g := newGame(t, standard.CombatComponents(), `
		INSERT INTO entity(x) VALUES (1), (2), (3);
		INSERT INTO health(handle) SELECT handle FROM entity;
		INSERT INTO weapon(handle, target, damage) VALUES (1, 2, 100), (2, 1, 500), (3, 2, 100)`,
		standard.Combat(), standard.Wounds(), subsystems.Func("obituary", func(t *subsystems.Tick) error {
			killed = slices.Collect(subsystems.Events[standard.Killed](t.Tx))
			return nil
		}))
	g.play(1)
	if want := []standard.Killed{{Victim: 2, By: 1, At: store.Position{X: 2}}, {Victim: 1, By: 2, At: store.Position{X: 1}}}; !slices.Equal(killed, want) {
		t.Errorf("got %v, want %v", killed, want)
	}
	g.want(`SELECT handle FROM weapon WHERE target IS NULL`, 3)
}

func TestBadDamageIsRefused(t *testing.T) {
	g := newGame(t, standard.CombatComponents(), `INSERT INTO entity(x) VALUES (0); INSERT INTO health(handle) VALUES (1)`, standard.Wounds())
	for _, d := range []standard.Damage{{Amount: -1}, {Amount: math.NaN()}, {Amount: math.Inf(1)}, {Amount: 1, Kind: 3}} {
		answer := g.Submit(func(t *subsystems.Tick) error { subsystems.Send(t.Tx, 1, d); return nil })
		g.play(1)
		if err := <-answer; !errors.Is(err, store.ErrValue) || !strings.Contains(err.Error(), `subsystem "wounds": entity 1`) {
			t.Errorf("%v: got %v", d, err)
		}
	}
	g.want(`SELECT points FROM health`, 100)
}

func TestAddNamesAMissingDeclaration(t *testing.T) {
	for component, s := range map[string]subsystems.Subsystem{
		"velocity": standard.Movement(), "collider": standard.Collision(), "attached": standard.Attachment(),
		"weapon": standard.Combat(), "health": standard.Wounds(), "lifetime": standard.Expiry(),
	} {
		err := newGame(t, nil, "SELECT 1").Add(s)
		if !errors.Is(err, schema.ErrUnknown) || !strings.Contains(strings.ToLower(err.Error()), component) {
			t.Errorf("%s: got %v", component, err)
		}
	}
}
