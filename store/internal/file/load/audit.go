package load

import (
	"database/sql/driver"
	"fmt"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An auditor checks the rules for the unloaded entities in a file, a few at a time. That unique values are unique is
// left to the file's indexes.
type auditor struct {
	*faults
	readers  *reader.Pool
	snapshot *state.Snapshot // of the loaded ones, which are sound
}

func (a auditor) audit(progress migrate.Progress) error {
	err := a.eachRecord(a.readers, a.snapshot, func(r *state.Record) error {
		if r.Handle%rowsPerReport == 0 {
			progress.Report(int(r.Handle), int(a.snapshot.NextHandle))
		}
		return a.record(r)
	})
	if err != nil {
		return err
	}
	return a.readers.Read(func(conn *reader.Conn) error {
		for _, t := range format.Saved(a.snapshot.Catalog) {
			if err := a.table(conn, t); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a auditor) record(r *state.Record) error {
	if r.Handle < 1 || r.Handle > schema.MaxHandle {
		return a.broken("%d cannot be a handle: they run from 1 to %d", r.Handle, schema.MaxHandle)
	}
	if r.Template != "" {
		if _, err := a.snapshot.Schema.Resolve(r.Template); err != nil {
			return a.broken("entity %d: %w", r.Handle, err)
		}
	}
	stop := false
	a.snapshot.CheckRecord(r, func(err error) bool {
		stop = !a.report(format.Damaged("%w", err))
		return !stop
	})
	if stop {
		return errStop
	}
	return nil
}

// table checks what relates one entity to another.
func (a auditor) table(conn *reader.Conn, t *state.Table) error {
	table := sqltext.Quote(t.Name)
	dangling := func(column string, fault func(holder, target driver.Value) error) error {
		query := fmt.Sprintf("SELECT handle, %s FROM %s WHERE %[1]s NOT IN (SELECT handle FROM entity)", sqltext.Quote(column), table)
		return conn.Scan(query, func(row []driver.Value) error { return fault(row[0], row[1]) })
	}
	if err := dangling("handle", func(h, _ driver.Value) error { return a.broken(orphan, t.Name, h) }); err != nil {
		return err
	}
	fault := func(rule error, holder driver.Value, field, message string, args ...any) error {
		h, _ := holder.(int64)
		return a.broken("%w", t.Fault(rule, schema.Handle(h), field, message, args...))
	}
	for _, c := range t.Columns {
		if c.Codec.Class != cell.Ref {
			continue
		}
		err := dangling(c.Name, func(holder, target driver.Value) error {
			return fault(state.ErrRef, holder, c.Declared.Name, "%s refers to entity %v, which is not alive", c.Label(), target)
		})
		if err != nil {
			return err
		}
	}
	if !t.Singleton || a.snapshot.Map(t).Len > 0 { // Load has compared a loaded one with the rest.
		return nil
	}
	return conn.Scan("SELECT max(handle), min(handle) FROM "+table+" HAVING max(handle) > min(handle)", func(row []driver.Value) error {
		return fault(state.ErrSingleton, row[0], "", "%s is a singleton, and entity %v has it too", t.Name, row[1])
	})
}
