package console

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/store"
)

func showTemplate(tx *store.Tx, name string, out Rows) error {
	template, err := tx.Schema().Resolve(name)
	if err != nil {
		return err
	}
	list, err := partDetails(tx.Schema(), template.Parts)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, d := range list {
		rows = append(rows, []any{d.component, d.field.Name, d.cell()})
	}
	for i, child := range template.Children {
		label := fmt.Sprintf("children[%d]", i)
		rows = append(rows, []any{label, "template", child.Template}, []any{label, "ref", child.Ref})
	}
	return send(out, []string{"component", "field", "value"}, rows)
}

func listTemplates(tx *store.Tx, out Rows) (err error) {
	loaded := map[string]int64{}
	for h := range tx.Entities(store.Condition{}) {
		loaded[tx.Entity(h).Template()]++
	}
	columns := []string{"name", "parent", "entities"}
	var unloaded map[string]int64
	if HasUnloaded(tx) {
		columns = append(columns, "unloaded")
		unloaded, err = countUnloadedByTemplate(tx)
		if err != nil {
			return err
		}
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
		description := strings.TrimSpace(resolved.Description)
		if t.Abstract {
			description = strings.TrimSpace("(abstract) " + description)
		}
		row := []any{t.Name, strings.Join(t.AllParents(), " "), loaded[t.Name]}
		if unloaded != nil {
			row = append(row, unloaded[t.Name])
		}
		rows = append(rows, append(row, strings.Join(components, " "), description))
	}
	return send(out, append(columns, "components", "description"), rows)
}
