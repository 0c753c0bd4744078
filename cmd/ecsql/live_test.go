//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/explorer"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// attempt runs the command with a script on stdin, and returns all that it printed and its exit code.
func attempt(t *testing.T, script string, args ...string) (output string, code int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "ecsql", args...)
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	if _, ended := errors.AsType[*exec.ExitError](err); !ended {
		check(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func expectFailure(t *testing.T, want, script string, args ...string) {
	t.Helper()
	if out, code := attempt(t, script, args...); code != 1 || !strings.Contains(out, want) {
		t.Errorf("%q %q: exit code %d, want 1 and %q\n%s", script, args[1:], code, want, out)
	}
}

func TestAScriptMeansTheSameOnAGameAsOnAFile(t *testing.T) {
	path := builtFleet(t)
	game := start(t, "run", fleet, "--db", ":memory:", "--serve", "--writable", "--paused")
	url := game.line()
	for _, script := range []string{
		".tables\n.schema\n.templates\n.templates barge\n.entity 1",
		".mode json\nSELECT 9223372036854775807 i, 2.0 f, NULL n, '' s, x'' b, 9e999 inf;\n.mode csv\nSELECT * FROM hull;",
		"BEGIN; UPDATE hull SET plates = 70; UPDATE hull SET maxPlates = 70;\n.mode csv\nSELECT * FROM hull;\n.mode line\n.entity 2\nCOMMIT;",
		"BEGIN; DELETE FROM entity; SELECT count(*) FROM entity; ROLLBACK; SELECT count(*) FROM entity;",
		"BEGIN; INSERT INTO entity(template) VALUES ('ship'); SELECT last_insert_rowid(); COMMIT;",
		"SELECT 1;\nSELECT\n  plats FROM hull;\nSELECT 2;",
		"UPDATE hull SET plates = -1 WHERE handle = 1;",
		"BEGIN; DELETE FROM tow; UPDATE hull SET plates = -1 WHERE handle = 1; COMMIT;",
		"BEGIN; DELETE FROM entity;",
		".entity 99",
		"SELECT * FROM hull; SELECT * FROM tow;",
	} {
		want, wantCode := attempt(t, script, path)
		if got, code := attempt(t, script, url); got != want || code != wantCode {
			t.Errorf("%s\nexits with %d and prints\n%s\nbut on a file with %d and\n%s", script, code, got, wantCode, want)
		}
	}
	expectFailure(t, "stdin:3:8: no such column: plats; did you mean \"plates\"?; the transaction was rolled back",
		"BEGIN;\nDELETE FROM tow;\nSELECT plats FROM hull;\nCOMMIT;", url)
	expectFailure(t, "opened with --readonly", "DELETE FROM tow;", url, "--readonly")
	expectFailure(t, "lacks the explorer's token", "", strings.TrimSuffix(url, "/")+"x/")
	if got := ecsql(t, url+"#1", "SELECT count(*) AS n FROM tow", "--format=csv"); got != "n\n1\n" {
		t.Errorf("got %q", got)
	}
	game.end(os.Interrupt, 0, "paused until")
	expectFailure(t, "cannot reach a game at 127.0.0.1:", "SELECT 1;", url)
}

func TestAGameTakesNoWritesUnlessItSaysSo(t *testing.T) {
	path := builtFleet(t)
	for _, args := range [][]string{{"serve", path}, {"run", fleet, "--db", path, "--serve"}} {
		game := start(t, args...)
		url := game.line()
		expectFailure(t, "cannot write: ", "DELETE FROM entity;", url)
		expectFailure(t, "stdin:1:18: cannot write: ", "BEGIN; SELECT 1; DELETE FROM entity; COMMIT;", url)
		if got := ecsql(t, url, "SELECT count(*) AS n FROM entity", "--format=csv"); got != "n\n2\n" {
			t.Errorf("got %q", got)
		}
		game.end(os.Interrupt, 0, "until Ctrl-C")
	}
}

type Purse struct {
	Coins int64 `ecs:"min=0"`
}

type Mood struct{ Word string }

// goGame runs a game in this process, in which entity 1 has 10 coins and a transient mood, and returns its address.
func goGame(t *testing.T, writable bool) (string, *subsystems.Loop) {
	s, err := schema.New(schema.Of[Purse](), schema.Of[Mood](schema.Transient))
	check(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s, Init: func(tx *store.Tx) error {
		e := tx.Entity(tx.Spawn())
		e.Set("purse", schema.Values{"coins": 10})
		e.Set("mood", schema.Values{"word": "calm"})
		return nil
	}})
	check(t, err)
	purses := store.MustBind[Purse](w)
	type bill struct{ Amount int64 }
	pay := subsystems.NewCommand("pay", func(t *subsystems.Tick, by store.Handle, b bill) (string, error) {
		purse, _ := purses.Get(t.Tx, by)
		purse.Coins -= b.Amount
		purses.Set(t.Tx, by, purse)
		return fmt.Sprintf("%d left\u009b", purse.Coins), nil
	})
	loop := subsystems.NewLoop(w, subsystems.Options{})
	check(t, loop.Add(pay.Subsystem()))
	server, err := explorer.Listen("", w, explorer.Options{Loop: loop, Writable: writable})
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- loop.Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		check(t, errors.Join(<-ended, server.Close(), w.Close()))
	})
	return server.URL(), loop
}

func TestCallRunsANamedCommand(t *testing.T) {
	t.Parallel()
	url, loop := goGame(t, true)
	if got := ecsql(t, url, `.call pay {"amount": 3} by 1`); got != `"7 left\u009b"`+"\n" {
		t.Errorf("got %q", got)
	}
	loop.Pause()
	script := ".call pay '{\"amount\": 2}' by #1;\n.mode csv\nSELECT coins, word FROM purse, mood;"
	if got, _ := attempt(t, script, url); !strings.HasSuffix(got, "coins,word\n5,calm\n") {
		t.Errorf("while paused: %s", got)
	}
	expectFailure(t, "below its min of 0", `.call pay {"amount": 6} by 1`, url)
	expectFailure(t, `did you mean "pay"`, `.call pya`, url)
	expectFailure(t, "argument", `.call pay {"amount": "all"} by 1`, url)
	expectFailure(t, "a transaction is open", "BEGIN;\n.call pay", url)
	expectFailure(t, "--readonly", ".call pay", url, "--readonly")
	expectFailure(t, "needs a running game", ".call pay", "world.db")

	url, _ = goGame(t, false)
	expectFailure(t, "writing was not turned on", `.call pay {"amount": 1} by 1`, url)
}

// A transcript is the stderr of a process, line by line as it comes.
type transcript struct {
	t     *testing.T
	lines *bufio.Scanner
	seen  []string
}

func (s *transcript) await(text string) {
	s.t.Helper()
	for s.lines.Scan() {
		s.seen = append(s.seen, s.lines.Text())
		if strings.Contains(s.lines.Text(), text) {
			return
		}
	}
	s.t.Fatalf("%q did not come after\n%s", text, strings.Join(s.seen, "\n"))
}

func TestWatchReloadsAndOutlivesFaults(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "game")
	check(t, os.CopyFS(dir, os.DirFS(fleet)))
	save := func(name, text string) {
		check(t, os.WriteFile(filepath.Join(dir, ".new"), []byte(text), 0o666))
		check(t, os.Rename(filepath.Join(dir, ".new"), filepath.Join(dir, name)))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	game := exec.CommandContext(ctx, "ecsql", "run", dir, "--db", filepath.Join(dir, "world.db"), "--watch", "--rebalance", "--serve", "--writable")
	stderr, err := game.StderrPipe()
	check(t, err)
	game.Stdout = game.Stderr
	check(t, game.Start())
	said := &transcript{t: t, lines: bufio.NewScanner(stderr)}
	said.await("http://")
	url := said.lines.Text()
	until := func(query string) {
		for ecsql(t, url, query, "--format=json") == "[]\n" {
		}
	}

	save("subsystems/30_mend.sql", "UPDATE hull SET plates = 7")
	said.await("reloaded subsystem 30_mend")
	until("SELECT 1 FROM hull WHERE plates = 7")
	save("subsystems/30_mend.sql", "UPDATE hull\nSET plates = plats")
	said.await(filepath.Join(dir, "subsystems", "30_mend.sql") + ":2:14: ")
	save("subsystems/30_mend.sql", "UPDATE hull SET plates = plates - 1")
	said.await(`declare hull.plates with "clamp: true"`)
	said.await("the game runs on as it was")
	until("SELECT 1 FROM hull WHERE plates = 7")

	save("subsystems/30_mend.sql", "UPDATE hull SET plates = 7")
	save("ship.template", "components: [velocity: {velocity: [6, 0]}, hull: {maxPlates: 33}]")
	said.await("gave the new values to ")
	until("SELECT 1 FROM hull WHERE maxPlates = 33")
	save("more.components", "- name: cursed")
	said.await("the declaration of cursed has changed, which needs a restart")

	check(t, game.Process.Signal(os.Interrupt))
	said.await("(commit)")
	check(t, game.Wait())
}

func TestAServedGameKeepsTenSeconds(t *testing.T) {
	t.Parallel()
	game := start(t, "run", fleet, "--db", ":memory:", "--serve", "--writable", "--paused", "--rate=2", "--colour=hull.plates")
	url := game.line()
	for range 25 {
		response, err := http.Post(url+"step", "application/json", strings.NewReader("{}"))
		check(t, err)
		response.Body.Close()
	}
	expectFailure(t, "tick 4 is not kept", ".restore 1 4", url)
	script := "DELETE FROM entity WHERE handle = 1;\n.restore 1 5\nSELECT x FROM position WHERE handle = 1;"
	if got, _ := attempt(t, script, url, "--format=csv"); got != "x\n15.0\n" {
		t.Errorf("got %q", got)
	}
	game.end(os.Interrupt, 0, "paused until")
}

func TestTheMapStartsWithTheGamesColour(t *testing.T) {
	path := builtFleet(t)
	dir := filepath.Join(t.TempDir(), "game")
	check(t, os.CopyFS(dir, os.DirFS(fleet)))
	check(t, os.WriteFile(filepath.Join(dir, "ecsql.yaml"), []byte("colour: hull.plates"), 0o666))
	for want, args := range map[string][]string{
		"hull.plates":    {"run", dir, "--db", path, "--serve"},
		"turret.side":    {"run", dir, "--db", path, "--serve", "--colour=turret.side"},
		"hull.maxPlates": {"serve", path, "--colour=hull.max_plates"},
	} {
		game := start(t, args...)
		response, err := http.Post(game.line()+"world", "application/json", strings.NewReader("{}"))
		check(t, err)
		var answer struct{ World struct{ Colour string } }
		check(t, errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close()))
		if answer.World.Colour != want {
			t.Errorf("%q: the colour is %q", args, answer.World.Colour)
		}
		game.end(os.Interrupt, 0, "until Ctrl-C")
	}
	expectFailure(t, `did you mean "plates"`, "", "serve", path, "--colour=hull.plats")
}
