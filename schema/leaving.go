package schema

import "slices"

// AdoptSave is about to go.
func (s *Schema) AdoptSave(saved *Schema) (*Schema, error) { return insideSchema{s}.AdoptSave(saved) }

// Transients is about to go.
func (s *Schema) Transients(resolved Template) []Part {
	return slices.DeleteFunc(slices.Clone(resolved.Parts), func(p Part) bool {
		c, _ := s.Component(p.Component)
		return c.Storage != Transient
	})
}
