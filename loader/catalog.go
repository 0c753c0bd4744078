package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A catalog is a schema arranged for looking up many objects. While a game's declarations have faults, it holds what
// is sound of them, so that the other files can still be checked.
type catalog struct {
	schema  *schema.Schema
	kinds   []*kind          // by name
	byName  map[string]*kind // by declared and by folded name
	recipes map[string]*recipe
	// excused holds what was left out for a fault of its own, so that its uses are not reported too: folded names of
	// components, "component.field", and "template NAME".
	excused map[string]bool
	// lostTemplates is set when a sheet could not be read whole, so that any name may be that of one of its rows.
	lostTemplates bool
	templates     map[string]bool // the names of those in the schema; found when first needed
}

// A kind is a component with what is worked out once about it.
type kind struct {
	schema.Component
	index    int
	labels   []string // component.field
	defaults []any    // nil where a field must be given
	groups   [][]int  // fields that are unique together, or alone
	refs     []int    // fields
	requires []*kind
	bounded  bool
	shared   bool // its rules reach across entities
}

// A recipe is what an object starts with: for each kind, its rows, or none.
type recipe struct {
	name                  string
	rows                  [][][]any
	abstract, hasChildren bool
}

// has reports whether an object with these parts has a component.
func (r *recipe) has(k *kind, parts []part) bool {
	if p := findPart(parts, k); p != nil {
		return !p.drop
	}
	return len(r.rows[k.index]) > 0
}

func newCatalog(s *schema.Schema, excused map[string]bool) *catalog {
	c := &catalog{schema: s, byName: map[string]*kind{}, recipes: map[string]*recipe{}, excused: excused}
	for i, component := range s.Components() {
		k := newKind(component, i)
		c.kinds = append(c.kinds, k)
		c.byName[k.Name] = k
		c.byName[ident.Fold(k.Name)] = k
	}
	for _, k := range c.kinds {
		for _, name := range k.Required {
			k.requires = append(k.requires, c.byName[name])
		}
	}
	return c
}

func newKind(c schema.Component, index int) *kind {
	c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), func(f schema.Field) bool { return f.Type == schema.TypeGo })
	k := &kind{Component: c, index: index, shared: c.Singleton}
	for i, f := range c.Fields {
		initial := f.Default
		if f.Type == schema.TypeRef || f.Type == schema.TypeTemplate { // They start as none.
			initial = f.Initial()
		}
		if f.Type == schema.TypeRef {
			k.refs = append(k.refs, i)
			k.shared = true
		}
		if f.Unique {
			k.groups = append(k.groups, []int{i})
		}
		k.labels = append(k.labels, c.Name+"."+f.Name)
		k.defaults = append(k.defaults, initial)
		k.bounded = k.bounded || f.Min != "" || f.Max != ""
	}
	for _, names := range c.Unique {
		group := make([]int, len(names))
		for i, name := range names {
			group[i] = k.field(name)
		}
		k.groups = append(k.groups, group)
	}
	k.shared = k.shared || len(k.groups) > 0
	return k
}

// field returns the position of a field, or -1.
func (k *kind) field(name string) int {
	if i := slices.IndexFunc(k.Fields, func(f schema.Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	folded := ident.Fold(name)
	return slices.IndexFunc(k.Fields, func(f schema.Field) bool { return ident.Fold(f.Name) == folded })
}

// row lays values over the defaults.
func (k *kind) row(values schema.Values) []any {
	row := slices.Clone(k.defaults)
	for i, f := range k.Fields {
		if value, ok := values[f.Name]; ok {
			row[i] = value
		}
	}
	return row
}

// complete returns the row with zeros for the fields that have no value.
func (k *kind) complete(row []any) []any {
	row = slices.Clone(row)
	for i, value := range row {
		if value == nil {
			row[i] = k.Fields[i].Initial()
		}
	}
	return row
}

func (k *kind) named(row []any) schema.Values {
	values := make(schema.Values, len(row))
	for i, value := range row {
		values[k.Fields[i].Name] = value
	}
	return values
}

func (c *catalog) kind(name string) *kind {
	if k := c.byName[name]; k != nil {
		return k
	}
	return c.byName[ident.Fold(name)]
}

// findField looks up "component.field", and reports it if there is none.
func (c *catalog) findField(label string, at source.Place, r *source.Report) (k *kind, field int, ok bool) {
	component, name, found := strings.Cut(label, ".")
	component, name = strings.TrimSpace(component), strings.TrimSpace(name)
	k = c.kind(component)
	var err error
	switch {
	case !found:
		err = fmt.Errorf("%s does not name a field; write it as component.field", yamltext.QuoteShort(label))
	case c.excused[ident.Fold(component)] || c.excused[fieldKey(component, name)]:
		return nil, 0, false
	case k == nil:
		_, err = c.schema.Component(component)
	default:
		_, err = k.Field(name)
	}
	if err != nil {
		r.Fail(at, "%v", err)
		return nil, 0, false
	}
	return k, k.field(name), true
}

func (c *catalog) hasTemplate(name string) bool {
	if c.templates == nil {
		c.templates = map[string]bool{}
		for _, t := range c.schema.Templates() {
			c.templates[t.Name] = true
		}
	}
	return c.templates[name]
}

// checkTemplate reports whether there is a template of the name. That there is none is a fault, unless it follows from
// another.
func (c *catalog) checkTemplate(name, label string, at source.Place, r *source.Report) bool {
	if c.hasTemplate(name) {
		return true
	}
	switch {
	case c.excused[templateKey(name)] || c.lostTemplates:
	case r.WantsHints():
		_, err := c.schema.Resolve(name)
		r.Fail(at, "%s%v", label, err)
	default:
		r.Fail(at, "%sthere is no template %q", label, name)
	}
	return false
}

func (c *catalog) checkTemplatesIn(field schema.Field, value any, label string, at source.Place, r *source.Report) {
	for _, name := range templatesIn(field, value) {
		c.checkTemplate(name, label+": ", at, r)
	}
}

// recipe returns what the template gives; the name "" gives only a position.
func (c *catalog) recipe(name string) (*recipe, error) {
	if r := c.recipes[name]; r != nil {
		return r, nil
	}
	t := schema.Template{Parts: []schema.Part{{Component: "position"}}}
	if name != "" {
		var err error
		t, err = c.schema.Resolve(name)
		if err != nil {
			return nil, err
		}
	}
	r := &recipe{name: t.Name, abstract: t.Abstract, hasChildren: len(t.Children) > 0, rows: make([][][]any, len(c.kinds))}
	for _, part := range t.Parts {
		k := c.kind(part.Component)
		for _, values := range part.Rows() {
			r.rows[k.index] = append(r.rows[k.index], k.row(values))
		}
	}
	c.recipes[name] = r
	return r, nil
}

func schemaFaults(err error) (faults []*schema.Error) {
	for _, err := range unjoin(err) {
		if fault, ok := errors.AsType[*schema.Error](err); ok {
			faults = append(faults, fault)
		}
	}
	return faults
}

func fieldKey(component, field string) string { return ident.Fold(component + "." + field) }
func templateKey(name string) string          { return "template " + name }

// whole reports whether no component or field was left out.
func (c *catalog) whole() bool {
	for key := range c.excused {
		if !strings.HasPrefix(key, templateKey("")) {
			return false
		}
	}
	return true
}
