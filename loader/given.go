package loader

import (
	"maps"
	"slices"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
)

// A field without a default must be given where its component is added, or be left to the entities with !unset.

// A debt is such a field that an abstract template has left to those that inherit from it.
type debt struct {
	kind  *kind
	field int
}

func (k *kind) omitted(start []any, given row) (owed []debt) {
	for i, value := range start {
		if value == nil && given.find(i) < 0 {
			owed = append(owed, debt{k, i})
		}
	}
	return owed
}

// checkGiven reports the fields that neither start nor the row gives a value.
func (k *kind) checkGiven(start []any, given row, r *source.Report) {
	for _, missing := range k.omitted(start, given) {
		r.Fail(given.at, "%s has no default, so it must be given here", k.labels[missing.field])
	}
}

// A givenChecker checks each template once, after its parents.
type givenChecker struct {
	*catalog
	*source.Report
	drafts map[string]*draft
	owed   map[*draft][]debt
}

// check returns what a template leaves to its heirs.
func (c givenChecker) check(d *draft) []debt {
	owed, done := c.owed[d]
	if done {
		return owed
	}
	c.owed[d] = nil
	for _, child := range d.children {
		c.checkParts(child.parts, child.parents(), false, c.Report)
	}
	owed = c.checkParts(d.parts, d.Parents, d.Abstract, c.Report)
	if !c.hasTemplate(d.Name) {
		return nil
	}
	for _, parent := range d.Parents {
		for _, inherited := range c.check(c.drafts[parent]) {
			if !slices.Contains(owed, inherited) && !c.settles(d, inherited) {
				owed = append(owed, inherited)
			}
		}
	}
	if d.Abstract {
		c.owed[d] = owed
		return owed
	}
	for _, missing := range owed {
		c.Fail(d.place("parent"), "%s has no default, and no parent gives it, so this template must", missing.kind.labels[missing.field])
	}
	return nil
}

// settles reports whether a template has a value for the field, says that it is unset, or lacks the component.
func (c givenChecker) settles(d *draft, owed debt) bool {
	p := findPart(d.parts, owed.kind)
	if p != nil && (p.unset || len(p.rows) > 0 && p.rows[0].find(owed.field) >= 0) {
		return true
	}
	row, has := c.inherited(owed.kind, []string{d.Name})
	return !has || row[owed.field] != nil
}

// checkParts asks for the fields without a default where a template adds a component or lists its instances. An
// abstract template may leave out those of a component that is not multiple, and they are returned.
func (c *catalog) checkParts(parts []part, parents []string, abstract bool, r *source.Report) (owed []debt) {
	for _, p := range parts {
		if p.drop {
			continue
		}
		listed := p.kind.Multiple && len(p.rows) > 0
		start, inherited := c.inherited(p.kind, parents)
		if listed {
			start, inherited = p.kind.defaults, false
		}
		rows := p.rows
		if len(rows) == 0 {
			rows = []row{{at: p.at}}
		}
		for _, given := range rows {
			p.kind.warnOfLostZ(start, given, r)
			switch {
			case inherited || p.unset:
			case abstract && !p.kind.Multiple:
				owed = append(owed, p.kind.omitted(start, given)...)
			default:
				p.kind.checkGiven(start, given, r)
			}
		}
	}
	return owed
}

// inherited returns the row that a template lays its own values over, and whether its parents give it the component or
// are too faulty to tell.
func (c *catalog) inherited(k *kind, parents []string) (start []any, inherited bool) {
	values := schema.Values{}
	for _, name := range parents {
		if !c.hasTemplate(name) {
			inherited = true
			continue
		}
		parent, _ := c.schema.Resolve(name)
		if i := slices.IndexFunc(parent.Parts, func(p schema.Part) bool { return p.Component == k.Name }); i >= 0 {
			inherited = true
			maps.Copy(values, parent.Parts[i].Values)
		}
	}
	return k.row(values), inherited
}
