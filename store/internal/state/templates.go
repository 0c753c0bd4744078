package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/transient"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// templates are those of one version, compiled. An entity holds the number of its template, which stays the same when
// templates are replaced; 0 is none.
type templates struct {
	list   []template
	number map[string]int32
}

type template struct {
	name       string
	abstract   bool
	parts      []part
	transients []part
	children   []child
}

type part struct {
	table *Table
	rows  pages.Rows
}

// A child is an entity that is spawned with another.
type child struct {
	template string
	parts    []part
	ref      *Column // that is set to the other, or nil
}

// SetSchema gives the draft the templates of s, which must include all that it has, and have the catalog's components.
func (d *Draft) SetSchema(s *schema.Schema) error {
	next := &templates{list: slices.Clone(d.templates.list), number: map[string]int32{}}
	compiler := templateCompiler{Catalog: d.Catalog, schema: s, families: map[*schema.Child][]child{}}
	for _, declared := range s.Templates() {
		n, known := d.templates.number[declared.Name]
		if !known {
			n = int32(len(next.list))
			next.list = append(next.list, template{})
		}
		next.list[n] = compiler.template(declared.Name)
		next.number[declared.Name] = n
	}
	if compiler.err != nil {
		return compiler.err
	}
	d.Schema = s
	d.templates = next
	return nil
}

type templateCompiler struct {
	*Catalog
	schema   *schema.Schema
	families map[*schema.Child][]child // by their first, since templates share the children that they inherit
	err      error                     // the first
}

func (c *templateCompiler) template(name string) template {
	resolved, _ := c.schema.Resolve(name)
	return template{
		name:       name,
		abstract:   resolved.Abstract,
		parts:      c.parts(resolved.Parts),
		transients: c.parts(transient.Parts(c.schema, resolved)),
		children:   c.children(resolved.Children),
	}
}

func (c *templateCompiler) parts(declared []schema.Part) (parts []part) {
	for _, p := range declared {
		t := c.byName[p.Component]
		rows, err := t.MakeRows(p.Rows())
		c.err = cmp.Or(c.err, err)
		parts = append(parts, part{t, rows})
	}
	return parts
}

func (c *templateCompiler) children(declared []schema.Child) (children []child) {
	if len(declared) == 0 {
		return nil
	} else if shared := c.families[&declared[0]]; shared != nil {
		return shared
	}
	for _, d := range declared {
		compiled := child{template: d.Template, parts: c.parts(d.Parts)}
		if component, field, ok := strings.Cut(d.Ref, "."); ok {
			compiled.ref = c.byName[component].FieldColumns(field)[0]
		}
		children = append(children, compiled)
	}
	c.families[&declared[0]] = children
	return children
}

// checkNames returns the fault of a value, in a column whose codec NamesTemplates, that names an unknown template.
func (s *Snapshot) checkNames(column *Column, h schema.Handle, v cell.Cell) error {
	for name := range column.Codec.TemplateNames(v) {
		if _, err := s.templateNumber(name); err != nil {
			return column.fault(ErrValue, h, "names a template, but %v", err)
		}
	}
	return nil
}

// templateNumber returns 0 for the empty name.
func (s *Snapshot) templateNumber(name string) (int32, error) {
	n, known := s.templates.number[name]
	if !known && name != "" {
		_, err := s.Schema.Resolve(name)
		return 0, err
	}
	return n, nil
}

// Template returns the name of the template that the entity at a slot was made from, or "".
func (s *Snapshot) Template(slot pages.Slot) string {
	if row, ok := s.labels.Row(slot); ok {
		return s.templates.list[*pages.As[int32](row)].name
	}
	return ""
}

// Relabel changes which template the entity at a slot is said to be made from, and nothing else.
func (d *Draft) Relabel(slot pages.Slot, template string) error {
	n, err := d.templateNumber(template)
	if err == nil {
		d.label(slot, n)
	}
	return err
}

func (d *Draft) label(slot pages.Slot, n int32) {
	if n == 0 {
		d.editor.Delete(&d.labels, slot)
	} else {
		*pages.As[int32](d.editor.Put(&d.labels, slot)) = n
	}
}

// AddTransients gives each entity the transient components of its template, but for those that would break a rule.
func (d *Draft) AddTransients() {
	for index, p := range d.labels.All() {
		for i := range p.Mask.All() {
			d.addTransients(pages.SlotAt(index, i), d.templates.list[pages.Array[int32](p)[i]].transients)
		}
	}
}

func (d *Draft) addTransients(slot pages.Slot, parts []part) {
	tables := make([]*Table, 0, 8)
	for _, p := range parts {
		tables = append(tables, p.table)
	}
	transient.Settle(reopened{d, slot, parts}, tables, func(t *Table) []*Table { return t.required })
}

// A reopened entity is a transient.Entity.
type reopened struct {
	draft *Draft
	slot  pages.Slot
	parts []part // by table
}

func (e reopened) Offer(t *Table) {
	i, _ := slices.BinarySearchFunc(e.parts, t.ID, func(p part, id int) int { return cmp.Compare(p.table.ID, id) })
	if rows := e.parts[i].rows; e.draft.admits(t, e.slot, rows) {
		e.draft.put(t, e.slot, rows)
	}
}

func (e reopened) Has(t *Table) bool { return e.draft.Has(t, e.slot) }
func (e reopened) Withdraw(t *Table) { e.draft.remove(t, e.slot) }
