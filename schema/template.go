package schema

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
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
	// Parents come after Parent, and a later one wins, field by field, with all that it has inherited itself. A
	// [Schema] keeps a lone parent in Parent and several in Parents; [Template.AllParents] reads both.
	Parents []string `json:"parents,omitempty"`
	// Abstract forbids spawning it, and lets it lack what its components require. It is not inherited.
	Abstract bool   `json:"abstract,omitempty"`
	Parts    []Part `json:"parts,omitempty"`
	// Children are spawned with each of its entities. Nil keeps those of the last parent that has any; anything else,
	// an empty slice too, replaces them.
	Children []Child `json:"children,omitzero"`
}

// A Child is an entity that is spawned with another.
type Child struct {
	Template string `json:"template,omitempty"`
	// Ref is the "component.field" that is set to the entity that it is spawned with. The component is added if need be.
	Ref string `json:"ref,omitempty"`
	// Parts change what its template gives, as a template's change what its parent gives.
	Parts []Part `json:"parts,omitempty"`
}

// AllParents returns the template's parents, from the first to the one that wins.
func (t Template) AllParents() []string {
	if t.Parent == "" {
		return t.Parents
	}
	return append([]string{t.Parent}, t.Parents...)
}

func (t *Template) setParents(names []string) {
	t.Parent, t.Parents = "", nil
	if len(names) == 1 {
		t.Parent = names[0]
	} else if len(names) > 1 {
		t.Parents = slices.Clone(names)
	}
}

// clone returns a copy that shares no part and no set of values.
func (t Template) clone() Template {
	t.Parts = slices.Clone(t.Parts)
	t.Children = slices.Clone(t.Children)
	for i := range t.Children {
		t.Children[i].Parts = slices.Clone(t.Children[i].Parts)
	}
	for p := range t.allParts() {
		p.Values = maps.Clone(p.Values)
		p.Instances = slices.Clone(p.Instances)
		for i := range p.Instances {
			p.Instances[i] = maps.Clone(p.Instances[i])
		}
	}
	return t
}

// allParts returns the template's own parts and those of its children, in place.
func (t Template) allParts() iter.Seq[*Part] {
	return func(yield func(*Part) bool) {
		lists := [][]Part{t.Parts}
		for _, child := range t.Children {
			lists = append(lists, child.Parts)
		}
		for _, parts := range lists {
			for i := range parts {
				if !yield(&parts[i]) {
					return
				}
			}
		}
	}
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
// [Component.Complete] adds the rest. Each of its children has all its parts in the same way.
// The error wraps [ErrUnknown].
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
		byName[t.Name] = normal
		faults = append(faults, more...)
	}
	next, more := s.withOnly(byName)
	faults = append(faults, more...)
	if len(faults) > 0 {
		return nil, join(faults)
	}
	return next, nil
}

// withOnly returns a schema that has these normalized templates and no others, resolved as far as their faults allow.
func (s *Schema) withOnly(byName map[string]Template) (*Schema, []*Error) {
	next := &Schema{components: s.components, mods: s.mods}
	for _, name := range sortedKeys(byName) {
		next.templates = append(next.templates, byName[name])
	}
	return next, next.resolveAll()
}

func (c Component) unknownTemplates(values Values, need func(name string) error) (faults []*Error) {
	for _, f := range c.Fields {
		if f.Item().Type != TypeTemplate {
			continue
		}
		codec, _ := f.codec()
		cells, err := codec.Pack(values[f.Name])
		if err != nil {
			continue
		}
		for name := range codec.TemplateNames(cells[0]) {
			if err := need(name); err != nil {
				faults = append(faults, c.errorf(f.Name, "", "%s.%s: %w", c.Name, f.Name, err))
				break
			}
		}
	}
	return faults
}

// normalizeTemplate returns what is sound of t, under the declared names and in the declared types.
func (s *Schema) normalizeTemplate(t Template) (_ Template, faults []*Error) {
	if err := checkTemplateName(t.Name); err != nil {
		faults = append(faults, &Error{Key: "name", Err: fmt.Errorf("%q cannot name a template: %w", t.Name, err)})
	}
	t.setParents(t.AllParents())
	var more []*Error
	t.Parts, more = s.normalizeParts(t.Parts)
	faults = append(faults, more...)
	t.Children = slices.Clone(t.Children)
	for i := range t.Children {
		faults = append(faults, inChild(i, s.normalizeChild(&t.Children[i]))...)
	}
	return t, inTemplate(t.Name, faults)
}

func (s *Schema) normalizeParts(given []Part) (parts []Part, faults []*Error) {
	for _, p := range given {
		c, err := s.Component(p.Component)
		if err != nil {
			faults = append(faults, &Error{Component: p.Component, Err: err})
		} else if findPart(parts, c.Name) >= 0 {
			faults = append(faults, c.errorf("", "", "%s is listed twice", c.Name))
		} else {
			normal, more := c.normalizePart(p)
			parts = append(parts, normal)
			faults = append(faults, more...)
		}
	}
	return parts, faults
}

func (s *Schema) normalizeChild(child *Child) (faults []*Error) {
	child.Parts, faults = s.normalizeParts(child.Parts)
	if child.Ref == "" {
		return faults
	}
	var err error
	child.Ref, err = s.spellRef(child.Ref)
	if err != nil {
		faults = append(faults, &Error{Err: fmt.Errorf("ref: %w", err)})
	}
	return faults
}

// spellRef returns a "component.field" that is a ref with its declared names.
func (s *Schema) spellRef(ref string) (string, error) {
	component, field, dotted := strings.Cut(ref, ".")
	if !dotted {
		return "", fmt.Errorf("write %q as component.field", ref)
	}
	c, err := s.Component(component)
	if err != nil {
		return "", err
	}
	f, err := c.Field(field)
	if err != nil {
		return "", err
	} else if f.Type != TypeRef {
		return "", fmt.Errorf("%s.%s is of type %s, not ref", c.Name, f.Name, f.TypeName())
	}
	return c.Name + "." + f.Name, nil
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
	for i, given := range p.Instances {
		values, more := c.convert(given)
		normal.Instances = append(normal.Instances, values)
		faults = append(faults, inInstance(i, more)...)
	}
	return normal, faults
}

func findPart(parts []Part, component string) int {
	return slices.IndexFunc(parts, func(p Part) bool { return p.Component == component })
}

func inInstance(i int, faults []*Error) []*Error {
	for _, fault := range faults {
		fault.Instance = i
	}
	return faults
}

func inChild(i int, faults []*Error) []*Error {
	for _, fault := range faults {
		fault.Key = "children"
		fault.Child = i
		fault.Err = fmt.Errorf("child %d: %w", i+1, fault.Err)
	}
	return faults
}

func inTemplate(name string, faults []*Error) []*Error {
	for _, fault := range faults {
		fault.Template = name
	}
	return faults
}

// Rows returns the part's instances, or else its values as the only row.
func (p Part) Rows() []Values {
	if len(p.Instances) > 0 {
		return p.Instances
	}
	return []Values{p.Values}
}
