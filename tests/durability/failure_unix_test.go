//go:build linux || darwin

package durability

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

// alone runs a test again in a process of its own, whose limits and user it may change, and reports whether this is it.
func alone(t *testing.T) bool {
	if os.Getenv(roleVariable) == "alone" {
		return true
	}
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	cmd.Env = append(os.Environ(), roleVariable+"=alone")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// fillDisk makes every write beyond an offset fail, in any file, until there is room again.
func fillDisk(t *testing.T, offset int64) (makeRoom func()) {
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(offset), Max: old.Max}))
	makeRoom = func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }
	t.Cleanup(makeRoom)
	return makeRoom
}

func TestFullDisk(t *testing.T) {
	if !alone(t) {
		return
	}
	var o oracle
	random := newRandom()
	for _, way := range []string{"default", "Fsync"} {
		path := newPath(t)
		g := playing(t, path, ways[way], 0)
		for failed := int64(1); failed <= 12; failed++ {
			// The disk fills at any point of a save, and some saves may still fit.
			makeRoom := fillDisk(t, g.Stats().WALBytes+random.Int64N(20*walFrame))
			before, err := g.tick(), error(nil)
			for ; err == nil && g.tick() < before+20; err = g.step() {
			}
			makeRoom()
			if err == nil { // The WAL had started over.
				failed--
				continue
			}
			refused(t, err, syscall.EFBIG, path)
			tick, err := o.verify(g.World)
			must(t, err)
			o.expect(t, path, tick, tick)
			if g.Stats().FailedSaves != failed {
				t.Fatalf("the stats count %d failed saves of %d", g.Stats().FailedSaves, failed)
			}
			must(t, g.steps(2))
			o.expect(t, path, tick+2, tick+2)
		}
		must(t, g.Close())
		finish(t, &o, path, g.tick())
	}
}

func TestFullDiskInTheBackground(t *testing.T) {
	if !alone(t) {
		return
	}
	var o oracle
	path := newPath(t)
	g := playing(t, path, store.Options{SaveEvery: time.Millisecond}, 5)
	until := func(done func(store.Stats) bool) {
		for !done(g.Stats()) {
			time.Sleep(time.Millisecond)
		}
	}
	must(t, g.Flush())
	makeRoom := fillDisk(t, 0)
	must(t, g.step())
	until(func(s store.Stats) bool { return s.FailedSaves > 0 })
	for range 3 {
		refused(t, g.step(), syscall.EFBIG, path)
		refused(t, g.Flush(), syscall.EFBIG, path)
	}
	if g.tick() != 6 {
		t.Fatalf("the world ran on to tick %d, ahead of its file", g.tick())
	}

	makeRoom()
	until(func(s store.Stats) bool { return s.SavedVersion == s.Version }) // with no call to prompt it
	o.expect(t, path, 6, 6)
	must(t, errors.Join(g.Flush(), g.steps(4), g.Flush()))

	makeRoom = fillDisk(t, 0)
	must(t, g.step())
	refused(t, g.Close(), syscall.EFBIG, path)
	makeRoom()
	finish(t, &o, path, 10)
}

func TestFullDiskAtOpenBackupAndClose(t *testing.T) {
	if !alone(t) {
		return
	}
	var o oracle
	path, backup := newPath(t), newPath(t)
	makeRoom := fillDisk(t, 40<<10)
	_, err := openGame(path, store.Options{})
	makeRoom()
	if !errors.Is(err, syscall.EFBIG) || names(t, path) != "" {
		t.Fatalf("a world that did not fit gave %v, and left %q", err, names(t, path))
	}

	g := playing(t, path, store.Options{}, 5)
	must(t, errors.Join(g.Backup(backup), g.steps(5)))
	earlier := folderOf(t, backup)
	makeRoom = fillDisk(t, 40<<10)
	refused(t, g.Backup(backup), syscall.EFBIG, backup)
	earlier.unchanged(t, backup)
	refused(t, g.Close(), syscall.EFBIG, path)
	_, err = openGame(path, store.Options{})
	refused(t, err, syscall.EFBIG, path)
	makeRoom()
	finish(t, &o, path, 10)
}

// forbid takes permissions from a file or a folder until the test ends.
func forbid(t *testing.T, path string, mode fs.FileMode) (allow func()) {
	must(t, os.Chmod(path, mode))
	allow = func() { must(t, os.Chmod(path, 0o755)) }
	t.Cleanup(allow)
	return allow
}

func TestReadOnlyFolder(t *testing.T) {
	if !alone(t) {
		return
	}
	killed := newPath(t)
	played := killAt(t, killed, "default", 0, 1000, "tick", 7, 0).played
	files := folderOf(t, killed)
	index, err := os.ReadFile(killed + "-shm")
	files["world.db-shm"] = string(index)
	must(t, err)
	t.Run("as a user", func(t *testing.T) {
		if os.Geteuid() == 0 { // Root may write anywhere.
			const nobody = 65534
			t.Setenv("TMPDIR", "/tmp")
			must(t, syscall.Seteuid(nobody))
			t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
		}
		readOnlyFolder(t)
		readOnlyAfterAKill(t, files.put(t), played)
	})
}

func readOnlyFolder(t *testing.T) {
	var o oracle
	path := newPath(t)
	dir := filepath.Dir(path)

	// Files that are open stay writable, so a running game loses nothing.
	g := playing(t, path, store.Options{}, 5)
	allow := forbid(t, dir, 0o555)
	must(t, g.steps(5))
	refused(t, g.Backup(path+".bak"), fs.ErrPermission, path+".bak")
	must(t, g.Close())
	o.expect(t, path, 10, 10)
	allow()
	finish(t, &o, path, 10)

	before := folderOf(t, path)
	for name, mode := range map[string]fs.FileMode{dir: 0o555, path: 0o444} {
		allow := forbid(t, name, mode)
		_, err := openGame(path, store.Options{})
		refused(t, err, fs.ErrPermission, path)
		o.expect(t, path, 20, 20)
		before.unchanged(t, path)
		allow()
	}
}

// A killed game's files can be read there too, provided that the index of the WAL is among them.
func readOnlyAfterAKill(t *testing.T, path string, played int64) {
	dir := filepath.Dir(path)
	must(t, os.Chmod(path+"-shm", 0o444))
	allow := forbid(t, dir, 0o555)
	new(oracle).expect(t, path, played, played+1)
	allow()
	must(t, os.Remove(path+"-shm"))
	forbid(t, dir, 0o555)
	_, err := openGame(path, store.Options{ReadOnly: true})
	refused(t, err, fs.ErrPermission, "copy it and world.db-wal")
}
