// The game itself is the YAML and SQL beside this file. Play it with "ecsql run examples/skirmish".
package skirmish_test

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open starts or resumes the game. In a new world, it runs some SQL after the setup.
func open(t *testing.T, db, change string) *subsystems.Loop {
	game, err := loader.Load(os.DirFS("."))
	must(t, err)
	if len(game.Warnings) > 0 {
		t.Error(game.Warnings)
	}
	w, err := store.Open(db, store.Options{Schema: game.Schema, Init: func(tx *store.Tx) error {
		if err := game.Populate(tx); err != nil {
			return err
		}
		_, err := tx.Exec(change)
		return err
	}})
	must(t, err)
	t.Cleanup(func() { w.Close() })
	loop := subsystems.NewLoop(w, subsystems.Options{})
	for _, script := range game.Subsystems {
		must(t, loop.Add(subsystems.SQLFile(script.Name, script.Path, script.Text)))
	}
	return loop
}

func play(t *testing.T, loop *subsystems.Loop, ticks int) (digest string) {
	for range ticks {
		must(t, loop.Step())
	}
	must(t, loop.World().View(func(tx *store.Tx) error { digest = tx.Digest(); return nil }))
	return digest
}

func ask(t *testing.T, loop *subsystems.Loop, query string) (answer float64) {
	must(t, loop.World().View(func(tx *store.Tx) error { return tx.Get(&answer, query) }))
	return answer
}

var (
	front  = flag.Int("front", 10, "how far from its middle the front is kept; 200 is the whole battle")
	victim = flag.String("victim", "", "for the test's own use: the `file` of a game that plays until it is killed")
)

// playAndKill runs the game in another process, and kills that somewhere after its 150th tick.
func playAndKill(t *testing.T, db string) {
	child := exec.Command(os.Args[0], "-test.run="+t.Name(), "-victim="+db, fmt.Sprint("-front=", *front))
	_, err := child.StdinPipe()
	must(t, err)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	must(t, child.Process.Kill())
	if err := child.Wait(); err == nil || line != "ready\n" {
		t.Fatalf("the game said %q and ended with %v", line, err)
	}
}

func playUntilKilled(t *testing.T, loop *subsystems.Loop) {
	play(t, loop, 150)
	fmt.Println("ready")
	play(t, loop, 150)
	_, err := io.ReadAll(os.Stdin) // It must not get further than the test wants.
	must(t, err)
}

func TestABattleHasLossesAndResumes(t *testing.T) {
	const (
		red   = `SELECT count(*) FROM soldier WHERE army = 'red'`
		blue  = `SELECT count(*) FROM soldier WHERE army = 'blue'`
		trees = `SELECT sum(x * 7 + y) FROM tree JOIN position USING (handle)`
	)
	narrow := fmt.Sprintf(`DELETE FROM entity WHERE handle IN (SELECT handle FROM position WHERE abs(y) > %d)`, *front)
	if *victim != "" {
		playUntilKilled(t, open(t, *victim, narrow))
		return
	}
	whole := open(t, store.Memory, narrow)
	before := map[string]float64{red: ask(t, whole, red), blue: ask(t, whole, blue), trees: ask(t, whole, trees)}
	want := play(t, whole, 600)
	for _, army := range []string{red, blue} {
		if left := ask(t, whole, army); left > before[army]*3/4 {
			t.Errorf("%s: %v of %v are left", army, left, before[army])
		}
	}
	if ask(t, whole, trees) != before[trees] {
		t.Error("the trees moved")
	}
	if shared := whole.SharedComponents(); len(shared) > 0 {
		t.Errorf("components have several writers: %v", shared)
	}

	db := filepath.Join(t.TempDir(), "world.db")
	playAndKill(t, db)
	first := open(t, db, narrow)
	saved := int(first.Stats().Tick)
	halfway := play(t, first, 300-saved)
	must(t, first.World().Close())
	if got := play(t, open(t, db, narrow), 300); saved < 150 || got != want || got == halfway {
		t.Errorf("killed at tick %d, it has %s at 300 and %s at 600, where one run has %s", saved, halfway, got, want)
	}
}

func TestTheBlowsOfOneTickAddUp(t *testing.T) {
	loop := open(t, store.Memory, `
		DELETE FROM entity;
		INSERT INTO entity(template, x) VALUES ('swordsman', 0), ('swordsman', 1), ('swordsman', 1), ('swordsman', 1), ('swordsman', 9);
		UPDATE weapon SET reload = 1, target = (SELECT handle FROM position WHERE x = 0)
		WHERE handle IN (SELECT handle FROM position WHERE x > 0)`)
	play(t, loop, 1)
	if left := ask(t, loop, `SELECT min(points) FROM health`); left != 25 {
		t.Errorf("three blows of 25, and one from out of reach, left %v of 100", left)
	}
	play(t, loop, 1)
	if alive, aiming := ask(t, loop, `SELECT count(*) FROM entity`), ask(t, loop, `SELECT count(target) FROM weapon`); alive != 4 || aiming != 0 {
		t.Errorf("after the defender's fall %v are alive and %v have a target", alive, aiming)
	}
}

// The digest is that of the first release, which compiled nothing.
func TestTheWholeBattleRunsCompiledAndEndsAsItDid(t *testing.T) {
	const released = "v1-38ccecb1820124b6a3d687f148ee556a"
	loop := open(t, store.Memory, "")
	before := loop.World().SQLStats()
	if got := play(t, loop, 600); got != released {
		t.Errorf("got the digest %s, want %s", got, released)
	}
	if after := loop.World().SQLStats(); after.Interpreted != before.Interpreted {
		t.Errorf("the statements went from %+v to %+v", before, after)
	}
}
