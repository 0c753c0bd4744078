package store

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/history"
)

// BackupWithoutHistory is [World.Backup] for a copy whose history is empty and turned off. The backup of a world that was
// opened with [Options.At] is always such a one.
func (w *World) BackupWithoutHistory(path string) error {
	return w.backupBy(path, w.writeWithoutHistory)
}

func (w *World) writeWithoutHistory(path string) error {
	v := w.image.World.Latest()
	defer v.Release()
	var err error
	switch {
	case !w.hasHistory():
		return w.writeCopy(path)
	case !v.HasUnloaded() || w.present != nil && !w.present.HasUnloaded():
		return save.Write(path, &v.Snapshot, w.image.Extras, w.pageSize())
	case w.present == nil:
		err = w.writeCopy(path)
	default:
		err = save.Copy(path, w.source.readers.Load(), func() {}, func(conn *sqlite.Conn) error {
			saves, err := format.ReadSaves(conn)
			if err == nil && saves != w.source.found.Saves {
				err = fmt.Errorf("%w since it was opened, so its unloaded entities have moved on; open it again", ErrModified)
			}
			if err != nil {
				return err
			}
			return save.Overwrite(conn, &w.present.Snapshot, &v.Snapshot, nil)
		})
	}
	if err != nil {
		return err
	}
	if err := dropHistory(path); err != nil {
		return errors.Join(err, save.Remove(path))
	}
	return nil
}

// dropHistory leaves no trace of it in a closed copy, not even in free pages.
func dropHistory(path string) error {
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	err = history.Use(conn, (*history.DB).Drop)
	if err == nil {
		_, err = conn.Exec("VACUUM")
	}
	return errors.Join(conn.WithCause(err), conn.Close())
}
