package subsystems_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

var kills = flag.Int("kills", 8, "how often each of the kill tests kills its game")

// victimVariable holds the path of a world, in a process that is there to be killed.
const victimVariable = "ECSQL_SUBSYSTEMS_VICTIM"

// killVictim runs the same test in another process, kills it after some lines, and returns all the numbers it printed.
func killVictim(t *testing.T, path string, lines int) (printed []int64) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	victim := exec.Command(self, "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"="+path)
	victim.Stderr = os.Stderr
	_, err = victim.StdinPipe()
	must(t, err)
	out, err := victim.StdoutPipe()
	must(t, errors.Join(err, victim.Start()))
	defer func() { _, _ = victim.Process.Kill(), victim.Wait() }()
	for scanner := bufio.NewScanner(out); scanner.Scan(); {
		n, err := strconv.ParseInt(scanner.Text(), 10, 64)
		must(t, err)
		printed = append(printed, n)
		if len(printed) == lines {
			must(t, victim.Process.Kill())
		}
	}
	if len(printed) < lines {
		t.Fatalf("the game ended by itself after %d lines", len(printed))
	}
	return printed
}

// victimPath returns the world to play, or "" in the test itself. A victim ends with its parent.
func victimPath() string {
	path := os.Getenv(victimVariable)
	if path != "" {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
	}
	return path
}

// openScheduled opens a game in which every kind of schedule leaves its mark on the digest.
func openScheduled(t *testing.T, path string) *fixture {
	f := openFixture(t, path, store.Options{Seed: 5, SaveEvery: time.Millisecond}, subsystems.Options{})
	must(t, f.Add(
		f.armour(),
		subsystems.SQL("grow", "-- ecsql:every 3\nUPDATE hull SET plates = plates + CAST(100 * :dt * noise(handle) AS INT)"),
		subsystems.SQL("rust", "-- ecsql:isolated\n-- ecsql:when :tick % 5 < 2\nUPDATE hull SET plates = plates - 4"),
		action("storm", func(t *subsystems.Tick) {
			f.position.Set(t.Tx, t.Spawn(), store.Position{X: t.Rand().Float64() * t.DT})
			subsystems.Send(t.Tx, 1, Hit{t.Rand().Int64N(6)})
		}).Every(7).When(func(t *subsystems.Tick) bool { return t.Rand().IntN(4) > 0 }).Isolated(),
	))
	return f
}

func TestSchedulesGiveTheSameDigestAfterAKill(t *testing.T) {
	if path := victimPath(); path != "" {
		for f := openScheduled(t, path); ; {
			f.steps(1)
			fmt.Println(f.Stats().Tick)
		}
	}
	path := filepath.Join(t.TempDir(), "world.db")
	random := rand.New(rand.NewPCG(1, 0))
	undisturbed := openScheduled(t, store.Memory)
	for range *kills {
		killVictim(t, path, 1+random.IntN(200))
		resumed := openScheduled(t, path)
		resumed.steps(10)
		tick := resumed.Stats().Tick
		undisturbed.steps(int(tick - undisturbed.Stats().Tick))
		if resumed.digest() != undisturbed.digest() {
			t.Fatalf("the digests differ at tick %d", tick)
		}
		must(t, resumed.World().Close())
	}
	if s := undisturbed.Stats(); s.IsolatedFailures == 0 || s.Entities == 2 {
		t.Errorf("the game should have had failures and spawns: %+v", s.Subsystems)
	}
}

func TestAKillLosesNoDurableCommandThatWasAnswered(t *testing.T) {
	if path := victimPath(); path != "" {
		serveOrders(t, path)
	}
	path := filepath.Join(t.TempDir(), "world.db")
	random := rand.New(rand.NewPCG(2, 0))
	for range *kills {
		answered := killVictim(t, path, 1+random.IntN(300))
		f := openFixture(t, path, store.Options{}, subsystems.Options{})
		for _, receipt := range answered {
			if f.plates(store.Handle(receipt)) != 1 {
				t.Fatalf("order %d was answered, and is lost", receipt)
			}
		}
		if orders := int64(f.Stats().Entities - 2); f.plates(1) != 10+orders {
			t.Fatalf("there are %d receipts for %d orders", orders, f.plates(1)-10)
		}
		must(t, f.World().Close())
	}
}

// serveOrders prints the receipt of each order that is answered. Only the orders cause saves, with a tick or without.
func serveOrders(t *testing.T, path string) {
	f := openFixture(t, path, store.Options{SaveEvery: time.Hour}, subsystems.Options{Rate: 1000, CommandsBetweenTicks: true})
	order := subsystems.NewCommand("order", func(t *subsystems.Tick, by store.Handle, _ struct{}) (store.Handle, error) {
		receipt := t.Spawn()
		f.hull.Set(t.Tx, receipt, Hull{1})
		subsystems.Send(t.Tx, by, Hit{-1})
		return receipt, nil
	})
	must(t, f.Add(f.armour(), order.Durable()))
	for range 16 {
		go func() {
			for {
				receipt, err := order.Call(context.Background(), f.Loop, 1, struct{}{})
				if err != nil {
					panic(err)
				}
				fmt.Println(receipt)
				switch receipt % 50 {
				case 0:
					f.Pause()
				case 25:
					f.Resume()
				}
			}
		}()
	}
	must(t, f.Run(context.Background()))
}
