package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// Inheritance multiplies, so without a bound a few lines could take any amount of memory.
	maxTemplateValues = 1 << 24
	// So do children of children.
	maxOffspring = 1 << 16
	// A hint reads every template's name, and a cycle's message may hold them all.
	maxDetailedFaults = 100
)

// A resolver works out what each template of a schema inherits. A fault that a template only inherits is reported at
// the parent that has it.
type resolver struct {
	*Schema
	faults []*Error
	faulty []bool
	values int // in all that is resolved so far
	detail int // faults that were told in full
}

// resolveAll fills in s.resolved.
func (s *Schema) resolveAll() []*Error {
	s.resolved = make([]Template, len(s.templates))
	r := &resolver{Schema: s, faulty: make([]bool, len(s.templates))}
	order := r.order(func(i int) []string { return s.templates[i].AllParents() }, r.parentCycle)
	for _, i := range order {
		if !r.resolve(i) {
			return r.faults
		}
	}
	for _, i := range order {
		if !r.resolveChildren(i) {
			return r.faults
		}
	}
	r.countOffspring()
	return r.faults
}

func (r *resolver) fail(i int, faults ...*Error) {
	r.faults = append(r.faults, inTemplate(r.templates[i].Name, faults)...)
	r.faulty[i] = r.faulty[i] || len(faults) > 0
}

// need returns the error for a template that is not declared.
func (r *resolver) need(name string) error {
	if _, found := r.templateIndex(name); found {
		return nil
	}
	r.detail++
	if r.detail > maxDetailedFaults {
		return unknown(fmt.Sprintf("there is no template %q", name))
	}
	return r.noTemplate(name)
}

// order returns the templates so that each comes after those that it needs. Where these form a cycle, it calls cycle
// with the path from the template that is needed to the one that needs it. Its stack is a slice, as chains may be long.
func (r *resolver) order(needs func(int) []string, cycle func(path []int)) (order []int) {
	const done = -1
	depth := make([]int, len(r.templates)) // on the path, from 1
	var path []int
	var waiting [][]string // what each template on the path has yet to visit
	enter := func(i int) {
		path = append(path, i)
		waiting = append(waiting, needs(i))
		depth[i] = len(path)
	}
	for start := range r.templates {
		if depth[start] == 0 {
			enter(start)
		}
		for len(path) > 0 {
			top := len(path) - 1
			if len(waiting[top]) == 0 {
				order = append(order, path[top])
				depth[path[top]] = done
				path, waiting = path[:top], waiting[:top]
				continue
			}
			next, found := r.templateIndex(waiting[top][0])
			waiting[top] = waiting[top][1:]
			if found && depth[next] == 0 {
				enter(next)
			} else if found && depth[next] != done {
				cycle(path[depth[next]-1:])
			}
		}
	}
	return order
}

// spellCycle prints a cycle from its last template round to that again.
func (r *resolver) spellCycle(path []int) string {
	names := []string{r.templates[path[len(path)-1]].Name}
	r.detail++
	if r.detail > maxDetailedFaults && len(path) > 2 {
		names = append(names, r.templates[path[0]].Name, "…")
		path = path[len(path)-1:]
	}
	for _, i := range path {
		names = append(names, r.templates[i].Name)
	}
	return strings.Join(names, " -> ")
}

func (r *resolver) parentCycle(path []int) {
	r.fail(path[len(path)-1], &Error{Key: "parent", Err: fmt.Errorf("its parents form a cycle: %s", r.spellCycle(path))})
}

// resolve works out all of a template but its children, and reports whether there is room for more.
func (r *resolver) resolve(i int) bool {
	t := r.templates[i]
	out := Template{Name: t.Name, Parent: t.Parent, Parents: t.Parents, Abstract: t.Abstract}
	parts := map[string]Part{}
	if len(t.AllParents()) == 0 {
		parts["position"] = Part{Component: "position"}
	}
	for n, name := range t.AllParents() {
		if err := r.need(name); err != nil {
			r.fail(i, &Error{Key: "parent", Err: fmt.Errorf("parent: %w", err)})
			continue
		}
		parent, _ := r.templateIndex(name)
		r.faulty[i] = r.faulty[i] || r.faulty[parent]
		out.Description = cmp.Or(r.resolved[parent].Description, out.Description)
		if n > 0 && !r.count(i, r.resolved[parent].Parts) {
			return false
		}
		r.overlay(parts, r.resolved[parent].Parts)
	}
	r.overlay(parts, t.Parts)
	out.Description = cmp.Or(t.Description, out.Description)
	out.Parts = sortedParts(parts)
	r.resolved[i] = out
	if !r.count(i, out.Parts) {
		return false
	}
	if !r.faulty[i] {
		r.fail(i, r.checkParts(out.Parts, t.Abstract)...)
	}
	r.fail(i, r.checkNames(t.Parts)...)
	return true
}

// overlay changes parts by what a template says, or by all that a later parent has.
func (r *resolver) overlay(parts map[string]Part, changes []Part) {
	for _, change := range changes {
		p := parts[change.Component]
		p.Component = change.Component
		switch c, _ := r.Component(change.Component); {
		case change.Drop:
			delete(parts, change.Component)
			continue
		case !c.Multiple && p.Values == nil:
			p.Values = change.Values
		case !c.Multiple && len(change.Values) > 0:
			p.Values = maps.Clone(p.Values)
			maps.Copy(p.Values, change.Values)
		case len(change.Instances) > 0:
			p.Instances = change.Instances
		case c.Multiple && len(p.Instances) == 0:
			p.Instances = []Values{{}}
		}
		parts[change.Component] = p
	}
}

func sortedParts(parts map[string]Part) []Part {
	return slices.SortedFunc(maps.Values(parts), func(a, b Part) int { return cmp.Compare(a.Component, b.Component) })
}

// count charges a template for some parts, and reports whether the templates are still within their limit.
func (r *resolver) count(i int, parts []Part) bool {
	for _, p := range parts {
		c, _ := r.Component(p.Component)
		r.values += len(c.Required) + max(1, len(p.Instances))*(1+len(c.Fields))
	}
	if r.values > maxTemplateValues {
		r.fail(i, &Error{Err: fmt.Errorf("with it, the templates have over %d values in all, counting those that they inherit", maxTemplateValues)})
	}
	return r.values <= maxTemplateValues
}

// checkParts leaves alone the fields that have no value yet, since whoever spawns the entity may set them. An abstract
// template is not whole, so it is checked only in what it gives.
func (r *resolver) checkParts(parts []Part, abstract bool) (faults []*Error) {
	for _, p := range parts {
		c, _ := r.Component(p.Component)
		for _, required := range c.Required {
			if !abstract && findPart(parts, required) < 0 {
				faults = append(faults, c.errorf("", "", "%s requires %s, which the template lacks", c.Name, required))
			}
		}
		if !slices.ContainsFunc(c.Fields, Field.hasRules) {
			continue
		}
		for instance, given := range p.Rows() {
			values := Values{}
			if !abstract {
				for _, f := range c.Fields {
					values[f.Name] = f.Default
				}
			}
			maps.Copy(values, given)
			faults = append(faults, inInstance(instance, c.outOfBounds(values))...)
		}
	}
	return faults
}

func (r *resolver) checkNames(parts []Part) (faults []*Error) {
	for _, p := range parts {
		c, _ := r.Component(p.Component)
		for instance, given := range p.Rows() {
			faults = append(faults, inInstance(instance, c.unknownTemplates(given, r.need))...)
		}
	}
	return faults
}

// resolveChildren gives a template its own children, or else shares those of a parent.
func (r *resolver) resolveChildren(i int) bool {
	t, out := r.templates[i], &r.resolved[i]
	if t.Children == nil {
		for _, name := range t.AllParents() {
			if parent, found := r.templateIndex(name); found && len(r.resolved[parent].Children) > 0 {
				out.Children = r.resolved[parent].Children
			}
		}
		r.values += len(out.Children)
		return r.count(i, nil)
	}
	for n, child := range t.Children {
		resolved, faults := r.resolveChild(child)
		r.fail(i, inChild(n, faults)...)
		out.Children = append(out.Children, resolved)
		if !r.count(i, resolved.Parts) {
			return false
		}
	}
	return true
}

func (r *resolver) resolveChild(child Child) (Child, []*Error) {
	parts := map[string]Part{}
	faults := r.checkNames(child.Parts)
	base, found := r.templateIndex(child.Template)
	switch {
	case child.Template == "":
		parts["position"] = Part{Component: "position"}
	case !found:
		return child, append(faults, &Error{Err: r.need(child.Template)})
	case r.templates[base].Abstract:
		return child, append(faults, &Error{Err: fmt.Errorf("%q is abstract, so it cannot be spawned", child.Template)})
	default:
		r.overlay(parts, r.resolved[base].Parts)
	}
	r.overlay(parts, child.Parts)
	if component, _, ok := strings.Cut(child.Ref, "."); ok {
		r.overlay(parts, []Part{{Component: component}})
	}
	child.Parts = sortedParts(parts)
	if !found || !r.faulty[base] {
		faults = append(faults, r.checkParts(child.Parts, false)...)
	}
	return child, faults
}

// countOffspring refuses children without end, and too many.
func (r *resolver) countOffspring() {
	childTemplates := func(i int) (names []string) {
		for _, child := range r.resolved[i].Children {
			names = append(names, child.Template)
		}
		return names
	}
	cycle := func(path []int) {
		i, next := path[len(path)-1], r.templates[path[0]].Name
		if !r.faulty[i] {
			err := fmt.Errorf("its children have no end: %s", r.spellCycle(path))
			r.fail(i, &Error{Key: "children", Child: slices.Index(childTemplates(i), next), Err: err})
		}
	}
	offspring := make([]int, len(r.templates))
	for _, i := range r.order(childTemplates, cycle) {
		for _, child := range r.resolved[i].Children {
			offspring[i]++
			if base, found := r.templateIndex(child.Template); found {
				offspring[i] += offspring[base]
			}
			if offspring[i] > maxOffspring {
				r.fail(i, &Error{Key: "children", Err: fmt.Errorf("it spawns over %d entities with its children and theirs", maxOffspring)})
				offspring[i] = 0 // Those that spawn it need not say so again.
				break
			}
		}
	}
}
