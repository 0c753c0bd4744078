package loader

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A draft is a template with the places that it was read from.
type draft struct {
	schema.Template
	record  yamltext.Record
	entries []yamltext.Pair
	parts   []part
}

func readTemplate(f *yamltext.File, n *yamltext.Node) *draft {
	r, ok := f.Record(n, "a template", "name", "description", "parent", "components")
	if !ok {
		return nil
	}
	d := &draft{record: r, entries: readEntries(r), Template: schema.Template{
		Name:        cmp.Or(strings.TrimSpace(r.Text("name")), norm.NFC.String(stem(f.Source.Path))),
		Description: r.Text("description"),
		Parent:      r.Word("parent"),
	}}
	// Some file systems change a name's case, or take its accents apart.
	if !strings.EqualFold(norm.NFC.String(d.Name), norm.NFC.String(stem(f.Source.Path))) {
		f.Fail(r.Place("name"), "the template is named %q, but its file %q; give each template a file of the same name", d.Name, stem(f.Source.Path))
	}
	return d
}

// addTemplates reports the faults of the drafts, and adds those that are sound to the catalog.
func (c *catalog) addTemplates(drafts []*draft, r *source.Report) {
	byName := indexDrafts(drafts, r)
	for _, d := range drafts {
		d.parts = partReader{d.record.File, c, true}.parts(d.entries)
		for _, p := range d.parts {
			d.Parts = append(d.Parts, p.declared())
		}
	}
	for _, d := range drafts {
		d.checkGiven(byName, r)
	}
	drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return byName[d.Name] != d })
	for {
		drafts = c.withoutExcused(drafts, byName)
		templates := make([]schema.Template, len(drafts))
		for i, d := range drafts {
			templates[i] = d.Template
		}
		s, err := c.schema.WithTemplates(templates...)
		if err == nil {
			c.schema = s
			c.warnOfLostZ(drafts, r)
			return
		}
		if r.Full() {
			return
		}
		for _, fault := range schemaFaults(err) {
			r.Fail(byName[fault.Template].placeOf(fault), "%v", fault.Err)
			c.excused[templateKey(fault.Template)] = true
		}
	}
}

func indexDrafts(drafts []*draft, r *source.Report) map[string]*draft {
	byName, lower := map[string]*draft{}, map[string]*draft{}
	for _, d := range drafts {
		at := d.record.Place("name")
		if first := byName[d.Name]; first != nil {
			r.Fail(at, "template %q is declared twice; the first is at %v", d.Name, first.record.Place("name"))
			continue
		} else if twin := lower[strings.ToLower(d.Name)]; twin != nil {
			r.Warn(at, "template %q differs only in case from %q at %v", d.Name, twin.Name, twin.record.Place("name"))
		}
		byName[d.Name] = d
		lower[strings.ToLower(d.Name)] = d
	}
	return byName
}

// withoutExcused leaves out the excused templates, and excuses their descendants.
func (c *catalog) withoutExcused(drafts []*draft, byName map[string]*draft) []*draft {
	return slices.DeleteFunc(drafts, func(d *draft) bool {
		name := d.Name
		for steps := 0; len(c.excused) > 0 && name != "" && steps <= len(byName); steps++ {
			if c.excused[templateKey(name)] {
				c.excused[templateKey(d.Name)] = true
				return true
			} else if byName[name] == nil {
				break
			}
			name = byName[name].Parent
		}
		return false
	})
}

func (p part) declared() schema.Part {
	out := schema.Part{Component: p.kind.Name, Drop: p.drop}
	for _, row := range p.rows {
		values := schema.Values{}
		for _, a := range row.fields {
			if a.value != nil {
				values[p.kind.Fields[a.field].Name] = a.value
			}
		}
		if p.kind.Multiple {
			out.Instances = append(out.Instances, values)
		} else {
			out.Values = values
		}
	}
	return out
}

// checkGiven asks for the fields without a default where the template adds a component or lists its instances.
func (d *draft) checkGiven(byName map[string]*draft, r *source.Report) {
	for _, p := range d.parts {
		listed := p.kind.Multiple && len(p.rows) > 0
		if p.drop || p.unset || !slices.Contains(p.kind.defaults, nil) || !listed && d.mayInherit(p.kind, byName) {
			continue
		}
		if len(p.rows) == 0 {
			p.rows = []row{{at: p.at}}
		}
		for _, row := range p.rows {
			p.kind.checkGiven(p.kind.defaults, row, r)
		}
	}
}

// mayInherit reports whether the template's parents give it a component, or are too faulty to tell.
func (d *draft) mayInherit(k *kind, byName map[string]*draft) bool {
	for range len(byName) + 1 {
		if d.Parent == "" {
			return false
		} else if d = byName[d.Parent]; d == nil {
			break
		} else if p := findPart(d.parts, k); p != nil {
			return !p.drop
		}
	}
	return true
}

func (d *draft) placeOf(fault *schema.Error) source.Place {
	for _, p := range d.parts {
		if ident.Fold(p.kind.Name) != ident.Fold(fault.Component) {
			continue
		}
		field := p.kind.field(fault.Field)
		for _, row := range p.rows {
			if i := row.find(field); i >= 0 && (len(p.rows) == 1 || p.kind.breaksBounds(row, field)) {
				return row.fields[i].at
			}
		}
		return p.at
	}
	return d.record.Place(cmp.Or(fault.Key, "components"))
}

// breaksBounds reports whether an instance has the field out of its bounds.
func (k *kind) breaksBounds(instance row, field int) bool {
	faults := schemaFaults(k.CheckBounds(k.named(instance.over(k.defaults))))
	return slices.ContainsFunc(faults, func(fault *schema.Error) bool { return k.field(fault.Field) == field })
}

func (c *catalog) warnOfLostZ(drafts []*draft, r *source.Report) {
	for _, d := range drafts {
		for _, p := range d.parts {
			for _, given := range p.rows {
				if slices.ContainsFunc(given.fields, func(a assignment) bool { return a.lacksZ }) {
					p.kind.warnOfLostZ(c.startOf(d, p.kind), given, r)
				}
			}
		}
	}
}

// startOf returns the row that a template lays its own values over.
func (c *catalog) startOf(d *draft, k *kind) []any {
	parent, err := c.recipe(d.Parent)
	if err != nil || k.Multiple || len(parent.rows[k.index]) == 0 {
		return k.defaults
	}
	return parent.rows[k.index][0]
}
