package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/ident"
)

// A Schema is a checked set of components and templates. It never changes, and what its methods return shares memory
// with it and must not be changed either.
type Schema struct {
	schemaDoor

	components []Component // by name
	templates  []Template  // by name
	resolved   []Template  // the same, with what they inherit
	mods       []Mod       // by name
}

// New checks the components together. It adds the built-in position unless that is among them; a position that is
// declared without fields gets the built-in one's, and is hot unless it says otherwise.
// The error joins an [*Error] for each fault.
func New(components ...Component) (*Schema, error) {
	s := &Schema{}
	var faults []*Error
	seen := map[string]string{}
	for _, c := range components {
		if other, twice := seen[ident.Fold(c.Name)]; twice {
			faults = append(faults, c.errorf("", "name", "component %s", clash(c.Name, other)))
			continue
		}
		seen[ident.Fold(c.Name)] = c.Name
		s.components = append(s.components, c.clone())
	}
	if _, declared := seen["position"]; !declared {
		s.components = append(s.components, Component{Name: "position", Description: "Where the entity is"})
	}
	slices.SortFunc(s.components, func(a, b Component) int { return cmp.Compare(a.Name, b.Name) })
	for i := range s.components {
		faults = append(faults, s.components[i].normalize()...)
	}
	for i := range s.components {
		faults = append(faults, s.resolveRequired(&s.components[i])...)
	}
	if len(faults) > 0 {
		return nil, join(faults)
	}
	s.mods = modsOf(s.components)
	return s, nil
}

func clash(name, other string) string {
	if name == other {
		return fmt.Sprintf("%q is declared twice", name)
	}
	return fmt.Sprintf("%q differs from %q only in case or underscores", name, other)
}

func (s *Schema) resolveRequired(c *Component) (faults []*Error) {
	for i, name := range c.Required {
		required, err := s.Component(name)
		if err != nil {
			faults = append(faults, c.errorf("", "required", "%s requires %s: %w", c.Name, name, err))
			continue
		}
		c.Required[i] = required.Name
		if required.Mod != "" && c.Mod == "" {
			faults = append(faults, c.errorf("", "required", "%s is the game's, so it cannot require %s, which belongs to the mod %q", c.Name, name, required.Mod))
		}
		if required.Storage == Transient && c.Storage != Transient {
			faults = append(faults, c.errorf("", "required", "%s is saved, so it cannot require %s, which is transient", c.Name, name))
		}
	}
	slices.Sort(c.Required)
	c.Required = slices.Compact(c.Required)
	return faults
}

// Components returns the components, by name, with their defaults filled in and their names spelled as declared.
func (s *Schema) Components() []Component { return slices.Clone(s.components) }

// Component finds a component by name, ignoring case and underscores. The error wraps [ErrUnknown].
func (s *Schema) Component(name string) (Component, error) {
	if i, ok := slices.BinarySearchFunc(s.components, name, func(c Component, name string) int { return cmp.Compare(c.Name, name) }); ok {
		return s.components[i], nil
	}
	i, hint := find(s.components, name, func(c *Component) string { return c.Name })
	if i < 0 {
		return Component{}, unknown(fmt.Sprintf("there is no component %q%s", name, hint))
	}
	return s.components[i], nil
}
