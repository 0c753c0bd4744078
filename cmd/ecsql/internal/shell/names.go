package shell

import (
	"context"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/complete"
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

// names returns what the world offers to a statement. They are only a help, so a failure just leaves some out.
func (s *Shell) names(ctx context.Context) (n complete.Names) {
	if ctx.Err() != nil {
		return n
	}
	_ = s.glance(ctx, func(tx *store.Tx) error {
		for _, t := range tx.Schema().Templates() {
			n.Templates = append(n.Templates, t.Name)
		}
		for _, c := range tx.Schema().Components() {
			table := complete.Table{Name: c.Name, Columns: []string{"handle"}}
			if c.Multiple {
				table.Columns = append(table.Columns, "instance")
			}
			for _, f := range c.Fields {
				table.Columns, n.Values = append(table.Columns, c.Columns(f)...), append(n.Values, f.Values...)
			}
			n.Tables = append(n.Tables, table)
		}
		others, err := objects(tx)
		if err != nil {
			return err
		} else if err := tx.Select(&n.Functions, `SELECT DISTINCT name FROM pragma_function_list`); err != nil {
			return err
		}
		for _, o := range append([]object{{Name: "entity"}, {Name: "near"}, {Name: "nearest"}}, others...) {
			table := complete.Table{Name: o.Name}
			if err := tx.Select(&table.Columns, `SELECT name FROM pragma_table_info(?)`, o.Name); err != nil {
				return err
			}
			n.Tables = append(n.Tables, table)
		}
		return nil
	})
	return n
}
