package store

import (
	"errors"
	"fmt"
	"os"

	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/save"
)

// Backup writes the newest version to a single file with exact tables, in one atomic step, and delays no transaction.
// It replaces a world at path unless that is open for writing, and refuses any other file that is not empty.
func (w *World) Backup(path string) error {
	if err := w.backup(path); err != nil {
		return fmt.Errorf("backup to %s: %w", path, withoutPath(err, path))
	}
	return nil
}

func (w *World) backup(path string) (err error) {
	if w.closed.Load() {
		return ErrClosed
	} else if path == Memory {
		return misuse("a backup needs a file")
	}
	held, err := lock.Take(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.Release()) }()
	if info, err := os.Stat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		if f, err := file.Open(path, true); err == nil {
			_ = f.Close() // It was only read.
		} else if errors.Is(err, ErrNotWorld) || !format.Unusable(err) {
			return fmt.Errorf("%w, and it was not replaced", err)
		}
	}
	return w.writeTo(held)
}

func (w *World) writeTo(held *lock.Lock) error {
	v := w.image.World.Latest()
	defer v.Release()
	return save.Replace(held, &v.Snapshot, w.image.Extras)
}
