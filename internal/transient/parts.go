package transient

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
)

// Parts returns the parts of a resolved template that are never saved, and that its entities get again when their world
// opens.
func Parts(s *schema.Schema, resolved schema.Template) []schema.Part {
	return slices.DeleteFunc(slices.Clone(resolved.Parts), func(p schema.Part) bool {
		c, _ := s.Component(p.Component)
		return c.Storage != schema.Transient
	})
}
