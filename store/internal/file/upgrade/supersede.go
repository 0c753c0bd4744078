package upgrade

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/save"
)

// A Predecessor is the file that a copy was made from.
type Predecessor struct {
	*file.File
	// Stamp is the file's, from before it was copied.
	Stamp int64
}

// Supersede makes the copy, which is at the lock's Scratch and has been loaded as image, the world that the lock is for.
// It returns where it keeps the old file, and closes both.
func (b *Bench) Supersede(l *lock.Lock, old Predecessor, image load.Image, found load.Found, progress migrate.Progress) (kept string, err error) {
	const parts = 4
	kept = spareName(l)
	defer func() {
		if err != nil {
			err = errors.Join(err, save.Remove(l.Scratch()), save.Remove(l.Spare()))
		}
	}()
	progress.Report(0, parts)
	if err := errors.Join(save.Settle(b.Conn, image, found), b.Conn.Close()); err != nil {
		return "", errors.Join(err, old.Close())
	}
	progress.Report(1, parts)
	if err := errors.Join(old.unchanged(), old.Close()); err != nil {
		return "", err
	}
	progress.Report(2, parts)
	if err := save.Sync(l.Scratch(), old.Info); err != nil {
		return "", err
	}
	// The old file can take a second name at no cost, unless part of it is in a WAL.
	if !file.Exists(l.Path+"-wal") && os.Link(l.Path, kept) == nil {
		err := save.Rename(l)
		if err != nil && !old.Lost() {
			return "", errors.Join(err, os.Remove(kept))
		}
		return kept, err
	}
	if err := keepCopy(l, old.Info, kept); err != nil {
		return "", fmt.Errorf("keeping the old file as %s: %w", kept, err)
	}
	progress.Report(3, parts)
	if err := save.Install(l); !errors.Is(err, save.ErrStillInWAL) { // The world stays open, so it has a WAL anyway.
		return kept, err
	}
	return kept, nil
}

func (p Predecessor) unchanged() error {
	stamp, err := p.File.Stamp()
	if err == nil && (stamp != p.Stamp || p.Replaced()) {
		return fmt.Errorf("%w during the upgrade; open it again", format.ErrModified)
	}
	return err
}

// spareName returns the first of world.db.old, world.db.old2… that nothing has.
func spareName(l *lock.Lock) string {
	name := l.Path + ".old"
	taken := func(suffix string) bool {
		_, err := os.Lstat(name + suffix)
		return err == nil
	}
	for n := 2; slices.ContainsFunc([]string{"", "-wal", "-shm", "-journal"}, taken); n++ {
		name = l.Path + ".old" + strconv.Itoa(n)
	}
	return name
}

// keepCopy copies through SQLite, since after a crash part of the world is in its WAL.
func keepCopy(l *lock.Lock, like fs.FileInfo, path string) error {
	old, err := file.Open(l.Path, true)
	if err != nil {
		return err
	}
	err = save.Create(l.Spare(), func(conn *sqlite.Conn) error { return old.Conn.CopyInto(conn, nil) })
	if err := errors.Join(err, old.Close()); err != nil {
		return err
	}
	if err := save.Sync(l.Spare(), like); err != nil {
		return err
	}
	return os.Rename(l.Spare(), path)
}
