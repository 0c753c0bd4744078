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
	schema.Template // without its parts and its children
	patch           bool
	at              source.Place
	keys            map[string]source.Place // those that it gives
	parts           []part
	children        []child

	// These wait to become parts until the components are known. A row of a sheet has none.
	file    *yamltext.File
	entries []yamltext.Pair
}

// place returns where a key is, or else where the template starts.
func (d *draft) place(key string) source.Place { return cmp.Or(d.keys[key], d.at) }

func readTemplate(f *yamltext.File, n *yamltext.Node) *draft {
	r, ok := f.Record(n, "a template", "name", "description", "parent", "abstract", "patch", "components", "children")
	if !ok {
		return nil
	}
	fileName := stem(f.Source.Path)
	d := &draft{
		Template: schema.Template{
			Name:        cmp.Or(strings.TrimSpace(r.Text("name")), norm.NFC.String(fileName)),
			Description: r.Text("description"),
			Parents:     r.List("parent"),
			Abstract:    isSet(r, "abstract"),
		},
		patch:    isSet(r, "patch"),
		at:       f.At(n),
		keys:     map[string]source.Place{},
		children: readChildren(r),
		file:     f,
		entries:  readEntries(r),
	}
	for _, p := range r.Keys {
		d.keys[p.Name] = f.At(p.Key)
	}
	// Some file systems change a name's case, or take its accents apart.
	if !strings.EqualFold(norm.NFC.String(d.Name), norm.NFC.String(fileName)) {
		f.Fail(d.place("name"), "the template is named %q, but its file %q; give each template a file of the same name", d.Name, fileName)
	}
	return d
}

func (d *draft) readParts(c *catalog) {
	reader := partReader{File: d.file, catalog: c, template: true}
	d.parts = reader.parts(d.entries)
	for i := range d.children {
		d.children[i].parts = reader.parts(d.children[i].entries)
	}
}

func (d *draft) declared() schema.Template {
	t := d.Template
	t.Parts = declaredParts(d.parts)
	t.Children = declaredChildren(d.children)
	return t
}

func declaredParts(parts []part) (declared []schema.Part) {
	for _, p := range parts {
		declared = append(declared, p.declared())
	}
	return declared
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

// addTemplates reports the faults of the drafts, and adds those that are sound to the catalog.
func (c *catalog) addTemplates(drafts []*draft, r *source.Report) {
	byName := map[string]*draft{}
	for _, d := range drafts {
		byName[d.Name] = d
	}
	c.declareSound(drafts, byName, r)
	given := givenChecker{catalog: c, Report: r, drafts: byName, owed: map[*draft][]debt{}}
	for _, d := range drafts {
		given.check(d)
	}
}

// declareSound takes out the templates that are at fault until the rest make a schema.
func (c *catalog) declareSound(drafts []*draft, byName map[string]*draft, r *source.Report) {
	for !r.Full() {
		c.excuseDependents(drafts, byName)
		var templates []schema.Template
		for _, d := range drafts {
			if !c.excused[templateKey(d.Name)] {
				templates = append(templates, d.declared())
			}
		}
		s, err := c.schema.WithTemplates(templates...)
		if err == nil {
			c.schema = s
			return
		}
		for _, fault := range schemaFaults(err) {
			r.Fail(byName[fault.Template].placeOf(fault), "%v", fault.Err)
			c.excused[templateKey(fault.Template)] = true
		}
	}
}

// excuseDependents excuses the templates that name an excused one, however indirectly.
func (c *catalog) excuseDependents(drafts []*draft, byName map[string]*draft) {
	dependents := map[string][]string{}
	var excused []string
	for _, d := range drafts {
		for _, name := range d.uses() {
			dependents[name] = append(dependents[name], d.Name)
			if c.excused[templateKey(name)] || c.lostTemplates && byName[name] == nil {
				excused = append(excused, name)
			}
		}
	}
	for i := 0; i < len(excused); i++ {
		c.excused[templateKey(excused[i])] = true
		excused = append(excused, dependents[excused[i]]...)
		delete(dependents, excused[i])
	}
}

// uses returns the templates that a draft names: as its parents, as its children and in its values.
func (d *draft) uses() []string {
	names := slices.Clone(d.Parents)
	parts := slices.Clone(d.parts)
	for _, child := range d.children {
		names = append(names, child.parents()...)
		parts = append(parts, child.parts...)
	}
	for _, p := range parts {
		for _, row := range p.rows {
			for _, a := range row.fields {
				names = append(names, templatesIn(p.kind.Fields[a.field], a.value)...)
			}
		}
	}
	return names
}

// placeOf returns where the files say what a fault of the schema is about.
func (d *draft) placeOf(fault *schema.Error) source.Place {
	parts := d.parts
	at := d.place(cmp.Or(fault.Key, "components"))
	if fault.Key == "children" && fault.Child < len(d.children) {
		parts = d.children[fault.Child].parts
		at = d.children[fault.Child].record.Place("")
	}
	for _, p := range parts {
		if ident.Fold(p.kind.Name) != ident.Fold(fault.Component) {
			continue
		}
		if fault.Instance < len(p.rows) {
			row := p.rows[fault.Instance]
			if i := row.find(p.kind.field(fault.Field)); i >= 0 {
				return row.fields[i].at
			}
		}
		return p.at
	}
	return at
}
