package lock

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func TestASlowProbeKeepsNoWriterOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.db")
	probe := flock.New(path + "-lock")
	if err := probe.RLock(); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = probe.Close() })
	lock, err := Take(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Take(path); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer got %v", err)
	}
	if err := lock.Release(); err != nil {
		t.Error(err)
	}
}
