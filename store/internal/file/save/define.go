package save

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// Each CREATE and DROP makes SQLite read all of sqlite_schema, so thousands of them take quadratic time. Where there may
// be so many, that table is written directly.

// editSchema runs edits of sqlite_schema inside a transaction, and has every connection read it again.
func editSchema(conn *sqlite.Conn, edits ...func() error) error {
	var version int32
	if err := conn.Get(&version, "PRAGMA writable_schema = ON; PRAGMA schema_version"); err != nil {
		return err
	}
	err := steps(append(edits, exec(conn, fmt.Sprintf("PRAGMA schema_version = %d", version+1)))...)
	_, reset := conn.Exec("PRAGMA writable_schema = RESET")
	return cmp.Or(err, reset)
}

// group is how many components SQLite knows of at a time while their tables are created.
const group = 128

// define creates the components' tables in a new database, runs fill, and creates their indexes. Full tables are indexed
// faster, so that comes last unless there are many.
func (all *tables) define(fill func() error) error {
	if len(all.components) > group {
		return steps(all.defineInGroups, fill)
	}
	var before, after []func() error
	for _, w := range all.components {
		ddl := w.table.DDL()
		before = append(before, exec(all.conn, ddl[0]))
		for _, index := range ddl[1:] {
			after = append(after, exec(all.conn, index))
		}
	}
	return steps(slices.Concat(before, []func() error{fill}, after)...)
}

func (all *tables) defineInGroups() error {
	conn := all.conn
	var last int64
	if err := conn.Get(&last, "CREATE TEMP TABLE ecs_defined AS SELECT * FROM main.sqlite_schema LIMIT 0; SELECT max(rowid) FROM main.sqlite_schema"); err != nil {
		return err
	}
	setAside := fmt.Sprintf(`INSERT INTO temp.ecs_defined SELECT * FROM main.sqlite_schema WHERE rowid > %d;
		DELETE FROM main.sqlite_schema WHERE rowid > %[1]d`, last)
	for some := range slices.Chunk(all.components, group) {
		var ddl []string
		for _, w := range some {
			ddl = append(ddl, w.table.DDL()...)
		}
		if _, err := conn.Exec(strings.Join(ddl, ";\n")); err != nil {
			return err
		}
		if err := editSchema(conn, exec(conn, setAside)); err != nil {
			return err
		}
	}
	return editSchema(conn, exec(conn, "INSERT INTO main.sqlite_schema SELECT * FROM temp.ecs_defined ORDER BY rowid; DROP TABLE temp.ecs_defined"))
}
