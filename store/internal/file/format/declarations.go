package format

import (
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/schema"
)

// declarations is a schema's JSON, cut into the rows of ecs_declarations and ecs_templates.
type declarations struct {
	Components []json.RawMessage `json:"components"`
	Templates  []json.RawMessage `json:"templates"`
}

// WriteDeclarations replaces the components and templates that the database describes itself with.
func WriteDeclarations(db sqlx.Execer, s *schema.Schema) error {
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

// SameJSON reports whether two schemas are stored alike.
func SameJSON(a, b *schema.Schema) bool {
	x, xErr := json.Marshal(a)
	y, yErr := json.Marshal(b)
	return xErr == nil && yErr == nil && string(x) == string(y)
}
