package save

import (
	"strconv"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

// guard adds the triggers that keep other programs from edits that the journal would overwrite or misplace.
func (w *Writer) guard() error {
	const refuse = ` BEGIN SELECT RAISE(ABORT, 'the world is running or was not closed, and newer values of its hot components ` +
		`are in ecs_journal; close it, or open it once with ecsql, before this edit'); END`
	type event struct{ table, sql string }
	events := []event{
		{"entity", "UPDATE OF handle, slot ON entity"},
		{"entity", "INSERT ON entity WHEN NEW.handle BETWEEN 1 AND (SELECT next_handle - 1 FROM ecs_state)"}, // which may replace a slot
	}
	w.eachJournal(func(j *hotJournal) {
		name := j.table.Name
		events = append(events, event{name, "INSERT ON " + sqltext.Quote(name)}, event{name, "UPDATE ON " + sqltext.Quote(name)})
	})
	return editSchema(w.conn, exec(w.conn, dropTriggers), func() error {
		for i, e := range events {
			name := format.GuardPrefix + strconv.Itoa(i)
			sql := "CREATE TRIGGER " + sqltext.Quote(name) + " BEFORE " + e.sql + refuse
			if _, err := w.conn.Exec("INSERT INTO sqlite_schema VALUES ('trigger', ?, ?, 0, ?)", name, e.table, sql); err != nil {
				return err
			}
		}
		return nil
	})
}

const dropTriggers = "DELETE FROM sqlite_schema WHERE lower(type) = 'trigger'"

// clearJournal empties the journal, whose values must be in the tables by now, and drops the triggers.
func clearJournal(conn *sqlite.Conn) error {
	return steps(
		func() error { return editSchema(conn, exec(conn, dropTriggers)) },
		exec(conn, "DELETE FROM ecs_journal"),
	)
}
