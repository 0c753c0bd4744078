package upgrade

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/save"
)

// Supersede makes an upgraded image the world that the lock is for, and returns where it keeps old, the file that the
// image was made from. It fails if old has moved on from stamp, and closes it.
func Supersede(l *lock.Lock, old *file.File, stamp int64, image load.Image, progress migrate.Progress) (kept string, err error) {
	kept = spareName(l)
	progress.Report(0, 1)
	if err := errors.Join(keep(l, old, stamp, kept), old.Close()); err != nil {
		return "", errors.Join(fmt.Errorf("keeping the old file as %s: %w", kept, err), save.Remove(l.Scratch()), save.Remove(kept))
	}
	progress.Report(0, 1)
	v := image.World.Latest()
	defer v.Release()
	if err := save.Write(l.Scratch(), &v.Snapshot, image.Extras, progress); err != nil {
		return "", errors.Join(err, save.Remove(kept))
	}
	return kept, save.Install(l)
}

// spareName returns the first of world.db.old, world.db.old2… that nothing has.
func spareName(l *lock.Lock) string {
	name := l.Path + ".old"
	taken := func(suffix string) bool { _, err := os.Lstat(name + suffix); return err == nil }
	for n := 2; slices.ContainsFunc([]string{"", "-wal", "-shm", "-journal"}, taken); n++ {
		name = l.Path + ".old" + strconv.Itoa(n)
	}
	return name
}

// keep copies through SQLite, since after a crash part of the world is in its WAL.
func keep(l *lock.Lock, old *file.File, stamp int64, path string) error {
	if err := save.Remove(l.Scratch()); err != nil {
		return err
	} else if err := old.Conn.CopyTo(l.Scratch()); err != nil {
		return err
	} else if err := save.Sync(l.Scratch(), old.Info); err != nil {
		return err
	}
	if now, err := old.Stamp(); err != nil {
		return err
	} else if now != stamp || old.Replaced() {
		return fmt.Errorf("%w during the upgrade; open it again", format.ErrModified)
	}
	return os.Rename(l.Scratch(), path)
}
