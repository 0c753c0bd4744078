package file

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/schema"
)

// declarations is a schema's JSON, cut into the rows of ecs_declarations and ecs_templates.
type declarations struct {
	Components []json.RawMessage `json:"components"`
	Templates  []json.RawMessage `json:"templates"`
}

// readDeclarations returns the components and templates that the database describes itself with.
func readDeclarations(db sqlx.Queryer) (*schema.Schema, error) {
	var lists [2]string
	for i, table := range []string{"ecs_declarations", "ecs_templates"} {
		var rows []string
		if err := declarationsShape(table).check(db); err != nil {
			return nil, err
		} else if err := sqlx.Select(db, &rows, "SELECT declaration FROM "+table+" ORDER BY name"); err != nil {
			return nil, classify(err)
		}
		lists[i] = strings.Join(rows, ",")
	}
	s := new(schema.Schema)
	if err := json.Unmarshal(fmt.Appendf(nil, `{"components":[%s],"templates":[%s]}`, lists[0], lists[1]), s); err != nil {
		return nil, damaged("its declarations cannot be read: %w", err)
	}
	return s, nil
}

// writeDeclarations replaces the components and templates that the database describes itself with.
func writeDeclarations(db sqlx.Execer, s *schema.Schema) error {
	var parts declarations
	data, err := json.Marshal(s)
	if err != nil {
		return err
	} else if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	if err := replaceAll(db, "ecs_declarations", parts.Components); err != nil {
		return err
	}
	return replaceAll(db, "ecs_templates", parts.Templates)
}

func replaceAll(db sqlx.Execer, table string, rows []json.RawMessage) error {
	_, err := db.Exec("DELETE FROM " + table)
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = db.Exec("INSERT INTO "+table+" VALUES (?1 ->> 'name', ?1)", string(rows[i]))
	}
	return err
}

// sameJSON reports whether two schemas are stored alike.
func sameJSON(a, b *schema.Schema) bool {
	x, xErr := json.Marshal(a)
	y, yErr := json.Marshal(b)
	return xErr == nil && yErr == nil && string(x) == string(y)
}
