package load

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// readDeclarations returns the components and templates that the database describes itself with.
func readDeclarations(db sqlx.Queryer) (*schema.Schema, error) {
	var lists [2]string
	for i, table := range []string{"ecs_declarations", "ecs_templates"} {
		var rows []string
		if err := screen.Declarations(table).Check(db); err != nil {
			return nil, err
		} else if err := sqlx.Select(db, &rows, "SELECT declaration FROM "+table+" ORDER BY name"); err != nil {
			return nil, format.Classify(err)
		}
		lists[i] = strings.Join(rows, ",")
	}
	s := new(schema.Schema)
	if err := json.Unmarshal(fmt.Appendf(nil, `{"components":[%s],"templates":[%s]}`, lists[0], lists[1]), s); err != nil {
		return nil, format.Damaged("its declarations cannot be read: %w", err)
	}
	return s, nil
}

// Describe returns the file's declarations, and the game's migrations that it has had.
func Describe(f *file.File) (*schema.Schema, []migrate.Record, error) {
	if _, err := f.Conn.Exec("BEGIN"); err != nil {
		return nil, nil, format.Classify(err)
	}
	defer f.Conn.Exec("ROLLBACK") //nolint:errcheck // Nothing was written.
	declared, err := readDeclarations(f.Conn)
	if err != nil {
		return nil, nil, err
	}
	records, err := migrate.Applied(f.Conn)
	if err != nil {
		return nil, nil, format.Damaged("its record of migrations cannot be read: %w", err)
	}
	return declared, records, nil
}
