package format

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/features"
	"github.com/ecsql/ecsql/internal/sqlite"
)

// The features that a file has by what it holds, beside those that its declarations need.
const (
	// Unloaded is that of a file which has ever had an unloaded entity.
	Unloaded = "unloaded"
	// History is that of a file whose every writer must record its past.
	History = "history"
	// Zone is that of a file with a ledger, some of whose handles may be above its next one.
	Zone = "zone"
)

// Features returns the words of ecs_state.features.
func Features(conn *sqlite.Conn) ([]string, error) {
	var words string
	err := conn.Get(&words, "SELECT features FROM ecs_state")
	return strings.Fields(words), err
}

// Unknown returns those of some features that this release lacks.
func Unknown(words []string) []string {
	known := append(features.Known(), Unloaded, History, Zone)
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(known, word) })
}

// SetFeature adds a word to the file's features, or removes it.
func SetFeature(conn *sqlite.Conn, word string, on bool) error {
	if on {
		return changeFeatures(conn, nil, []string{word})
	}
	return changeFeatures(conn, []string{word}, nil)
}

func changeFeatures(conn *sqlite.Conn, remove, add []string) error {
	words, err := Features(conn)
	if err != nil {
		return err
	}
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(remove, word) })
	words = append(words, add...)
	slices.Sort(words)
	_, err = conn.Exec("UPDATE ecs_state SET features = ?", strings.Join(slices.Compact(words), " "))
	return err
}
