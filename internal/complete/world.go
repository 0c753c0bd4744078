package complete

import (
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// Read returns the names that a world offers. After an error it returns those that it found before.
func Read(tx *store.Tx) (Names, error) {
	n := declared(tx.Schema())
	n.Unloaded = unloadedTables(tx)
	var others []string
	err := tx.Select(&others, `SELECT name FROM sqlite_schema
		WHERE (type = 'view' OR type = 'table' AND rootpage > 0) AND name NOT GLOB 'ecs_*' AND name NOT GLOB 'sqlite_*'
		ORDER BY name`)
	if err != nil {
		return n, err
	}
	if err := tx.Select(&n.Functions, `SELECT DISTINCT name FROM pragma_function_list`); err != nil {
		return n, err
	}
	for _, name := range append([]string{"entity", "near", "nearest", "json_each", "ecs_load", "ecs_unload", "ecs_history"}, others...) {
		table := Table{Name: name}
		// The name is not a parameter, since a world makes some of its tables only for a statement whose text has them.
		if err := tx.Select(&table.Columns, "SELECT name FROM pragma_table_info("+literal(name)+")"); err != nil {
			return n, err
		}
		if len(table.Columns) > 0 { // A world may have no history.
			n.Tables = append(n.Tables, table)
		}
	}
	return n, nil
}

func unloadedTables(tx *store.Tx) []string {
	if !console.HasUnloaded(tx) {
		return nil
	}
	names := []string{"entity"}
	for _, c := range tx.Schema().Components() {
		if c.Storage != schema.Transient {
			names = append(names, c.Name)
		}
	}
	return names
}

func declared(s *schema.Schema) (n Names) {
	for _, t := range s.Templates() {
		n.Templates = append(n.Templates, t.Name)
	}
	for _, c := range s.Components() {
		n.Tables = append(n.Tables, Table{Name: c.Name, Columns: shape.ColumnNames(c)})
		for _, f := range c.Fields {
			n.Values = append(n.Values, f.Values...)
		}
	}
	return n
}
