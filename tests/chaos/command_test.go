//go:build unix

package chaos

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var commandFolder string // is "" until a test needs the command

var buildCommand = sync.OnceValue(func() (err error) {
	commandFolder, err = os.MkdirTemp("", "zones-command-")
	if err != nil {
		return err
	}
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", commandFolder, "../../cmd/ecsql").CombinedOutput()
	if err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, out)
	}
	return nil
})

func removeCommand() { _ = os.RemoveAll(commandFolder) }

// ecsql runs the command on the site's account, and returns its exit code and all that it has printed.
func (s *site) ecsql(args ...string) (code int, output string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), longEnough())
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(commandFolder, "ecsql"), append(args, "--nats", s.nats.url(s.account))...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(out)
}

// ecsqlFails checks that the command fails with some words.
func (s *site) ecsqlFails(words string, args ...string) {
	s.Helper()
	if code, output := s.ecsql(args...); code != 1 || !strings.Contains(output, words) {
		s.Errorf("ecsql %s has ended with the code %d and %q, want the words %q", args[0], code, output, words)
	}
}

// restore returns the file that the command has written of a zone.
func (s *site) restore(zone string) (path string) {
	s.Helper()
	path = filepath.Join(s.dir, zone+"-restored.db")
	if code, output := s.ecsql("restore", "--zone", zone, "-o", path); code != 0 {
		s.Fatalf("ecsql restore has ended with the code %d and %q", code, output)
	}
	return path
}
