package main

import (
	"flag"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

var objects = flag.Int("objects", 0, "measure building an export of this many objects, and of a tenth as many")

// TestBuildingALargeExport measures the real command. It takes CPU time, which other work on the machine disturbs less
// than the clock's.
func TestBuildingALargeExport(t *testing.T) {
	if *objects == 0 {
		t.Skip("give -objects 1000000")
	}
	small, _ := buildFromExport(t, *objects/10)
	large, peak := buildFromExport(t, *objects)
	ratio := float64(large) / float64(small)
	t.Logf("ten times the objects take %.1f times as long", ratio)
	if ratio > 12 || peak > 1500*int64(*objects) {
		t.Error("the limits are 12 times as long, and 1.5 kB an object")
	}
}

// buildFromExport returns the user time and the peak resident bytes of building n objects. Each has a position, and
// differs from its template in a hot and a persistent component; one in ten has a ref.
func buildFromExport(t *testing.T, n int) (user time.Duration, peak int64) {
	dir := t.TempDir()
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "ecsql", args...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		user, peak = cmd.ProcessState.UserTime(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10
		return string(out)
	}
	run("build", "testdata/fleet", "-o", dir+"/a.db")
	run(dir+"/a.db", fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO entity(template, x, y) SELECT 'ship', 1e4 * noise(i, 1), 1e4 * noise(i, 2) FROM n;
		UPDATE velocity SET x = noise(handle, 3), y = noise(handle, 4);
		UPDATE hull SET plates = handle %% 20;
		INSERT INTO tow SELECT handle, handle / 2 FROM entity WHERE handle %% 10 = 0`, n))
	want := run("digest", dir+"/a.db")
	run("export", dir+"/a.db", "-o", dir+"/export")
	t.Logf("%d objects: export took %.1f s of user time and %d MB", n, user.Seconds(), peak/1e6)
	run("build", dir+"/export", "-o", dir+"/b.db")
	builtIn, builtWith := user, peak
	t.Logf("%d objects: build took %.1f s of user time and %d MB", n, user.Seconds(), peak/1e6)
	if got := run("digest", dir+"/b.db"); got != want {
		t.Errorf("the digest is %s, not %s", got, want)
	}
	return builtIn, builtWith
}
