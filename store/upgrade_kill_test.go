package store_test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store"
)

var upgradeKills = flag.Int("upgrade-kills", 2, "how many upgrades of each kind of save to kill at a random moment")

// TestUpgradeChild is the other process. It prints a line at each step of an upgrade, and stands still at one of them.
func TestUpgradeChild(t *testing.T) {
	s := &saveSlot{T: t, path: os.Getenv("ECSQL_UPGRADE_PATH")}
	if s.path == "" {
		t.Skip("it runs only as a child of another test")
	}
	stop, _ := strconv.Atoi(os.Getenv("ECSQL_UPGRADE_STOP"))
	step := func() {
		fmt.Println("step")
		stop--
		if stop == 0 {
			_, _ = os.Stdin.Read([]byte{0})
			os.Exit(1)
		}
	}
	if version, _ := strconv.Atoi(os.Getenv("ECSQL_UPGRADE_PLAY")); version > 0 {
		w := openFile(t, s.path, s.release(version).game)
		s.exec(w, caravan(version)+"UPDATE position SET x = x - 10")
		s.exec(w, "UPDATE position SET x = x + 10") // These values are in the journal alone.
		step()
	}
	s.release(5).game.Progress = func(string, int64, int64) { step() }
	s.use(func(*store.World) {})
}

// kill runs a child up to a step, lets it go on for a while if that is not zero, and kills it.
func (s *saveSlot) kill(step int, after time.Duration, env ...string) {
	s.Helper()
	child := exec.Command(os.Args[0], "-test.run=^TestUpgradeChild$")
	child.Env = append(append(os.Environ(), env...), "ECSQL_UPGRADE_PATH="+s.path, "GORACE=atexit_sleep_ms=0")
	if after == 0 {
		child.Env = append(child.Env, fmt.Sprint("ECSQL_UPGRADE_STOP=", step))
	}
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	succeed(s.T, errors.Join(inErr, outErr, child.Start()))
	var output []string
	for lines := bufio.NewScanner(out); step > 0 && lines.Scan(); {
		output = append(output, lines.Text())
		if lines.Text() == "step" {
			step--
		}
	}
	if step == 0 {
		time.Sleep(after)
		_ = child.Process.Kill() // It may have ended.
	}
	if err := child.Wait(); step > 0 {
		s.Fatalf("the child ended early: %v\n%s", err, strings.Join(output, "\n"))
	}
}

func TestUpgradeFoldsInTheJournalOfACrash(t *testing.T) {
	s := newSaveSlot(t)
	s.kill(1, 0, "ECSQL_UPGRADE_PLAY=4")
	succeed(t, os.Remove(s.path+"-lock"))
	last := &fstest.MapFile{Data: []byte("-- +goose Up\nSELECT nonsense;")}
	s.release(5).shipped()["00007_last.sql"] = last
	s.refused(migrations.ErrFailed, "nonsense")
	last.Data = []byte("-- +goose Up\nCREATE TABLE seen AS SELECT x FROM position;\nUPDATE position SET x = 2 * x;")
	s.play("SELECT 1").use(func(w *store.World) {
		s.want(w, "SELECT x FROM seen ORDER BY 1", "1", "3", "5")
		s.want(w, "SELECT x FROM position ORDER BY 1", "2", "6", "10")
	})
}

func TestUpgradeSurvivesAKillAtAnyPoint(t *testing.T) {
	for _, crashed := range []bool{false, true} {
		t.Run(fmt.Sprint("crashed=", crashed), func(t *testing.T) {
			t.Parallel()
			k := upgradeKiller{origin: newSaveSlot(t).release(4), seen: map[string]bool{}}
			if crashed {
				k.origin.kill(1, 0, "ECSQL_UPGRADE_PLAY=4")
			} else {
				k.origin.play(caravan(4))
			}
			k.digest = k.origin.digest(k.origin.path, k.origin.game)
			steps := k.countSteps()
			const onDisk = 9 // Only the last steps write to the disk.
			first := 1
			if crashed {
				first = steps - onDisk
			}
			for step := first; step <= steps; step++ {
				k.round(step, 0)
			}
			dice := rand.New(rand.NewPCG(6, 6))
			for range *upgradeKills {
				k.round(steps-1-dice.IntN(onDisk), time.Duration(1+dice.Int64N(int64(10*time.Millisecond))))
			}
			t.Logf("%d steps; the kills left %d different folders", steps, len(k.seen))
			if len(k.seen) < 4 {
				t.Error("the kills missed the writing")
			}
		})
	}
}

type upgradeKiller struct {
	origin *saveSlot
	digest string
	seen   map[string]bool // folders that have been checked
}

func (k upgradeKiller) copy() *saveSlot {
	s := newSaveSlot(k.origin.T)
	succeed(s.T, os.CopyFS(filepath.Dir(s.path), os.DirFS(filepath.Dir(k.origin.path))))
	return s
}

func (k upgradeKiller) countSteps() (steps int) {
	s := k.copy().release(5)
	s.game.Progress = func(string, int64, int64) { steps++ }
	s.use(s.wantCaravan)
	return steps
}

// round kills the upgrade of a copy of the save, and checks what is left.
func (k upgradeKiller) round(step int, after time.Duration) {
	s := k.copy()
	s.kill(step, after)
	left := strings.Join(s.files(), "\n")
	if k.seen[left] {
		return
	}
	k.seen[left] = true
	s.release(5).use(func(w *store.World) {
		s.wantCaravan(w)
		s.wantSpawn(w, 5)
	})
	succeed(s.T, errors.Join(store.Check(s.path)...))
	files := s.files()
	for _, file := range files[1:] {
		if name, _, _ := strings.Cut(file, " "); s.digest(filepath.Join(filepath.Dir(s.path), name), k.origin.game) != k.digest {
			s.Errorf("after step %d, %s is not the old world", step, name)
		}
	}
	if len(files) < 2 {
		s.Errorf("after step %d, the old file is gone: %q", step, files)
	}
}
