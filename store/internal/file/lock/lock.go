// Package lock keeps a second writer away from a world.
package lock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ecsql/ecsql/internal/sentinel"
)

// ErrLocked is documented by package store.
var ErrLocked = errors.New("world is open in another process")

var errLockedHere = sentinel.Errorf(ErrLocked, "world is already open for writing in this program")

// held has the paths of this process's locks. The system does not say whose a lock is, and an error should.
var held sync.Map

// A Lock is the right to write one world. It is held on a file beside the database, since closing any descriptor of the
// database itself would drop SQLite's locks. The system releases it when the process dies.
type Lock struct {
	Path string // of the world, without symbolic links
	file *flock.Flock
}

// Take locks the world at path, which need not exist, or fails at once with ErrLocked.
func Take(path string) (*Lock, error) {
	real, err := resolve(path)
	if err != nil {
		return nil, err
	}
	if _, mine := held.LoadOrStore(real, true); mine {
		return nil, errLockedHere
	}
	l, err := acquire(real)
	if err != nil {
		held.Delete(real)
	}
	return l, err
}

func acquire(path string) (*Lock, error) {
	for {
		l := &Lock{path, flock.New(path+"-lock", flock.SetPermissions(0o644))}
		if err := l.try(); err != nil {
			return nil, err
		}
		// The last holder may have removed the file between our opening and locking it.
		locked, err := l.file.Stat()
		if named, _ := os.Stat(l.file.Path()); err == nil && named != nil && os.SameFile(locked, named) {
			return l, nil
		}
		if err := errors.Join(err, l.file.Unlock()); err != nil {
			return nil, err
		}
	}
}

// try gives way at once to a writer, but outwaits a call of Held, which holds the lock shared for a moment. On a busy
// machine that moment can be long.
func (l *Lock) try() error {
	end := time.Now().Add(10 * time.Second)
	for {
		taken, err := l.file.TryLock()
		if taken || err != nil {
			return err
		}
		if Held(l.Path) || time.Now().After(end) {
			return ErrLocked
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Is reports whether path names the world that the lock is for.
func (l *Lock) Is(path string) bool {
	real, err := resolve(path)
	return err == nil && real == l.Path
}

// Held reports whether somebody holds the lock of the world at path.
func Held(path string) bool {
	real, err := resolve(path)
	if err != nil {
		return false
	}
	probe := flock.New(real+"-lock", flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Close() // The answer stands.
	return err == nil && !free
}

// resolve follows symbolic links, a last one that leads nowhere yet included.
func resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	for range 40 {
		dir, name := filepath.Split(path)
		real, err := filepath.EvalSymlinks(dir + ".")
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the folder %s: %w", filepath.Clean(dir), fs.ErrNotExist)
		} else if err != nil {
			return "", err
		}
		target, err := os.Readlink(filepath.Join(real, name))
		if err != nil {
			return filepath.Abs(filepath.Join(real, name))
		}
		path = target
		if !filepath.IsAbs(target) {
			path = real + string(filepath.Separator) + target
		}
	}
	return "", errors.New("too many symbolic links")
}

// Release gives up the lock and removes its file. A file that stays behind does no harm.
func (l *Lock) Release() error {
	defer held.Delete(l.Path)
	if info, err := l.file.Stat(); err != nil || info.Size() > 0 {
		return l.file.Unlock() // It is somebody's data that happens to have this name.
	}
	if runtime.GOOS == "windows" { // An open file cannot be removed there, which also makes this order safe.
		defer os.Remove(l.file.Path())
	} else {
		_ = os.Remove(l.file.Path())
	}
	return l.file.Unlock()
}

// Scratch is the path at which the holder of a lock prepares a file to take the world's place.
func (l *Lock) Scratch() string { return l.Path + scratchSuffix }

// Spare is the path at which the holder of a lock prepares a copy of the old file, while Scratch is taken.
func (l *Lock) Spare() string { return l.Path + spareSuffix }

// Owner returns the file that would take path for its WAL, its lock or the like, and so remove it; or "" if there is none.
func Owner(path string) string {
	real, _ := resolve(path) // Whoever uses the path meets the error.
	for _, suffix := range []string{"-wal", "-shm", "-journal", "-lock", scratchSuffix, spareSuffix} {
		if world, found := strings.CutSuffix(real, suffix); found {
			if info, err := os.Stat(world); err == nil && info.Mode().IsRegular() {
				return world
			}
		}
	}
	return ""
}

const scratchSuffix, spareSuffix = "-ecsql-scratch", "-ecsql-spare"
