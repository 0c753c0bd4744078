package migrate

import (
	"fmt"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// keepingHandles runs a migration so that the entities it inserts get handles that have never been used, and moves the
// world's next handle past them, those that it deletes again too.
//
// Left alone, SQLite would take the highest live handle plus one. So entity is AUTOINCREMENT meanwhile, which changes
// nothing on disk but the text of its definition.
func keepingHandles(db *sqlite.Conn, run func() error) error {
	const (
		redefine = `PRAGMA writable_schema = ON;
			UPDATE sqlite_schema SET sql = replace(sql, '%s', '%s') WHERE type = 'table' AND name = 'entity';
			PRAGMA writable_schema = RESET;`
		before = `INSERT INTO sqlite_sequence VALUES ('entity', %[1]d - 1);
			CREATE TEMP TRIGGER ecs_new_handle AFTER INSERT ON main.entity WHEN NEW.handle < %[1]d BEGIN
				SELECT RAISE(ABORT, 'the handle ' || NEW.handle || ' may have been used before; leave it out to get a new one'); END;
			CREATE TEMP TRIGGER ecs_same_handle AFTER UPDATE ON main.entity WHEN NEW.handle <> OLD.handle BEGIN
				SELECT RAISE(ABORT, 'entity ' || OLD.handle || ' cannot change its handle'); END`
		after = `DROP TRIGGER temp.ecs_new_handle; DROP TRIGGER temp.ecs_same_handle;
			UPDATE ecs_state SET next_handle = max(?, (SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'entity'));
			DELETE FROM sqlite_sequence WHERE name = 'entity'`
	)
	var next int64
	if err := db.Get(&next, "SELECT max(next_handle, (SELECT coalesce(max(handle), 0) + 1 FROM entity)) FROM ecs_state"); err != nil {
		return err
	}
	if _, err := db.Exec(fmt.Sprintf(redefine, "PRIMARY KEY", "PRIMARY KEY AUTOINCREMENT") + fmt.Sprintf(before, next)); err != nil {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	_, err := db.Exec(fmt.Sprintf(redefine, "PRIMARY KEY AUTOINCREMENT", "PRIMARY KEY")+after, next)
	return err
}
