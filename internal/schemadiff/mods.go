package schemadiff

import (
	"maps"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
)

// WithoutMods returns the game's own part of s, which is all that its migrations know of. A nil s stays nil.
func WithoutMods(s *schema.Schema) (*schema.Schema, error) {
	if s == nil || len(s.Mods()) == 0 {
		return s, nil
	}
	own := slices.DeleteFunc(s.Components(), func(c schema.Component) bool { return c.Mod != "" })
	for i := range own {
		own[i] = withoutModValues(own[i])
	}
	game, err := schema.New(own...)
	if err != nil {
		return nil, err
	}
	return game.Adopt(s.Templates()...)
}

func withoutModValues(c schema.Component) schema.Component {
	c.Fields = slices.Clone(c.Fields)
	for i, f := range c.Fields {
		c.Fields[i].Values = f.Values[:len(f.Values)-len(f.ModValues)]
		c.Fields[i].ModValues = nil
		c.Fields[i].Default, _ = c.Fields[i].Convert(f.Default) // It is nil if it was a mod's value.
	}
	return c
}

// AfterMigrations returns the plan for tables that a game's migrations may have made again without the values of mods:
// it makes again every table of the game that has such values.
func (p *Plan) AfterMigrations() *Plan {
	again := *p
	again.kept = slices.Clone(p.kept)
	for i, k := range again.kept {
		again.kept[i].stale = k.old.Mod == "" && slices.ContainsFunc(k.old.Fields, func(f schema.Field) bool { return len(f.ModValues) > 0 })
	}
	return &again
}

// withMods returns the components of p.to, which has no mods, and what mods had added to p.from, with the mods absent.
func (p *Plan) withMods(templateNames map[string]string) (*schema.Schema, error) {
	mods := p.from.Mods()
	if len(mods) == 0 {
		return schema.New(p.to.Components()...)
	}
	components := slices.Clone(p.added)
	for _, k := range p.kept {
		c, _ := p.to.Component(k.new.Name)
		c.Fields = slices.Clone(c.Fields)
		for _, f := range k.fields {
			at := slices.IndexFunc(c.Fields, func(other schema.Field) bool { return other.Name == f.new.Name })
			c.Fields[at] = f.withModValues()
		}
		components = append(components, c)
	}
	for _, c := range p.dropped {
		if c.Mod == "" {
			continue
		}
		c.Required = nil
		c.Fields = slices.Clone(c.Fields)
		for i, f := range c.Fields {
			c.Fields[i].Default = carryValue(f.Default, nil, templateNames)
		}
		components = append(components, c)
	}
	for i := range mods {
		mods[i].Absent = true
	}
	s, err := schema.New(components...)
	if err != nil {
		return nil, err
	}
	return door.Open(s).WithMods(mods...)
}

// withModValues returns the new field with the values that mods had added to the old, but for those that it has taken.
func (f fieldPair) withModValues() schema.Field {
	next := f.new
	if f.old == nil || next.Item().Type != schema.TypeEnum {
		return next
	}
	next.ModValues = maps.Clone(f.old.ModValues)
	for _, value := range next.Values {
		delete(next.ModValues, value)
	}
	next.Values = slices.Clone(next.Values)
	for _, value := range f.old.Values {
		if next.ModValues[value] != "" {
			next.Values = append(next.Values, value)
		}
	}
	return next
}

// absentMods returns the names of those that either side of the plan lacks.
func (p *Plan) absentMods() map[string]bool {
	absent := map[string]bool{}
	if p.from == nil {
		return absent
	}
	for _, m := range slices.Concat(p.from.Mods(), p.to.Mods()) {
		absent[m.Name] = absent[m.Name] || m.Absent
	}
	return absent
}
