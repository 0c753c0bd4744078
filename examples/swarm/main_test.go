package main

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

var entities = flag.Int("entities", 10_000, "the size of the swarm; the default is enough for 16 groups")

// digest plays a swarm and returns the last line of its report.
func digest(t *testing.T, db string, ticks, goroutines int) string {
	t.Helper()
	var out strings.Builder
	if err := run(&out, config{db: db, entities: *entities, ticks: ticks, goroutines: goroutines}); err != nil {
		t.Fatal(err)
	}
	_, digest, ok := strings.Cut(out.String(), "digest ")
	if !ok || strings.Contains(out.String(), " 0 embers") {
		t.Fatalf("want a digest, and embers to show that some were killed:\n%s", &out)
	}
	return digest
}

func TestTheDigestDependsOnNeitherGoroutinesNorReopening(t *testing.T) {
	want := digest(t, store.Memory, 24, 1)
	for _, goroutines := range []int{2, 8} {
		if got := digest(t, store.Memory, 24, goroutines); got != want {
			t.Errorf("%d goroutines give %s and one gives %s", goroutines, got, want)
		}
	}
	db := filepath.Join(t.TempDir(), "swarm.db")
	if halfway := digest(t, db, 12, 2); halfway == want {
		t.Error("the second half changes nothing")
	}
	if got := digest(t, db, 12, 8); got != want {
		t.Errorf("two halves give %s and the whole gives %s", got, want)
	}
}
