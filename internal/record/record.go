// Package record is for tests that hold the project to what it has released. A record is a text file of facts, one to a
// line, each worded so that a user's program or script can break only if the fact stops being true.
package record

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// command is how a developer records additions.
const command = "go test ./tests/promises ./cmd/ecsql -run Released -add"

var add = flag.Bool("add", false, "add what is new to the records of the API and the command")

// Check fails the test unless the facts are those of the record at path. With the flag -add it records the new ones
// instead, but never removes any.
func Check(t *testing.T, path string, facts []string) {
	t.Helper()
	if err := compare(path, facts, *add); err != nil {
		t.Error(err)
	}
}

func compare(path string, facts []string, add bool) error {
	text, err := os.ReadFile(path)
	if err != nil && (!add || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	broken, added := Missing(recorded, facts), Missing(facts, recorded)
	switch {
	case len(broken) > 0:
		return fmt.Errorf("this change would break users. %s promises:\n\t%s\nand what is new is:\n\t%s\n"+
			"Keep the old beside the new. Delete a line of the record only if no user can depend on it",
			path, strings.Join(broken, "\n\t"), strings.Join(added, "\n\t"))
	case len(added) == 0:
		return nil
	case add:
		return os.WriteFile(path, []byte(strings.Join(Missing(facts, nil), "\n")+"\n"), 0o666)
	}
	return fmt.Errorf("%s lacks:\n\t%s\nIf these are to be kept for ever, record them with\n\t%s", path, strings.Join(added, "\n\t"), command)
}

// Missing returns the facts that others lacks, sorted and each once.
func Missing(facts, others []string) []string {
	missing := slices.Compact(slices.Sorted(slices.Values(facts)))
	return slices.DeleteFunc(missing, func(fact string) bool { return slices.Contains(others, fact) })
}
