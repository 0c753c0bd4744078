package schemadiff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// ParseTemplateRenames reads renames of templates as a person types them, OLD=NEW, and returns the new names by the old.
// Migrations do not record templates, so only the new names can be checked, and only if the declarations have any.
func ParseTemplateRenames(texts []string, to *schema.Schema) (map[string]string, error) {
	names := map[string]string{}
	for _, text := range texts {
		old, next, _ := strings.Cut(text, "=")
		old, next = strings.TrimSpace(old), strings.TrimSpace(next)
		if err := checkTemplateRename(old, next, names, to); err != nil {
			return nil, fmt.Errorf("rename of a template %q: %w", text, err)
		}
		names[old] = next
	}
	taken := slices.Collect(maps.Values(names))
	for _, t := range to.Templates() {
		if names[t.Name] != "" && !slices.Contains(taken, t.Name) {
			return nil, fmt.Errorf("the template %q is renamed to %q, but the declarations still have it", t.Name, names[t.Name])
		}
	}
	return names, nil
}

func checkTemplateRename(old, next string, others map[string]string, to *schema.Schema) error {
	switch {
	case old == "" || next == "" || old == next:
		return errors.New("write it as OLD=NEW")
	case others[old] != "":
		return fmt.Errorf("%s is renamed twice", old)
	}
	none, _ := schema.New()
	if _, err := none.WithTemplates(schema.Template{Name: old}, schema.Template{Name: next}); err != nil || len(to.Templates()) == 0 {
		return err
	}
	_, err := to.Resolve(next)
	return sided(nil, err)
}

// RenameTemplates makes the plan give templates new names, which it takes by the old.
func (p *Plan) RenameTemplates(names map[string]string) { p.templates = names }

func (p *Plan) relabel() []string {
	if len(p.templates) == 0 {
		return nil
	}
	return []string{renameIn("entity", schema.Field{Name: "template"}, p.templates)}
}

// renameInFields leaves out the fields that are new, whose defaults have the new names already.
func (p *Plan) renameInFields() (statements []string) {
	for _, k := range p.kept {
		c := k.new
		c.Fields = nil
		for _, f := range k.fields {
			if f.old != nil && saved(k.old) {
				c.Fields = append(c.Fields, f.new)
			}
		}
		statements = append(statements, RenameTemplatesIn(c, p.templates)...)
	}
	return statements
}

// RenameTemplatesIn returns the statements that give templates their new names in a component's fields.
func RenameTemplatesIn(c schema.Component, names map[string]string) (statements []string) {
	for _, f := range c.Fields {
		if len(names) > 0 && saved(c) && f.Item().Type == schema.TypeTemplate {
			statements = append(statements, renameIn(c.Name, f, names))
		}
	}
	return statements
}

func renameIn(table string, f schema.Field, names map[string]string) string {
	table, column := sqltext.Quote(table), sqltext.Quote(f.Name)
	olds := " IN " + literalList(slices.Sorted(maps.Keys(names)))
	value, condition := translate(column, names), column+olds
	if f.Type == schema.TypeList {
		value = mapItems(table+"."+column, translate(itemValue, names))
		condition = anyItem(table+"."+column, itemValue+olds)
	}
	return fmt.Sprintf("UPDATE %s SET %s = %s\nWHERE %s", table, column, value, condition)
}

// Carry returns the declarations of a save after the plan, which leads to a game's own: they have the save's mods, as
// absent, and its templates under their new names and cut to fit. The notes say which values that cost, by template.
func (p *Plan) Carry() (s *schema.Schema, notes map[string][]string, err error) {
	s, err = p.withMods(p.templates)
	if err != nil {
		return nil, nil, err
	}
	carried := p.carryTemplates()
	s, err = s.Adopt(carried...)
	if err != nil {
		return nil, nil, err
	}
	return s, Losses(carried, s), nil
}

// carryTemplates returns the old templates with the renames made in them. Where one takes the name of another that
// keeps its own, as when two kinds are merged, the other stays.
func (p *Plan) carryTemplates() []schema.Template {
	byName := map[string]schema.Template{}
	for _, t := range p.from.Templates() {
		next := p.carryTemplate(t)
		if _, taken := byName[next.Name]; !taken || next.Name == t.Name {
			byName[next.Name] = next
		}
	}
	return slices.Collect(maps.Values(byName))
}

func (p *Plan) carryTemplate(t schema.Template) schema.Template {
	next := t
	next.Name = follow(p.templates, t.Name)
	next.Parent, next.Parents = "", nil
	for _, parent := range t.AllParents() {
		next.Parents = append(next.Parents, follow(p.templates, parent))
	}
	next.Parts = p.carryParts(t.Parts)
	next.Children = slices.Clone(t.Children)
	for i, child := range t.Children {
		next.Children[i] = schema.Child{Template: follow(p.templates, child.Template), Parts: p.carryParts(child.Parts)}
		if component, field, ok := strings.Cut(child.Ref, "."); ok {
			next.Children[i].Ref = follow(renamed(p.renames), component) + "." + follow(renamed(p.renames, component), field)
		}
	}
	return next
}

func (p *Plan) carryParts(parts []schema.Part) (carried []schema.Part) {
	for _, part := range parts {
		name, survives := carryName(renamed(p.renames), part.Component)
		if !survives {
			continue
		}
		next := schema.Part{Component: name, Drop: part.Drop, Values: p.carryValues(part.Values, part.Component)}
		for _, values := range part.Instances {
			next.Instances = append(next.Instances, p.carryValues(values, part.Component))
		}
		carried = append(carried, next)
	}
	return carried
}

func (p *Plan) carryValues(values schema.Values, component string) schema.Values {
	carried := schema.Values{}
	for field, value := range values {
		if name, survives := carryName(renamed(p.renames, component), field); survives {
			carried[name] = carryValue(value, renamed(p.renames, component, field), p.templates)
		}
	}
	return carried
}

func carryValue(value any, enumNames, templateNames map[string]string) any {
	switch v := value.(type) {
	case string:
		return follow(enumNames, v)
	case schema.List[string]:
		return followAll(enumNames, v)
	case schema.TemplateName:
		return schema.TemplateName(follow(templateNames, string(v)))
	case schema.List[schema.TemplateName]:
		return followAll(templateNames, v)
	}
	return value
}

func followAll[T ~string](names map[string]string, list schema.List[T]) schema.List[T] {
	items := list.Items()
	for i, item := range items {
		items[i] = T(follow(names, string(item)))
	}
	return schema.ListOf(items...)
}

// carryName returns the new name, and false if another thing has taken it.
func carryName(names map[string]string, name string) (string, bool) {
	if next, ok := names[name]; ok {
		return next, true
	}
	for _, next := range names {
		if ident.Fold(next) == ident.Fold(name) {
			return "", false
		}
	}
	return name, true
}

// Losses says, by template, what s left out when it adopted the given ones: children, and values of fields that it
// still has. That a field is gone is a difference of its own.
func Losses(given []schema.Template, s *schema.Schema) map[string][]string {
	adopted := map[string]schema.Template{}
	for _, t := range s.Templates() {
		adopted[t.Name] = t
	}
	notes := map[string][]string{}
	for _, t := range given {
		now := adopted[t.Name]
		lost := lostValues(s, t.Parts, now.Parts)
		if len(now.Children) < len(t.Children) {
			lost = append(lost, "a child")
		} else {
			for i, child := range t.Children {
				lost = append(lost, lostValues(s, child.Parts, now.Children[i].Parts)...)
			}
		}
		for _, what := range lost {
			notes[t.Name] = append(notes[t.Name], fmt.Sprintf("the template %q, which only the save has, loses %s, which no longer fits", t.Name, what))
		}
	}
	return notes
}

func lostValues(s *schema.Schema, given, kept []schema.Part) (lost []string) {
	for _, part := range given {
		at := slices.IndexFunc(kept, func(p schema.Part) bool { return ident.Fold(p.Component) == ident.Fold(part.Component) })
		if at < 0 {
			continue
		}
		c, _ := s.Component(part.Component)
		rows := kept[at].Rows()
		for i, row := range part.Rows() {
			if i == len(rows) {
				lost = append(lost, "an instance of "+c.Name)
				break
			}
			for _, name := range slices.Sorted(maps.Keys(row)) {
				if f, err := c.Field(name); err == nil && rows[i][f.Name] == nil {
					lost = append(lost, fmt.Sprintf("the value %.60q of %s.%s", fmt.Sprint(row[name]), c.Name, f.Name))
				}
			}
		}
	}
	return lost
}
