package loader

import (
	"cmp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/schema"
)

// A declaration is a component with the places that it was read from.
type declaration struct {
	schema.Component
	source  record
	fields  map[string]record // by folded name
	untyped []string          // fields that were left out for want of a type
	open    bool              // it has no fields key, so templates may give it some
}

func readComponent(f *file, n *yaml.Node) *declaration {
	r, ok := f.record(n, "a component",
		"name", "description", "class", "required", "storage", "multiple", "singleton", "unique", "fields")
	if !ok {
		return nil
	}
	d := &declaration{source: r, fields: map[string]record{}, Component: schema.Component{
		Name:        strings.TrimSpace(r.text("name")),
		Description: r.text("description"),
		Class:       r.text("class"),
		Storage:     schema.Storage(strings.ToLower(r.word("storage"))),
		Multiple:    r.flag("multiple"),
		Singleton:   r.flag("singleton"),
	}}
	if d.Name == "" {
		r.need("name", "a component")
		return nil
	}
	if p, ok := r.given("required"); ok {
		for _, name := range f.names(p.value) {
			if !strings.EqualFold(name, "none") {
				d.Required = append(d.Required, name)
			}
		}
	}
	if p, ok := r.given("unique"); ok {
		d.Unique = readUnique(f, p.value)
	}
	_, listed := r.find("fields")
	d.open = !listed && ident.Fold(d.Name) != "position"
	if p, ok := r.given("fields"); ok {
		for _, item := range items(p.value) {
			d.readField(item)
		}
	}
	return d
}

func readUnique(f *file, n *yaml.Node) (groups [][]string) {
	all := items(n)
	for _, item := range all {
		group := f.names(item)
		if item.Kind == yaml.ScalarNode && len(group) == 1 && len(all) > 1 {
			f.fail(f.at(n), "unique is ambiguous; write [[a, b]] for fields that are unique together, or [[a], [b]] for each alone")
			return nil
		}
		groups = append(groups, group)
	}
	return groups
}

func (d *declaration) readField(n *yaml.Node) {
	r, ok := d.source.record(n, "a field",
		"name", "type", "default", "description", "values", "min", "max", "index", "unique", "on_delete")
	if !ok {
		return
	}
	field := schema.Field{
		Name:        strings.TrimSpace(r.text("name")),
		Type:        typeNamed(r.word("type")),
		Description: r.text("description"),
		Min:         r.word("min"),
		Max:         r.word("max"),
		Index:       r.flag("index"),
		Unique:      r.flag("unique"),
		OnDelete:    schema.OnDelete(strings.ToLower(r.word("on_delete"))),
	}
	if p, ok := r.given("values"); ok {
		r.checkItems(p.value)
		field.Values = r.names(p.value)
	}
	folded := ident.Fold(field.Name)
	if field.Name == "" {
		r.need("name", "a field")
		return
	} else if field.Type == "" {
		r.need("type", d.Name+"."+field.Name)
		d.untyped = append(d.untyped, field.Name)
		return
	} else if first, twice := d.fields[folded]; twice {
		r.fail(r.place("name"), "%s: field %q is declared twice; the first is at %v", d.Name, field.Name, first.place("name"))
		return
	}
	// A type that does not exist has no initial value, and is reported with the rest of the schema.
	if p, ok := r.find("default"); ok && field.Initial() != nil {
		// A faulty default still counts as one, or every template would be told to give the field.
		if field.Default = r.value(p, d.Name+"."+field.Name, field); field.Default == nil {
			field.Default, field.Min, field.Max = field.Initial(), "", ""
		}
	}
	d.fields[folded], d.Fields = r, append(d.Fields, field)
}

func typeNamed(name string) schema.Type {
	name = strings.ToLower(name)
	return cmp.Or(map[string]schema.Type{
		"integer": schema.TypeInt, "long": schema.TypeInt, "int64": schema.TypeInt,
		"double": schema.TypeFloat, "float64": schema.TypeFloat,
		"boolean": schema.TypeBool, "text": schema.TypeString,
	}[name], schema.Type(name))
}

// placeOf returns where the files say what a fault of the schema is about.
func (d *declaration) placeOf(fault *schema.Error) place {
	if field, ok := d.fields[ident.Fold(fault.Field)]; ok && (fault.Field != "" || fault.Key == "name") {
		return field.place(fault.Key)
	}
	return d.source.place(fault.Key)
}
