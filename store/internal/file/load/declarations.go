package load

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// readDeclarations returns the schema that a database describes itself with.
func readDeclarations(conn *sqlite.Conn, tables screen.Tables) (*schema.Schema, error) {
	var lists []string
	for _, list := range format.Lists {
		if list.Optional && !tables.Has(list.Table) {
			continue
		}
		if err := tables.Check(screen.Declarations(list.Table)); err != nil {
			return nil, err
		}
		var rows []string
		if err := conn.Select(&rows, "SELECT declaration FROM "+list.Table+" ORDER BY name"); err != nil {
			return nil, format.Classify(err)
		}
		lists = append(lists, fmt.Sprintf("%q:[%s]", list.Key, strings.Join(rows, ",")))
	}
	s := new(schema.Schema)
	if err := json.Unmarshal([]byte("{"+strings.Join(lists, ",")+"}"), s); err != nil {
		return nil, format.Damaged("its declarations cannot be read: %w", err)
	}
	return s, nil
}

// Describe returns a file's declarations, and the game's migrations that it has had.
func Describe(conn *sqlite.Conn) (*schema.Schema, []migrate.Record, error) {
	if _, err := conn.Exec("SAVEPOINT describe"); err != nil {
		return nil, nil, format.Classify(err)
	}
	defer func() { _, _ = conn.Exec("RELEASE describe") }() // Nothing was written.
	tables, err := screen.ReadTables(conn)
	if err != nil {
		return nil, nil, err
	}
	declared, err := readDeclarations(conn, tables)
	if err != nil {
		return nil, nil, err
	}
	records, err := migrate.Applied(conn)
	if err != nil {
		return nil, nil, format.Damaged("its record of migrations cannot be read: %w", err)
	}
	return declared, records, nil
}
