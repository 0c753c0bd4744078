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
	{"clamp", anyField(func(f Field) bool { return f.Clamp })},
	{"indexes", anyComponent(func(c Component) bool { return len(c.Indexes) > 0 })},
}

func anyComponent(uses func(Component) bool) func(*Schema) bool {
	return func(s *Schema) bool { return slices.ContainsFunc(s.components, uses) }
}

func anyField(uses func(Field) bool) func(*Schema) bool {
	return anyComponent(func(c Component) bool { return slices.ContainsFunc(c.Fields, uses) })
}
