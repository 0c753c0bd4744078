package console

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// An object is a lookup table or a view, which a game's migrations made.
type object struct {
	Name string
	Type string
	SQL  string
}

func objects(tx *store.Tx) (list []object, err error) {
	err = tx.Select(&list, `SELECT name, type, sql FROM sqlite_schema
		WHERE (type = 'view' OR type = 'table' AND rootpage > 0) AND name NOT GLOB 'ecs_*' AND name NOT GLOB 'sqlite_*'
		ORDER BY name`)
	return list, err
}

// A table is a line of the list of tables.
type table struct{ name, storage, description string }

const entityDescription = "INSERT spawns and DELETE despawns"

func tables(tx *store.Tx) ([]table, error) {
	others, err := objects(tx)
	if err != nil {
		return nil, err
	}
	list := []table{{"entity", string(schema.Persistent), entityDescription}}
	for _, c := range tx.Schema().Components() {
		list = append(list, table{c.Name, string(c.Storage), strings.TrimSpace(c.Description)})
	}
	for _, o := range others {
		storage := "lookup"
		if o.Type == "view" {
			storage = "view"
		}
		list = append(list, table{name: o.Name, storage: storage})
	}
	return list, nil
}

func listTables(tx *store.Tx, out Rows) error {
	list, err := tables(tx)
	if err != nil {
		return err
	}
	columns := []string{"name", "storage", "rows"}
	withUnloaded := HasUnloaded(tx)
	if withUnloaded {
		columns = append(columns, "unloaded")
	}
	var rows [][]any
	for _, t := range list {
		loaded, err := countLoaded(tx, t)
		if err != nil {
			return err
		}
		row := []any{t.name, t.storage, loaded}
		if withUnloaded {
			unloaded, err := countUnloaded(tx, t)
			if err != nil {
				return err
			}
			row = append(row, unloaded)
		}
		rows = append(rows, append(row, t.description))
	}
	return send(out, append(columns, "description"), rows)
}

// countLoaded returns nil for a view, since counting one can take any time.
func countLoaded(tx *store.Tx, t table) (count any, err error) {
	if t.storage == "view" {
		return nil, nil
	}
	err = tx.Get(&count, "SELECT count(*) FROM "+sqltext.Quote(t.name))
	return count, err
}

// definitions returns that of the named table, or of all if the name is empty.
func definitions(tx *store.Tx, name string) (string, error) {
	others, err := objects(tx)
	if err != nil {
		return "", err
	}
	var names, found []string
	define := func(table, definition string) {
		names = append(names, table)
		if name == "" || ident.Fold(name) == ident.Fold(table) {
			found = append(found, definition)
		}
	}
	define("entity", entityDefinition)
	for _, c := range tx.Schema().Components() {
		define(c.Name, definition(c))
	}
	for _, o := range others {
		define(o.Name, o.SQL+";\n")
	}
	if found == nil {
		return "", fmt.Errorf("there is no table %q%s", name, suggest.Hint(name, names))
	}
	return strings.Join(found, "\n"), nil
}

const entityDefinition = "-- entity: " + entityDescription + `
--   An INSERT may also give x, y and z.
CREATE TABLE "entity" (
    "handle" INTEGER PRIMARY KEY,
    "template" TEXT
) STRICT;
`

// definition returns a component's table, after comments for what SQL does not say about it.
func definition(c schema.Component) string {
	var text strings.Builder
	comment := func(indent, name string, facts []string, description string) {
		fmt.Fprintf(&text, "-- %s%s (%s)", indent, name, strings.Join(facts, ", "))
		if description != "" {
			text.WriteString(": " + strings.Join(strings.Fields(description), " "))
		}
		text.WriteByte('\n')
	}
	facts := []string{string(c.Storage)}
	if c.Multiple {
		facts = append(facts, "multiple")
	}
	if c.Singleton {
		facts = append(facts, "singleton")
	}
	if len(c.Required) > 0 {
		facts = append(facts, "requires "+strings.Join(c.Required, " and "))
	}
	if c.Mod != "" {
		facts = append(facts, "of the mod "+c.Mod)
	}
	comment("", c.Name, facts, c.Description)
	for _, f := range c.Fields {
		facts = []string{f.TypeName()}
		if f.Type == schema.TypeRef {
			facts = append(facts, "on_delete: "+string(f.OnDelete))
		}
		if f.Clamp {
			facts = append(facts, "clamped")
		}
		comment("  ", f.Name, facts, f.Description)
	}
	c.Storage = schema.Persistent // To SQL, a transient component is a table like any other.
	return text.String() + strings.Join(c.DDL(), ";\n") + ";\n"
}
