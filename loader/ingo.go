package loader

import (
	"io/fs"
	"slices"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
)

// goComponents finds the components that a game declares in Go. The game's own program gives them. Any other, such as
// the command, learns them from the newest migration or from a save.
type goComponents struct {
	given      []schema.Component
	migrations fs.FS
	stored     *schema.Schema
}

// recorded returns the components that the newest migration has, and those that only the save can tell of.
func (g goComponents) recorded() (components []schema.Component) {
	var newest *schema.Schema
	if g.migrations != nil {
		newest, _ = migrate.Declarations(g.migrations) // Opening a world reports their faults.
	}
	if newest != nil {
		components = newest.Components()
	}
	if g.stored == nil {
		return components
	}
	for _, c := range g.stored.Components() {
		i := slices.IndexFunc(components, func(other schema.Component) bool { return other.Name == c.Name })
		switch {
		case i >= 0:
			components[i].InGo = components[i].InGo || c.InGo
		case newest == nil || c.Storage == schema.Transient:
			components = append(components, c)
		}
	}
	return components
}

// join adds the components from Go to those from files.
func (g goComponents) join(declarations []*declaration, excused map[string]bool, r *source.Report) []*declaration {
	byName := map[string]*declaration{}
	for _, d := range declarations {
		byName[ident.Fold(d.Name)] = d
	}
	components := g.given
	if components == nil {
		components = g.recorded()
	}
	for _, c := range components {
		c.InGo = c.InGo || g.given != nil
		c.Fields = slices.Clone(c.Fields)
		switch d := byName[ident.Fold(c.Name)]; {
		case d == nil && c.InGo:
			delete(excused, ident.Fold(c.Name))
			declarations = append(declarations, &declaration{Component: c, at: source.Place{Path: "."}})
		case d == nil:
		case d.InGo && (d.open || g.given != nil):
			c.InGo = true
			*d = declaration{Component: c, at: d.at}
		case g.given != nil:
			d.takeGoTypes(c, r)
		}
	}
	return slices.DeleteFunc(declarations, func(d *declaration) bool {
		if !d.InGo || !d.open {
			return false
		}
		r.Fail(d.at, "%s is declared in Go, but neither the program, a migration nor a save gives its fields; "+
			"write a migration from the game's own program, or list the fields here", d.Name)
		excused[ident.Fold(d.Name)] = true
		return true
	})
}

// takeGoTypes gives the fields of type go the types that they have in a struct.
func (d *declaration) takeGoTypes(c schema.Component, r *source.Report) {
	if !slices.ContainsFunc(d.Fields, func(f schema.Field) bool { return f.Type == schema.TypeGo }) {
		r.Fail(d.at, "component %q is declared twice, here and in Go", d.Name)
	}
	for i, f := range d.Fields {
		if f.Type != schema.TypeGo {
			continue
		}
		field, err := c.Field(f.Name)
		if err != nil || field.Type != schema.TypeGo {
			r.Fail(d.fields[ident.Fold(f.Name)].Place("type"), "%s.%s is of type go, but the component's struct has no such field of a Go type", d.Name, f.Name)
		}
		d.Fields[i].GoType = field.GoType
	}
}
