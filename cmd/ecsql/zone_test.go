//go:build unix

package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/embedded"
)

// startZone returns a running command, and a function that waits until its stderr has some words.
func startZone(t *testing.T, args ...string) (*exec.Cmd, func(words string)) {
	cmd := exec.CommandContext(t.Context(), "ecsql", args...)
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(stderr)
	return cmd, func(words string) {
		t.Helper()
		var said []string
		for lines.Scan() {
			said = append(said, lines.Text())
			if strings.Contains(lines.Text(), words) {
				return
			}
		}
		t.Fatalf("it ended without the words %q:\n%s", words, strings.Join(said, "\n"))
	}
}

func TestAZonePlaysAsALoneWorldDoesAndSurvivesItsLeader(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	servers, err := embedded.Start(dir, 1)
	check(t, err)
	defer servers.Stop()
	zone := func(args ...string) []string { return append(args, "--nats", servers.URL(), "--zone", "harbour") }
	run := func(file string, more ...string) []string {
		return zone(append([]string{"run", fleet, "--lease", "2s", "--db", filepath.Join(dir, file)}, more...)...)
	}
	restored, lone := filepath.Join(dir, "restored.db"), filepath.Join(dir, "lone.db")

	ecsql(t, run("a.db", "--ticks", "20")...)
	ecsql(t, run("b.db", "--ticks", "20")...)
	ecsql(t, zone("restore", "-o", restored)...)
	ecsql(t, "run", fleet, "--db", lone, "--ticks", "40")
	if got, want := ecsql(t, "digest", restored), ecsql(t, "digest", lone); got != want {
		t.Errorf("the zone has %q, and a lone world %q", got, want)
	}

	leader, leaderSays := startZone(t, run("a.db")...)
	leaderSays("leading the zone harbour")
	_, standbySays := startZone(t, run("b.db")...)
	standbySays("standing by for the zone harbour")
	check(t, leader.Process.Kill())
	standbySays("leading the zone harbour")

	_, says := startZone(t, "restore", "--nats", servers.URL(), "--zone", "atlantis", "-o", filepath.Join(dir, "none.db"))
	says("ecsql: zone atlantis: it does not exist")
	url := servers.URL()
	servers.Stop()
	_, says = startZone(t, "run", fleet, "--db", lone, "--nats", url, "--zone", "harbour")
	says("ecsql: NATS cannot be reached at the address of --nats")
}
