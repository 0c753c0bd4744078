package state

import (
	"slices"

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
	name  string
	parts []part
}

type part struct {
	table *Table
	rows  pages.Rows
}

// SetSchema gives the draft the templates of s, which must include all that it has, and have the catalog's components.
func (d *Draft) SetSchema(s *schema.Schema) error {
	next := &templates{list: slices.Clone(d.templates.list), number: map[string]int32{}}
	for _, declared := range s.Templates() {
		n, known := d.templates.number[declared.Name]
		if !known {
			n, next.list = int32(len(next.list)), append(next.list, template{})
		}
		resolved, _ := s.Resolve(declared.Name)
		compiled := template{name: declared.Name}
		for _, p := range resolved.Parts {
			t := d.Catalog.byName[p.Component]
			rows, err := t.MakeRows(p.Rows())
			if err != nil {
				return err
			}
			compiled.parts = append(compiled.parts, part{t, rows})
		}
		next.list[n], next.number[declared.Name] = compiled, n
	}
	d.Schema, d.templates = s, next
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

// AddTransients gives each entity the transient components of its template, but for those that would break a rule:
// since it was made, it may have lost a saved component that one requires, or handed on a singleton.
func (d *Draft) AddTransients() {
	transients := make([][]part, len(d.templates.list))
	for n, t := range d.templates.list {
		transients[n] = slices.DeleteFunc(slices.Clone(t.parts), func(p part) bool { return p.table.Storage != schema.Transient })
	}
	for index, p := range d.labels.All() {
		for i := range p.Mask.All() {
			d.addTransients(pages.SlotAt(index, i), transients[pages.Array[int32](p)[i]])
		}
	}
}

func (d *Draft) addTransients(slot pages.Slot, parts []part) {
	for _, p := range parts {
		if d.admits(p.table, slot, p.rows) {
			d.put(p.table, slot, p.rows)
		}
	}
	lacks := func(t *Table) bool { return !d.Has(t, slot) }
	for again := true; again; {
		again = false
		for _, p := range parts {
			if !lacks(p.table) && slices.ContainsFunc(p.table.required, lacks) {
				d.remove(p.table, slot)
				again = true
			}
		}
	}
}

// admits reports whether rows could be added to an entity without breaking a rule of their own table.
func (d *Draft) admits(t *Table, slot pages.Slot, rows pages.Rows) bool {
	if t.Singleton && d.Map(t).Len > 0 {
		return false
	} else if !t.ruled {
		return true
	}
	sound := true
	c := checker{Draft: d, report: func(error) bool { sound = false; return false }}
	for i := range rows.Len {
		c.row(t, slot, rows.At(i), 0)
	}
	return sound
}
