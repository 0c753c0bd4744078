package rollback

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	swarm "github.com/ecsql/ecsql/examples/swarm/game"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

var (
	seed  = flag.Uint64("seed", 1, "of every random choice")
	kills = flag.Int("kills", 4, "how often to kill each game")
	ticks = flag.Int64("ticks", 170, "how long each game is")
)

var games = map[string]func(path string) (*subsystems.Loop, error){
	"skirmish": func(path string) (*subsystems.Loop, error) {
		return openSkirmish(path, store.Options{SaveEvery: 2 * time.Millisecond}, strings.NewReplacer())
	},
	"swarm": func(path string) (*subsystems.Loop, error) { return swarm.Open(path, 300, 2) },
}

// openSkirmish keeps only the middle of the battle, and edits the SQL of its subsystems.
func openSkirmish(path string, o store.Options, edit *strings.Replacer) (*subsystems.Loop, error) {
	game, err := loader.Load(os.DirFS("../../../examples/skirmish"))
	if err != nil {
		return nil, err
	}
	o.Schema = game.Schema
	o.Init = func(tx *store.Tx) error {
		if err := game.Populate(tx); err != nil {
			return err
		}
		_, err := tx.Exec("DELETE FROM entity WHERE handle IN (SELECT handle FROM position WHERE abs(y) > 4 OR abs(x) > 30)")
		return err
	}
	w, err := store.Open(path, o)
	if err != nil {
		return nil, err
	}
	loop := subsystems.NewLoop(w, subsystems.Options{})
	err = loop.Add(shove.Subsystem())
	for _, script := range game.Subsystems {
		err = errors.Join(err, loop.Add(subsystems.SQLFile(script.Name, script.Path, edit.Replace(script.Text))))
	}
	return loop, err
}

// shove draws a random number, so that a replay must give commands the same ones.
var shove = subsystems.NewCommand("shove", func(t *subsystems.Tick, _ store.Handle, every int) (struct{}, error) {
	_, err := t.Exec("UPDATE position SET y = y + ? WHERE handle % ? = 0", t.Rand().Float64()/10, every)
	return struct{}{}, err
})

// step plays one tick, with a command in some.
func step(loop *subsystems.Loop) error {
	if tick := tickOf(loop); tick%7 == 3 && len(loop.Commands()) > 0 {
		loop.Post("shove", 0, json.RawMessage(fmt.Sprint(2+tick%5)))
	}
	return loop.Step()
}

func tickOf(loop *subsystems.Loop) int64 {
	s := loop.World().Snapshot()
	defer s.Close()
	return s.Counters().Tick
}

// play goes on to a tick. With a random source it rewinds by 1 to 60 ticks again and again, but gets ahead all the same.
func play(loop *subsystems.Loop, until int64, r *rand.Rand, stepped func() error) (rewinds int, err error) {
	w := loop.World()
	past := []*store.Snapshot{w.Snapshot()}
	credit := 30
	for tickOf(loop) < until {
		if err := errors.Join(step(loop), stepped()); err != nil {
			return 0, err
		}
		past = append(past, w.Snapshot())
		if len(past) > 61 {
			past[0].Close()
			past = past[1:]
		}
		credit++
		if r == nil || r.IntN(8) > 0 {
			continue
		}
		back := 1 + r.IntN(len(past)-1)
		if 3*back > 2*credit {
			continue
		}
		credit -= 3 * back / 2
		past = past[:len(past)-back]
		rewinds++
		if err := w.Rewind(past[len(past)-1]); err != nil {
			return 0, err
		}
	}
	return rewinds, nil
}

func carryOn() error { return nil }

const victimVariable = "ECSQL_ROLLBACK_VICTIM"

// TestMain also serves as the game that is killed.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	if err := victim(os.Args[1], os.Args[2], os.Args[3], os.Args[4]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// victim prints each tick. It rewinds unless its seed is 0.
func victim(game, path, until, seed string) error {
	loop, err := games[game](path)
	if err != nil {
		return err
	}
	last, _ := strconv.ParseInt(until, 10, 64)
	var r *rand.Rand
	if n, _ := strconv.ParseUint(seed, 10, 64); n > 0 {
		r = rand.New(rand.NewPCG(n, 0))
	}
	_, err = play(loop, last, r, func() error {
		fmt.Println(tickOf(loop))
		if tickOf(loop)%5 == 0 {
			return loop.World().Flush()
		}
		return nil
	})
	if err == nil {
		_, err = io.Copy(io.Discard, os.Stdin)
	}
	return err
}

// playAndKill kills a game in another process, at some moment after it has reached a tick.
func playAndKill(t *testing.T, game, path string, tick int64, seed uint64) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	child := exec.Command(self, game, path, fmt.Sprint(min(tick+10, *ticks)), fmt.Sprint(seed))
	child.Env = append(os.Environ(), victimVariable+"=1")
	var stderr strings.Builder
	child.Stderr = &stderr
	_, err = child.StdinPipe()
	must(t, err)
	out, err := child.StdoutPipe()
	must(t, errors.Join(err, child.Start()))
	reached := false
	for lines := bufio.NewScanner(out); !reached && lines.Scan(); {
		n, _ := strconv.ParseInt(lines.Text(), 10, 64)
		reached = n >= tick
	}
	_, _ = child.Process.Kill(), child.Wait()
	if !reached {
		t.Fatalf("the game ended before tick %d: %s", tick, &stderr)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, game, path string) *subsystems.Loop {
	t.Helper()
	loop, err := games[game](path)
	must(t, err)
	t.Cleanup(func() { must(t, loop.World().Close()) })
	return loop
}

type viewer interface {
	View(func(*store.Tx) error) error
}

func digestOf(t *testing.T, v viewer) (digest string) {
	t.Helper()
	must(t, v.View(func(tx *store.Tx) error {
		digest = tx.Digest()
		return nil
	}))
	return digest
}
