// Package features names what declarations may use that the first release cannot read. A world's file lists those that
// it uses, so that a release which lacks one refuses the file as newer.
package features

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
)

// Used returns the features of some declarations, in order.
func Used(s *schema.Schema) (names []string) {
	for _, f := range features {
		if f.usedBy(s) {
			names = append(names, f.name)
		}
	}
	return names
}

// Known returns every name that [Used] can.
func Known() (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

var features = []struct {
	name   string
	usedBy func(*schema.Schema) bool
}{
	{"abstract", anyTemplate(func(t schema.Template) bool { return t.Abstract })},
	{"children", anyTemplate(func(t schema.Template) bool { return t.Children != nil })},
	{"clamp", anyField(func(f schema.Field) bool { return f.Clamp })},
	{"in-go", anyComponent(func(c schema.Component) bool { return c.InGo })},
	{"indexes", anyComponent(func(c schema.Component) bool { return len(c.Indexes) > 0 })},
	{"lists", anyField(func(f schema.Field) bool { return f.Type == schema.TypeList })},
	{"mods", anyComponent(fromMod)},
	{"parents", anyTemplate(func(t schema.Template) bool { return len(t.Parents) > 0 })},
	{"template-fields", anyField(func(f schema.Field) bool { return f.Item().Type == schema.TypeTemplate })},
}

func anyTemplate(uses func(schema.Template) bool) func(*schema.Schema) bool {
	return func(s *schema.Schema) bool { return slices.ContainsFunc(s.Templates(), uses) }
}

func anyComponent(uses func(schema.Component) bool) func(*schema.Schema) bool {
	return func(s *schema.Schema) bool { return slices.ContainsFunc(s.Components(), uses) }
}

func anyField(uses func(schema.Field) bool) func(*schema.Schema) bool {
	return anyComponent(func(c schema.Component) bool { return slices.ContainsFunc(c.Fields, uses) })
}

func fromMod(c schema.Component) bool {
	return c.Mod != "" || slices.ContainsFunc(c.Fields, func(f schema.Field) bool { return len(f.ModValues) > 0 })
}
