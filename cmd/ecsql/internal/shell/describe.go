package shell

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func (s *Shell) print(columns []string, rows [][]any) error {
	result := s.Printer.Start(columns...)
	for _, row := range rows {
		if err := result.Row(row...); err != nil {
			return err
		}
	}
	return result.Close()
}

func (s *Shell) tables(ctx context.Context, _ string) error {
	return s.read(ctx, func(tx *store.Tx) error {
		others, err := objects(tx)
		if err != nil {
			return err
		}
		rows := [][]any{{"entity", string(schema.Persistent), nil, entityDescription}}
		for _, c := range tx.Schema().Components() {
			rows = append(rows, []any{c.Name, string(c.Storage), nil, strings.TrimSpace(c.Description)})
		}
		for _, o := range others {
			rows = append(rows, []any{o.Name, o.kind(), nil, ""})
		}
		for _, row := range rows {
			if row[1] == "view" { // Counting one can take any time.
				continue
			} else if err := tx.Get(&row[2], "SELECT count(*) FROM "+sqltext.Quote(row[0].(string))); err != nil {
				return err
			}
		}
		return s.print([]string{"name", "storage", "rows", "description"}, rows)
	})
}

const entityDescription = "INSERT spawns and DELETE despawns"

func (o object) kind() string {
	if o.Type == "table" {
		return "lookup"
	}
	return o.Type
}

func (s *Shell) schema(ctx context.Context, name string) error {
	return s.read(ctx, func(tx *store.Tx) error {
		others, err := objects(tx)
		if err != nil {
			return err
		}
		var names, definitions []string
		define := func(table, definition string) {
			if names = append(names, table); name == "" || ident.Fold(name) == ident.Fold(table) {
				definitions = append(definitions, definition)
			}
		}
		define("entity", entityDefinition)
		for _, c := range tx.Schema().Components() {
			define(c.Name, definition(c))
		}
		for _, o := range others {
			define(o.Name, o.SQL+";\n")
		}
		if definitions == nil {
			return fmt.Errorf("there is no table %q%s", name, suggest.Hint(name, names))
		}
		var text strings.Builder
		for line := range strings.Lines(strings.Join(definitions, "\n")) {
			text.WriteString(output.Escape(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")) + "\n")
		}
		_, err = io.WriteString(s.Printer.Out, text.String())
		return err
	})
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
	comment("", c.Name, facts, c.Description)
	for _, f := range c.Fields {
		if facts = []string{string(f.Type)}; f.Type == schema.TypeRef {
			facts = append(facts, "on_delete: "+string(f.OnDelete))
		}
		comment("  ", f.Name, facts, f.Description)
	}
	c.Storage = schema.Persistent // To SQL, a transient component is a table like any other.
	return text.String() + strings.Join(c.DDL(), ";\n") + ";\n"
}

func (s *Shell) templates(ctx context.Context, name string) error {
	return s.read(ctx, func(tx *store.Tx) error {
		if name == "" {
			return s.listTemplates(tx)
		}
		list, err := templateDetails(tx.Schema(), name)
		if err != nil {
			return err
		}
		var rows [][]any
		for _, d := range list {
			rows = append(rows, []any{d.component, d.field.Name, d.cell()})
		}
		return s.print([]string{"component", "field", "value"}, rows)
	})
}

func (s *Shell) listTemplates(tx *store.Tx) error {
	counts := map[string]int64{}
	for h := range tx.Entities(store.Condition{}) {
		counts[tx.Entity(h).Template()]++
	}
	var rows [][]any
	for _, t := range tx.Schema().Templates() {
		resolved, err := tx.Schema().Resolve(t.Name)
		if err != nil {
			return err
		}
		var components []string
		for _, part := range resolved.Parts {
			components = append(components, part.Component)
		}
		rows = append(rows, []any{t.Name, t.Parent, counts[t.Name], strings.Join(components, " "), strings.TrimSpace(resolved.Description)})
	}
	return s.print([]string{"name", "parent", "entities", "components", "description"}, rows)
}
