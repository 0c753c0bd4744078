package loader

import (
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A child is one item of a template's children, with the places that it was read from.
type child struct {
	record        yamltext.Record
	template, ref string
	entries       []yamltext.Pair
	parts         []part
}

// readChildren returns nil for a template that keeps its parents' children, and an empty list for one that has none.
func readChildren(r yamltext.Record) []child {
	p, found := r.Find("children")
	if !found || yamltext.IsNull(p.Value) {
		return nil
	}
	children := []child{}
	if yamltext.IsNone(p.Value) {
		return children
	}
	for _, item := range yamltext.Items(p.Value) {
		if record, ok := r.Record(item, "a child", "template", "ref", "components"); ok {
			children = append(children, child{record: record, template: record.Word("template"), ref: record.Word("ref"), entries: readEntries(record)})
		}
	}
	return children
}

func (c child) parents() []string {
	if c.template == "" {
		return nil
	}
	return []string{c.template}
}

func declaredChildren(children []child) []schema.Child {
	if children == nil {
		return nil
	}
	declared := make([]schema.Child, len(children))
	for i, c := range children {
		declared[i] = schema.Child{Template: c.template, Ref: c.ref, Parts: declaredParts(c.parts)}
	}
	return declared
}
