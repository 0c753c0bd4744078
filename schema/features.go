package schema

import "slices"

// Features names, in order, what the declarations use that the first release cannot read. A world's file lists them,
// so that a release which lacks one refuses the file as newer. [KnownFeatures] has them all.
func (s *Schema) Features() (names []string) {
	for _, f := range features {
		if f.usedBy(s) {
			names = append(names, f.name)
		}
	}
	return names
}

// KnownFeatures returns every name that [Schema.Features] can.
func KnownFeatures() (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

var features = []struct {
	name   string
	usedBy func(*Schema) bool
}{
	{"abstract", anyTemplate(func(t Template) bool { return t.Abstract })},
	{"children", anyTemplate(func(t Template) bool { return t.Children != nil })},
	{"clamp", anyField(func(f Field) bool { return f.Clamp })},
	{"in-go", anyComponent(func(c Component) bool { return c.InGo })},
	{"indexes", anyComponent(func(c Component) bool { return len(c.Indexes) > 0 })},
	{"lists", anyField(func(f Field) bool { return f.Type == TypeList })},
	{"mods", func(s *Schema) bool { return len(modsOf(s.components)) > 0 }},
	{"parents", anyTemplate(func(t Template) bool { return len(t.Parents) > 0 })},
	{"template-fields", anyField(func(f Field) bool { return f.Item().Type == TypeTemplate })},
}

func anyTemplate(uses func(Template) bool) func(*Schema) bool {
	return func(s *Schema) bool { return slices.ContainsFunc(s.templates, uses) }
}

func anyComponent(uses func(Component) bool) func(*Schema) bool {
	return func(s *Schema) bool { return slices.ContainsFunc(s.components, uses) }
}

func anyField(uses func(Field) bool) func(*Schema) bool {
	return anyComponent(func(c Component) bool { return slices.ContainsFunc(c.Fields, uses) })
}
