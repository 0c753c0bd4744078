package save

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

const rowsPerReport = 1 << 14

// Write makes a new file at path, which nobody else may be using, with exact tables and no journal.
func Write(path string, s *state.Snapshot, extras format.Extras, progress migrate.Progress) error {
	if err := Remove(path); err != nil {
		return err
	}
	conn, err := sqlite.Open(nil, path, sqlite.Create)
	if err != nil {
		return err
	}
	if err := errors.Join(conn.WithCause(Fill(conn, s, extras, progress)), conn.Close()); err != nil {
		return errors.Join(err, Remove(path))
	}
	return nil
}

// Fill makes a world of an empty database. One that fails half way is thrown away, so it needs no journal until it is done.
func Fill(conn *sqlite.Conn, s *state.Snapshot, extras format.Extras, progress migrate.Progress) error {
	exec := func(sql string) func() error {
		return func() error { _, err := conn.Exec(sql); return err }
	}
	for _, step := range []func() error{
		exec(fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = %d;
			PRAGMA ignore_check_constraints = ON`, format.PageSize, format.ApplicationID)),
		func() error { return migrate.Format(conn, migrations.FormatFiles()) },
		exec("BEGIN"),
		func() error { return format.WriteDeclarations(conn, s.Schema) },
		func() error { return fillTables(conn, s, progress) },
		func() error { return extras.Create(conn) },
		exec("COMMIT; PRAGMA journal_mode = WAL"),
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func fillTables(conn *sqlite.Conn, s *state.Snapshot, progress migrate.Progress) error {
	done, total := 0, s.Handles.Len
	for _, t := range format.Saved(s.Catalog) {
		total += s.Map(t).Len
	}
	writeRows := func(t *state.Table, members []state.Member) error {
		w := newTableWriter(conn, t, &Tally{})
		for some := range slices.Chunk(members, rowsPerReport) {
			if err := w.write(s, some); err != nil {
				return errors.Join(err, w.close())
			}
			done += len(some)
			progress.Report(done, total)
		}
		return w.close()
	}
	_, err := conn.Exec(updateState, s.Version, s.Tick, s.Seed, s.NextHandle, 0)
	if err == nil {
		err = writeRows(nil, s.Sorted(&s.Handles))
	}
	for _, t := range format.Saved(s.Catalog) {
		for i, statement := range t.DDL() {
			if err == nil {
				_, err = conn.Exec(statement)
			}
			if err == nil && i == 0 { // Indexes are built faster from a full table.
				err = writeRows(t, s.Sorted(s.Map(t)))
			}
		}
	}
	return err
}
