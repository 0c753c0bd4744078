package loader

import (
	"slices"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
)

// declare reports the faults of the declarations, and takes out what is at fault until the rest makes a schema.
func declare(declarations []*declaration, mods []modListing, excused map[string]bool, r *source.Report) *catalog {
	for {
		declarations = slices.DeleteFunc(declarations, func(d *declaration) bool { return excused[ident.Fold(d.Name)] })
		components := make([]schema.Component, len(declarations))
		for i, d := range declarations {
			d.leaveOut(excused)
			components[i] = d.Component
		}
		s, err := schema.New(components...)
		if err == nil {
			return newCatalog(withMods(s, mods, r), excused)
		}
		byName := map[string]*declaration{}
		for _, d := range declarations {
			byName[ident.Fold(d.Name)] = d
		}
		for _, fault := range schemaFaults(err) {
			d := byName[ident.Fold(fault.Component)]
			r.Fail(d.placeOf(fault), "%v", fault)
			d.excuse(fault, excused)
		}
		if r.Full() {
			declarations = nil
		}
	}
}

func withoutDuplicates(declarations []*declaration, r *source.Report) []*declaration {
	seen := map[string]*declaration{}
	return slices.DeleteFunc(declarations, func(d *declaration) bool {
		first := seen[ident.Fold(d.Name)]
		if first == nil {
			seen[ident.Fold(d.Name)] = d
			return false
		}
		r.Fail(d.at, "component %q is declared twice; the first is %q at %v", d.Name, first.Name, first.at)
		return true
	})
}

// excuse takes the smallest part out of d that rids it of the fault.
func (d *declaration) excuse(fault *schema.Error, excused map[string]bool) {
	switch {
	case fault.Field != "":
		excused[fieldKey(d.Name, fault.Field)] = true
	case fault.Key == "required":
		d.Required = nil
	case fault.Key == "unique":
		d.Unique = nil
	case fault.Key == "indexes":
		d.Indexes = nil
	case fault.Key == "storage":
		d.Storage = ""
	default:
		excused[ident.Fold(d.Name)] = true
	}
}

// leaveOut removes the excused fields, and whatever names something excused.
func (d *declaration) leaveOut(excused map[string]bool) {
	gone := func(field string) bool { return excused[fieldKey(d.Name, field)] }
	d.Required = slices.DeleteFunc(slices.Clone(d.Required), func(name string) bool {
		return excused[ident.Fold(name)] && ident.Fold(name) != "position"
	})
	broken := func(group []string) bool { return slices.ContainsFunc(group, gone) }
	d.Unique = slices.DeleteFunc(slices.Clone(d.Unique), broken)
	d.Indexes = slices.DeleteFunc(slices.Clone(d.Indexes), broken)
	d.Fields = slices.DeleteFunc(d.Fields, func(f schema.Field) bool { return gone(f.Name) })
	for i, f := range d.Fields {
		if gone(f.Min) || gone(f.Max) {
			unbind(&d.Fields[i])
		}
	}
}

func unbind(f *schema.Field) {
	f.Min, f.Max = "", ""
	f.Clamp = false
}
