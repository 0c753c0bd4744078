package save

import (
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Copy makes a new file at path, which nobody else may be using. It starts as the pages that a reader sees, and begun is
// called once those are fixed. Adjust then makes it a world with exact tables.
func Copy(path string, readers *reader.Pool, begun func(), adjust func(*sqlite.Conn) error) error {
	return Create(path, func(conn *sqlite.Conn) error {
		return steps(
			exec(conn, unjournalled),
			func() error {
				return readers.Read(func(from *reader.Conn) error {
					begun()
					return from.CopyInto(conn, nil)
				})
			},
			func() error { _, err := screen.Admit(conn); return err },
			exec(conn, unjournalled), // The pages brought their own mode.
			func() error { return adjust(conn) },
		)
	})
}

// Overwrite takes a copy whose unloaded entities are those of before to after, whatever it has of the loaded ones, and
// runs also unless that is nil.
func Overwrite(conn *sqlite.Conn, before, after *state.Snapshot, also func(*sqlite.Conn) error) error {
	records, err := state.RecordChanges(before, after)
	if err != nil {
		return err
	}
	all := newTables(conn, after.Catalog)
	defer all.close()
	return steps(
		exec(conn, "BEGIN"),
		func() error { return clearJournal(conn) },
		all.eraseLoaded,
		func() error { return all.eraseRecords(records) },
		func() error { return all.writeLoaded(after) },
		func() error { return all.writeRecords(records) },
		func() error {
			if also == nil {
				return nil
			}
			return also(conn)
		},
		func() error { return finish(conn, after, 0) },
	)
}

func (all *tables) eraseLoaded() error {
	bulk, err := format.ReadBulk(all.conn)
	if err != nil {
		return err
	}
	where := ""
	if bulk.Unloaded {
		where = " WHERE handle IN (SELECT handle FROM " + format.LoadedEntities + ")"
	}
	for _, w := range all.components {
		if _, err := all.conn.Exec("DELETE FROM " + sqltext.Quote(w.table.Name) + where); err != nil {
			return err
		}
	}
	_, err = all.conn.Exec("DELETE FROM entity" + where)
	return err
}

// Settle makes the tables of a copy exactly the image that was loaded from it, and leaves it as a closed world's file is.
func Settle(conn *sqlite.Conn, image load.Image, found load.Found) error {
	v := image.World.Latest()
	defer v.Release()
	all := newTables(conn, v.Catalog)
	defer all.close()
	return conn.WithCause(steps(
		exec(conn, "PRAGMA ignore_check_constraints = ON; BEGIN"),
		func() error { return all.repair(&v.Snapshot, &found) },
		func() error { return finish(conn, &v.Snapshot, found.ValueBytes) },
	))
}
