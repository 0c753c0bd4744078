package loader

import (
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// An object is a checked entity of a .gameobjects file. It is kept small, since a game may have millions.
type object struct {
	handle    schema.Handle // 0 if the file gives none
	recipe    *recipe
	steps     []step
	at        spot
	residence residence.Kind
	children  bool // it gets those of its template
}

// A spot is a place in a fraction of the memory.
type spot struct{ file, line, column int32 }

func spotIn(file int, at source.Place) spot {
	return spot{int32(file), int32(at.Line), int32(at.Column)}
}

// A step is a value for a field or, where field is negative, the start of a part or of one of its rows.
type step struct {
	kind, field int32
	value       any
}

const (
	addPart int32 = -1 - iota
	dropPart
	startRow
)

// A typedObject is an object with the places that it was read from, before it is checked against any other.
type typedObject struct {
	object   // without its steps, and without a recipe if its template is at fault
	record   yamltext.Record
	start    source.Place
	parts    []part
	misspelt bool // it lists a component that is not declared
}

// parse reads one object of the file at a position in the set.
func (s *objectSet) parse(f *yamltext.File, n *yamltext.Node, file int) (typedObject, bool) {
	r, ok := f.Record(n, "an object", "handle", "name", "template", "components", "children", "unloaded")
	if !ok {
		return typedObject{}, false
	}
	entries := readEntries(r)
	o := typedObject{
		object: object{handle: readHandle(r), recipe: s.readRecipe(r), at: spotIn(file, r.Place("handle")), residence: readResidence(r)},
		record: r,
		start:  f.At(n),
		parts:  partReader{File: f, catalog: s.catalog}.parts(entries),
	}
	o.misspelt = len(o.parts) < len(entries)
	if o.recipe != nil {
		origin := s.origin(o.at)
		o.parts = origin.restore(o.recipe, o.parts, o.start, f.Report)
		o.children = wantsChildren(r) && o.recipe.hasChildren && !origin.hadNoChildren(o.recipe.name)
	}
	return o, true
}

func readHandle(r yamltext.Record) schema.Handle {
	handle, ok := typed[schema.Handle](r, "handle", schema.TypeRef)
	if ok && handle == 0 {
		r.Fail(r.Place("handle"), "a handle is from 1 to %d; leave it out to get a new one", schema.MaxHandle)
	}
	return handle
}

// readRecipe returns what the object's template gives, or nil after a fault.
func (c *catalog) readRecipe(r yamltext.Record) *recipe {
	name := r.Word("template")
	if name != "" && !c.checkTemplate(name, "", r.Place("template"), r.Report) {
		return nil
	}
	recipe, _ := c.recipe(name)
	if recipe.abstract && !r.StartsWith(markStart) { // An exported entity's template may have become abstract since.
		r.Fail(r.Place("template"), "template %q is abstract, so it can only be a parent", name)
		return nil
	}
	return recipe
}

func wantsChildren(r yamltext.Record) bool {
	p, found := r.Find("children")
	if !found || yamltext.IsNull(p.Value) {
		return true
	}
	if !yamltext.IsNone(p.Value) && len(yamltext.Items(p.Value)) > 0 {
		r.Fail(r.At(p.Key), `an object can only say "children: none"; list children in its template, or write them as objects that name it`)
	}
	return false
}

// streams reports whether nothing else in a build needs the object to be in memory.
func (o typedObject) streams() bool {
	return o.residence != residence.Loaded && o.handle != 0 && !o.children && o.record.Word("name") == ""
}

func (o typedObject) compact() object {
	var buffer [32]step
	steps := buffer[:0]
	for _, p := range o.parts {
		kind := int32(p.kind.index)
		start := addPart
		if p.drop {
			start = dropPart
		}
		steps = append(steps, step{kind: kind, field: start})
		for _, row := range p.rows {
			if p.kind.Multiple {
				steps = append(steps, step{kind: kind, field: startRow})
			}
			for _, a := range row.fields {
				steps = append(steps, step{kind, int32(a.field), a.value})
			}
		}
	}
	o.steps = append([]step(nil), steps...)
	return o.object
}
