package format

import (
	"encoding/json"

	"github.com/ecsql/ecsql/internal/features"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
)

// A List is one of the lists in a schema's JSON, and the table that has a row for each of its items.
type List struct {
	Key, Table string
	Optional   bool // whether the table exists only while the list has items
}

// Lists are all that a file keeps of a schema.
var Lists = []List{{"components", "ecs_declarations", false}, {"templates", "ecs_templates", false}, {"mods", "ecs_mods", true}}

// WriteDeclarations replaces the schema that the database describes itself with, and the features that it needs.
func WriteDeclarations(conn *sqlite.Conn, s *schema.Schema) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	var items map[string][]json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	for _, list := range Lists {
		if err := list.write(conn, items[list.Key]); err != nil {
			return err
		}
	}
	return changeFeatures(conn, features.Known(), features.Used(s))
}

func (l List) write(conn *sqlite.Conn, items []json.RawMessage) error {
	empty := "DELETE FROM " + l.Table
	if l.Optional {
		empty = "DROP TABLE IF EXISTS " + l.Table
		if len(items) > 0 {
			empty += "; CREATE TABLE " + l.Table + " (name TEXT PRIMARY KEY, declaration TEXT NOT NULL) STRICT"
		}
	}
	if _, err := conn.Exec(empty); err != nil {
		return err
	}
	insert := conn.Statement("INSERT INTO " + l.Table + " VALUES (?1 ->> 'name', ?1)")
	defer insert.Close()
	for _, item := range items {
		if err := insert.Exec(string(item)); err != nil {
			return err
		}
	}
	return nil
}

// SameJSON reports whether two schemas are stored alike.
func SameJSON(a, b *schema.Schema) bool {
	x, xErr := json.Marshal(a)
	y, yErr := json.Marshal(b)
	return xErr == nil && yErr == nil && string(x) == string(y)
}
