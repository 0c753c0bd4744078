package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ecsql/ecsql/store"
)

func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0") // Under -race, each run of the command would idle for a second.
	testscript.Main(m, map[string]func(){"ecsql": main})
}

// TestScripts runs testdata/*.txtar. In a script, $ROOT is the repository, $FLEET is a small game, and the condition
// [shared] holds where the folder $SHARED of real game files exists.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	shared := filepath.Join(root, "..", "shared")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("FLEET", filepath.Join(root, "cmd", "ecsql", "testdata", "fleet"))
			env.Setenv("SHARED", shared)
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Condition: func(condition string) (bool, error) {
			if condition != "shared" {
				return false, errors.New("unknown condition")
			}
			_, err := os.Stat(filepath.Join(shared, "open-desert"))
			if err != nil && os.Getenv("CI") != "" {
				return false, err
			}
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await},
	})
}

// exits is the script command "exits CODE PROGRAM ARG...": an exec that must end with that code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// patience is how long a test waits for another process before it takes it for hung.
const patience = time.Minute

// await is the script command "await FILE TICK".
func await(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: await FILE TICK")
	}
	tick, err := strconv.ParseInt(args[1], 10, 64)
	ts.Check(err)
	ts.Check(awaitTick(ts.MkAbs(args[0]), tick))
}

// awaitTick returns once a running game has saved the tick.
func awaitTick(path string, tick int64) error {
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if !store.Locked(path) {
			continue
		}
		w, err := store.Open(path, store.Options{ReadOnly: true})
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if saved, err := w.Stats().Tick, w.Close(); err != nil || saved >= tick {
			return err
		}
	}
	return fmt.Errorf("%s did not reach tick %d", path, tick)
}
