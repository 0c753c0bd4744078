// Package schemadiff compares two schemas, and writes the SQL that takes a world's tables from one to the other.
package schemadiff

import (
	"slices"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/schema"
)

// A Plan says what becomes of each component and field of one schema in another.
type Plan struct {
	from, to  *schema.Schema
	renames   []Rename
	templates map[string]string // new names by old
	newNames  map[string]string // of the components that are kept
	added     []schema.Component
	kept      []pair
	dropped   []schema.Component
}

// A pair is a component that both schemas have.
type pair struct {
	old, new schema.Component
	fields   []fieldPair    // one for each of new's
	dropped  []schema.Field // of old
	stale    bool           // its table may have other checks than old declares
}

// A fieldPair is a field and the one that its values come from, which is nil if it is new.
type fieldPair struct {
	old    *schema.Field
	new    schema.Field
	values map[string]string // the values of an enum that are renamed
}

// Compare matches components and fields by name, ignoring case and underscores, and by the renames.
// A nil from is a world with no tables yet.
func Compare(from, to *schema.Schema, renames []Rename) *Plan {
	p := &Plan{from: from, to: to, newNames: map[string]string{}}
	var olds []schema.Component
	if from != nil {
		olds = from.Components()
	}
	name := func(c schema.Component) string { return c.Name }
	sources, dropped := match(olds, to.Components(), name, renamed(renames))
	for i, c := range to.Components() {
		if sources[i] == nil {
			p.added = append(p.added, c)
		} else {
			p.kept = append(p.kept, pairUp(*sources[i], c, renames))
		}
	}
	p.dropped = dropped
	for _, k := range p.kept {
		p.renames = append(p.renames, k.renames()...)
		p.newNames[k.old.Name] = k.new.Name
	}
	return p
}

func pairUp(old, next schema.Component, renames []Rename) pair {
	old.Fields, next.Fields = visible(old.Fields), visible(next.Fields)
	k := pair{old: old, new: next}
	name := func(f schema.Field) string { return f.Name }
	sources, dropped := match(old.Fields, next.Fields, name, renamed(renames, old.Name))
	k.dropped = dropped
	for i, f := range next.Fields {
		field := fieldPair{old: sources[i], new: f}
		if field.old != nil && shape.IsVector(field.old.Item()) != shape.IsVector(f.Item()) {
			k.dropped = append(k.dropped, *field.old)
			field.old = nil
		} else if field.old != nil {
			field.values = renamed(renames, old.Name, field.old.Name)
		}
		k.fields = append(k.fields, field)
	}
	return k
}

// visible leaves out the fields that only Go sees.
func visible(fields []schema.Field) []schema.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f schema.Field) bool { return f.Type == schema.TypeGo })
}

func saved(c schema.Component) bool { return c.Storage != schema.Transient }

// Renames lists every name that changes, those that are only spelled anew among them.
func (p *Plan) Renames() []Rename { return p.renames }

// source returns the pair's field of this new name.
func (k pair) source(name string) fieldPair {
	return k.fields[slices.IndexFunc(k.fields, func(f fieldPair) bool { return f.new.Name == name })]
}

// fieldName returns what a field of the old component is called now, or "" if it is gone.
func (k pair) fieldName(old string) string {
	for _, f := range k.fields {
		if f.old != nil && f.old.Name == old {
			return f.new.Name
		}
	}
	return ""
}

// componentNames returns the new names of those of the old components that are kept, in order.
func (p *Plan) componentNames(olds []string) (names []string) {
	for _, old := range olds {
		if name, kept := p.newNames[old]; kept {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// renamedGroups returns groups of the old component's fields under their new names.
func (k pair) renamedGroups(olds [][]string) (groups [][]string) {
	for _, group := range olds {
		names := make([]string, len(group))
		for i, name := range group {
			names[i] = k.fieldName(name)
		}
		groups = append(groups, names)
	}
	slices.SortFunc(groups, slices.Compare)
	return groups
}

// unchanged reports whether the field's column holds just what it held.
func (f fieldPair) unchanged() bool {
	if f.old == nil || f.old.TypeName() != f.new.TypeName() || len(f.values) > 0 {
		return false
	}
	return f.new.Type != schema.TypeList || len(f.lostValues()) == 0 // No CHECK names the values in a list.
}

// heirs returns the new fields that take over all the columns of a dropped one, or nil if some column has none.
func (k pair) heirs(dropped schema.Field) (names []string) {
	for _, column := range k.old.Columns(dropped) {
		at := slices.IndexFunc(k.fields, func(f fieldPair) bool { return k.inherits(f, column) })
		if at < 0 {
			return nil
		}
		names = append(names, k.fields[at].new.Name)
	}
	return slices.Compact(names)
}

// inherits reports whether a new field keeps the values of a dropped one's column, as it does where floats become the
// axes of a vector, or the reverse, and the column stays the same: x and y, or at_x and at_y.
func (k pair) inherits(f fieldPair, column string) bool {
	return f.old == nil && slices.Contains(k.new.Columns(f.new), column) && slices.ContainsFunc(k.dropped, func(old schema.Field) bool {
		regrouped := old.Type == schema.TypeFloat && shape.IsVector(f.new) || shape.IsVector(old) && f.new.Type == schema.TypeFloat
		return regrouped && slices.Contains(k.old.Columns(old), column)
	})
}
