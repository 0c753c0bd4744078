package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/suggest"
)

// A Template is a recipe for entities. An entity copies its values when it is made.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"` // inherited if empty
	Parent      string `json:"parent,omitempty"`
	Parts       []Part `json:"parts,omitempty"`
}

// A Part is what a template says about one component.
type Part struct {
	Component string `json:"component"`
	// Values override some fields of what the parent has, or add the component.
	Values Values `json:"values,omitempty"`
	// Instances replace the parent's list of a multiple component. Without any, Values is the only instance; without
	// either, the parent's list stays, or else there is one instance with its defaults.
	Instances []Values `json:"instances,omitempty"`
	// Drop takes away what the parent has.
	Drop bool `json:"drop,omitempty"`
}

// Templates returns the templates as they were declared, by name.
func (s *Schema) Templates() []Template { return slices.Clone(s.templates) }

// Resolve returns the template of exactly this name with all that it inherits: a part for each component that its
// entities start with, position included, by name. Parts hold only the values that some template gave, and
// [Component.Complete] adds the rest. The error wraps [ErrUnknown].
func (s *Schema) Resolve(name string) (Template, error) {
	if i, ok := s.templateIndex(name); ok {
		return s.resolved[i], nil
	}
	return Template{}, s.noTemplate(name)
}

func (s *Schema) templateIndex(name string) (int, bool) {
	return slices.BinarySearchFunc(s.templates, name, func(t Template, name string) int { return cmp.Compare(t.Name, name) })
}

func (s *Schema) noTemplate(name string) error {
	names := make([]string, len(s.templates))
	for i, t := range s.templates {
		names[i] = t.Name
	}
	return unknown(fmt.Sprintf("there is no template %q%s", name, suggest.Hint(name, names)))
}

// WithTemplates returns a schema that has the given templates too; they replace those of the same name. Case counts
// in a template's name, since a world keeps the old spelling of one that was renamed.
// The error joins an [*Error] for each fault.
func (s *Schema) WithTemplates(templates ...Template) (*Schema, error) {
	var faults []*Error
	byName, given := map[string]Template{}, map[string]bool{}
	for _, t := range s.templates {
		byName[t.Name] = t
	}
	for _, t := range templates {
		if given[t.Name] {
			faults = append(faults, &Error{Template: t.Name, Key: "name", Err: errors.New(clash(t.Name, t.Name))})
			continue
		}
		given[t.Name] = true
		normal, more := s.normalizeTemplate(t)
		byName[t.Name], faults = normal, append(faults, more...)
	}
	next := &Schema{components: s.components}
	for _, name := range sortedKeys(byName) {
		next.templates = append(next.templates, byName[name])
	}
	if faults = append(faults, next.resolveAll()...); len(faults) > 0 {
		return nil, join(faults)
	}
	return next, nil
}

// normalizeTemplate returns what is sound of t, under the declared names and in the declared types.
func (s *Schema) normalizeTemplate(t Template) (_ Template, faults []*Error) {
	if err := checkTemplateName(t.Name); err != nil {
		faults = append(faults, &Error{Key: "name", Err: fmt.Errorf("%q cannot name a template: %w", t.Name, err)})
	}
	parts := t.Parts
	t.Parts = nil
	for _, p := range parts {
		c, err := s.Component(p.Component)
		if err != nil {
			faults = append(faults, &Error{Component: p.Component, Err: err})
		} else if t.part(c.Name) >= 0 {
			faults = append(faults, c.errorf("", "", "%s is listed twice", c.Name))
		} else {
			normal, more := c.normalizePart(p)
			t.Parts, faults = append(t.Parts, normal), append(faults, more...)
		}
	}
	return t, inTemplate(t.Name, faults)
}

func (c Component) normalizePart(p Part) (Part, []*Error) {
	normal := Part{Component: c.Name, Drop: p.Drop}
	switch {
	case p.Drop:
		return normal, nil
	case len(p.Instances) > 0 && (!c.Multiple || len(p.Values) > 0):
		return normal, []*Error{c.errorf("", "", "%s takes one set of values, or a list of them if it is multiple", c.Name)}
	case !c.Multiple:
		values, faults := c.convert(p.Values)
		normal.Values = values
		return normal, faults
	case len(p.Values) > 0:
		p.Instances = []Values{p.Values}
	}
	var faults []*Error
	for _, given := range p.Instances {
		values, more := c.convert(given)
		normal.Instances, faults = append(normal.Instances, values), append(faults, more...)
	}
	return normal, faults
}

func (t Template) part(component string) int {
	return slices.IndexFunc(t.Parts, func(p Part) bool { return p.Component == component })
}

func inTemplate(name string, faults []*Error) []*Error {
	for _, fault := range faults {
		fault.Template = name
	}
	return faults
}

// resolveAll fills in s.resolved, parents first. A fault that a template only inherits is reported at its parent.
func (s *Schema) resolveAll() (faults []*Error) {
	s.resolved = make([]Template, len(s.templates))
	visited, faulty := make([]bool, len(s.templates)), make([]bool, len(s.templates))
	values := 0
	for start := range s.templates {
		chain, base, err := s.ancestry(start, visited)
		parent, bad := Template{Parts: []Part{{Component: "position"}}}, err != nil
		if err != nil {
			faults = append(faults, &Error{Template: s.templates[chain[len(chain)-1]].Name, Key: "parent", Err: err})
		} else if base >= 0 {
			parent, bad = s.resolved[base], faulty[base]
		}
		for _, i := range slices.Backward(chain) {
			parent = s.inherit(parent, s.templates[i])
			if values += s.countValues(parent); values > maxTemplateValues {
				err := fmt.Errorf("with it, the templates have over %d values in all, counting those that they inherit", maxTemplateValues)
				return append(faults, &Error{Template: parent.Name, Err: err})
			}
			if !bad {
				more := s.checkResolved(parent)
				faults, bad = append(faults, more...), len(more) > 0
			}
			s.resolved[i], faulty[i] = parent, bad
		}
	}
	return faults
}

// Inheritance multiplies, so without a bound a few lines could take any amount of memory.
const maxTemplateValues = 1 << 24

func (s *Schema) countValues(resolved Template) (count int) {
	for _, p := range resolved.Parts {
		c, _ := s.Component(p.Component)
		count += len(c.Required) + max(1, len(p.Instances))*(1+len(c.Fields))
	}
	return count
}

// ancestry marks and returns the unvisited templates from start upwards, and the visited one above them, or -1.
func (s *Schema) ancestry(start int, visited []bool) (chain []int, base int, err error) {
	i := start
	for !visited[i] {
		visited[i], chain = true, append(chain, i)
		parent := s.templates[i].Parent
		if parent == "" {
			return chain, -1, nil
		}
		var found bool
		if i, found = s.templateIndex(parent); !found {
			return chain, -1, fmt.Errorf("parent: %w", s.noTemplate(parent))
		}
	}
	if from := slices.Index(chain, i); from >= 0 {
		names := []string{s.templates[chain[len(chain)-1]].Name}
		for _, j := range chain[from:] {
			names = append(names, s.templates[j].Name)
		}
		return chain, -1, fmt.Errorf("its parents form a cycle: %s", strings.Join(names, " -> "))
	}
	return chain, i, nil
}

func (s *Schema) inherit(parent, t Template) Template {
	out := Template{t.Name, cmp.Or(t.Description, parent.Description), t.Parent, slices.Clone(parent.Parts)}
	for _, p := range t.Parts {
		i := out.part(p.Component)
		if i < 0 {
			i, out.Parts = len(out.Parts), append(out.Parts, Part{Component: p.Component})
		}
		switch c, _ := s.Component(p.Component); {
		case p.Drop:
			out.Parts = slices.Delete(out.Parts, i, i+1)
		case !c.Multiple:
			values := Values{}
			maps.Copy(values, out.Parts[i].Values)
			maps.Copy(values, p.Values)
			out.Parts[i].Values = values
		case len(p.Instances) > 0:
			out.Parts[i].Instances = p.Instances
		case len(out.Parts[i].Instances) == 0:
			out.Parts[i].Instances = []Values{{}}
		}
	}
	slices.SortFunc(out.Parts, func(a, b Part) int { return cmp.Compare(a.Component, b.Component) })
	return out
}

// checkResolved leaves alone the fields that have no value yet, since whoever spawns the entity may set them.
func (s *Schema) checkResolved(t Template) (faults []*Error) {
	for _, p := range t.Parts {
		c, _ := s.Component(p.Component)
		for _, required := range c.Required {
			if t.part(required) < 0 {
				faults = append(faults, c.errorf("", "", "%s requires %s, which the template lacks", c.Name, required))
			}
		}
		for _, given := range p.Rows() {
			values := Values{}
			for _, f := range c.Fields {
				values[f.Name] = f.Default
			}
			maps.Copy(values, given)
			faults = append(faults, c.outOfBounds(values)...)
		}
	}
	return inTemplate(t.Name, faults)
}

// Rows returns the part's instances, or else its values as the only row.
func (p Part) Rows() []Values {
	if len(p.Instances) > 0 {
		return p.Instances
	}
	return []Values{p.Values}
}
