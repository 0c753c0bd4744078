package save

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Write makes a new file at path, which nobody else may be using, with exact tables and no journal.
func Write(path string, s *state.Snapshot, extras format.Extras, pageSize int) error {
	return Create(path, func(conn *sqlite.Conn) error { return fill(conn, s, extras, pageSize) })
}

// Create makes a database at path, or leaves nothing there.
func Create(path string, fill func(*sqlite.Conn) error) error {
	if err := Remove(path); err != nil {
		return err
	}
	conn, err := file.Connect(path, sqlite.Create)
	if err != nil {
		return err
	}
	if err := errors.Join(conn.WithCause(fill(conn)), conn.Close()); err != nil {
		return errors.Join(err, Remove(path))
	}
	return nil
}

// A file that fails half way is thrown away, so it needs no journal until it is done.
const (
	unjournalled = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON; PRAGMA cache_size = -32768"
	finished     = "PRAGMA journal_mode = WAL"
)

// steps runs each until one fails.
func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func exec(conn *sqlite.Conn, sql string) func() error {
	return func() error {
		_, err := conn.Exec(sql)
		return err
	}
}

func fill(conn *sqlite.Conn, s *state.Snapshot, extras format.Extras, pageSize int) error {
	all := newTables(conn, s.Catalog)
	defer all.close()
	return steps(
		exec(conn, fmt.Sprintf("PRAGMA page_size = %d; %s; PRAGMA application_id = %d", pageSize, unjournalled, format.ApplicationID)),
		func() error { return migrate.Format(conn, migrations.FormatFiles()) },
		exec(conn, "BEGIN"),
		func() error {
			return all.define(func() error {
				if err := all.writeLoaded(s); err != nil {
					return err
				}
				return all.writeAllRecords(s)
			})
		},
		func() error { return extras.Create(conn) },
		func() error { return finish(conn, s, 0) },
	)
}

// writeLoaded writes the declarations, the ledger and every loaded entity.
func (all *tables) writeLoaded(s *state.Snapshot) error {
	if err := format.WriteDeclarations(all.conn, s.Schema); err != nil {
		return err
	}
	if err := format.ReplaceLedger(all.conn, s); err != nil {
		return err
	}
	if err := all.entities.write(s, s.Sorted(&s.Handles)); err != nil {
		return err
	}
	for _, w := range all.components {
		if err := w.write(s, s.Sorted(s.Map(w.table))); err != nil {
			return err
		}
	}
	return nil
}

// finish commits a new copy of a world, whose tables are exactly s and hold so many bytes of values.
func finish(conn *sqlite.Conn, s *state.Snapshot, values int64) error {
	if _, err := makeRoom(conn, s, values); err != nil {
		return err
	}
	putState := conn.Statement(updateState)
	if err := errors.Join(putState.Exec(stateValues(s, 0, format.FirstSaves())...), putState.Close()); err != nil {
		return err
	}
	_, err := conn.Exec("COMMIT; " + finished)
	return err
}
