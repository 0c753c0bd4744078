package loader

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A declaration is a component with the places that it was read from.
type declaration struct {
	schema.Component
	at      source.Place               // of its name
	patch   bool                       // it only adds values to the enums of another
	record  yamltext.Record            // zero for one that is declared in Go
	fields  map[string]yamltext.Record // by folded name
	untyped []string                   // fields that were left out for want of a type
	open    bool                       // it has no fields key, so templates may give it some
}

func readComponent(f *yamltext.File, n *yamltext.Node) *declaration {
	r, ok := f.Record(n, "a component",
		"name", "description", "class", "required", "storage", "multiple", "singleton", "unique", "indexes", "fields",
		"patch", "mod", "in_go")
	if !ok {
		return nil
	}
	d := &declaration{record: r, fields: map[string]yamltext.Record{}, Component: schema.Component{
		Name:        strings.TrimSpace(r.Text("name")),
		Description: r.Text("description"),
		Class:       r.Text("class"),
		Storage:     schema.Storage(strings.ToLower(r.Word("storage"))),
		Multiple:    isSet(r, "multiple"),
		Singleton:   isSet(r, "singleton"),
		Mod:         cmp.Or(f.Source.Mod, r.Text("mod")),
		InGo:        isSet(r, "in_go"),
	}}
	d.at = r.Place("name")
	d.patch = isSet(r, "patch")
	if d.Name == "" {
		r.Need("name", "a component")
		return nil
	}
	if d.patch {
		readEnumPatch(d)
		return d
	}
	d.Required = slices.DeleteFunc(r.List("required"), func(name string) bool { return strings.EqualFold(name, "none") })
	d.Unique = readGroups(r, "unique", "unique together")
	d.Indexes = readGroups(r, "indexes", "indexed together")
	_, listed := r.Find("fields")
	d.open = !listed && ident.Fold(d.Name) != "position"
	if p, ok := r.Given("fields"); ok {
		for _, item := range yamltext.Items(p.Value) {
			if f.Full() {
				break
			}
			d.readField(item)
		}
	}
	return d
}

// readGroups reads a list of lists of fields.
func readGroups(r yamltext.Record, key, meaning string) (groups [][]string) {
	p, ok := r.Given(key)
	if !ok {
		return nil
	}
	all := yamltext.Items(p.Value)
	for _, item := range all {
		group := r.Names(item)
		if item.Kind == yamltext.ScalarNode && len(group) == 1 && len(all) > 1 {
			r.Fail(r.At(p.Value), "%s is ambiguous; write [[a, b]] for fields that are %s, or [[a], [b]] for each alone", key, meaning)
			return nil
		}
		groups = append(groups, group)
	}
	return groups
}

func (d *declaration) readField(n *yamltext.Node) {
	r, ok := d.record.Record(n, "a field",
		"name", "type", "of", "default", "description", "values", "min", "max", "clamp", "index", "unique", "on_delete", "mod_values")
	if !ok {
		return
	}
	field := schema.Field{
		Name:        strings.TrimSpace(r.Text("name")),
		Type:        typeNamed(r.Word("type")),
		Of:          typeNamed(r.Word("of")),
		Values:      readValues(r),
		ModValues:   readModValues(r),
		Description: r.Text("description"),
		Min:         r.Word("min"),
		Max:         r.Word("max"),
		Clamp:       isSet(r, "clamp"),
		Index:       isSet(r, "index"),
		Unique:      isSet(r, "unique"),
		OnDelete:    schema.OnDelete(strings.ToLower(r.Word("on_delete"))),
	}
	folded := ident.Fold(field.Name)
	if field.Name == "" {
		r.Need("name", "a field")
		return
	}
	if field.Type == "" {
		r.Need("type", d.Name+"."+field.Name)
		d.untyped = append(d.untyped, field.Name)
		return
	}
	if first, twice := d.fields[folded]; twice {
		r.Fail(r.Place("name"), "%s: field %q is declared twice; the first is at %v", d.Name, field.Name, first.Place("name"))
		return
	}
	// A type that does not exist has no initial value, and is reported with the rest of the schema.
	if p, ok := r.Find("default"); ok && field.Initial() != nil {
		// A faulty default still counts as one, or every template would be told to give the field.
		field.Default = readValue(r.File, p, d.Name+"."+field.Name, field)
		if field.Default == nil {
			field.Default = field.Initial()
			unbind(&field)
		}
	}
	d.fields[folded] = r
	d.Fields = append(d.Fields, field)
}

func readValues(r yamltext.Record) []string {
	if p, ok := r.Given("values"); ok {
		r.CheckItems(p.Value)
	}
	return r.List("values")
}

// readModValues reads which mod added which of an enum's values, as an export writes it.
func readModValues(r yamltext.Record) map[string]string {
	p, ok := r.Given("mod_values")
	if !ok {
		return nil
	}
	mods := map[string]string{}
	for _, item := range yamltext.Items(p.Value) {
		pair := r.Names(item)
		if len(pair) != 2 {
			r.Fail(r.At(item), "an item of mod_values is [value, mod]")
			continue
		}
		mods[pair[0]] = pair[1]
	}
	return mods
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
func (d *declaration) placeOf(fault *schema.Error) source.Place {
	if d.record.File == nil {
		return d.at
	}
	if field, ok := d.fields[ident.Fold(fault.Field)]; ok && (fault.Field != "" || fault.Key == "name") {
		return field.Place(fault.Key)
	}
	return d.record.Place(fault.Key)
}
