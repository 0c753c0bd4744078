package console

import (
	"strings"

	"github.com/ecsql/ecsql/store"
)

func showTemplate(tx *store.Tx, name string, out Rows) error {
	list, err := templateDetails(tx.Schema(), name)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, d := range list {
		rows = append(rows, []any{d.component, d.field.Name, d.cell()})
	}
	return send(out, []string{"component", "field", "value"}, rows)
}

func listTemplates(tx *store.Tx, out Rows) error {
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
		rows = append(rows, []any{t.Name, strings.Join(t.AllParents(), " "), counts[t.Name], strings.Join(components, " "), strings.TrimSpace(resolved.Description)})
	}
	return send(out, []string{"name", "parent", "entities", "components", "description"}, rows)
}
