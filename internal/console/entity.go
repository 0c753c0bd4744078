package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A detail is one line about an entity or a template. A tag has no field.
type detail struct {
	component string // with the instance, as in turret[1]
	field     schema.Field
	value     any
}

// details lists the fields that SQL sees of a component's instances.
func details(c schema.Component, instances []schema.Values) []detail {
	var list []detail
	for i, values := range instances {
		before := len(list)
		name := c.Name
		if c.Multiple {
			name = fmt.Sprintf("%s[%d]", c.Name, i)
		}
		for _, f := range c.Fields {
			if f.Type == schema.TypeGo {
				continue
			}
			value, given := values[f.Name]
			if !given {
				value = f.Initial()
			}
			list = append(list, detail{name, f, value})
		}
		if len(list) == before {
			list = append(list, detail{component: name})
		}
	}
	return list
}

// cell returns the value as SQL would show it, but a vector as one text.
func (d detail) cell() any {
	switch v := d.value.(type) {
	case nil:
		return ""
	case int64, float64, string:
		return v
	case int32:
		return int64(v)
	case float32:
		return float64(v)
	case schema.TemplateName:
		return string(v)
	case schema.Bytes:
		return []byte(v)
	case schema.Handle:
		if v == 0 {
			return nil
		}
		return int64(v)
	}
	return d.field.Format(d.value)
}

func partDetails(s *schema.Schema, parts []schema.Part) ([]detail, error) {
	var list []detail
	for _, part := range parts {
		c, err := s.Component(part.Component)
		if err != nil {
			return nil, err
		}
		list = append(list, details(c, part.Rows())...)
	}
	return list, nil
}

func entityDetails(s *schema.Schema, e store.Entity) []detail {
	var list []detail
	for _, c := range s.Components() {
		list = append(list, details(c, e.List(c.Name))...)
	}
	return list
}

// ParseHandle reads a handle as a person types it, with or without the # that the explorer shows.
func ParseHandle(text string) (store.Handle, error) {
	handle, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a handle, which is a whole number", text)
	}
	return store.Handle(handle), nil
}

func showEntity(tx *store.Tx, argument string, out Rows) error {
	h, err := ParseHandle(argument)
	if err != nil {
		return err
	}
	if !tx.Alive(h) {
		return fmt.Errorf("there is no entity %d", h)
	}
	e := tx.Entity(h).Stored()
	rows, err := compareWithTemplate(tx.Schema(), e)
	if err != nil {
		return err
	}
	if row := residenceRow(e); row != nil {
		rows = slices.Insert(rows, 1, row)
	}
	for r := range tx.Referrers(h) {
		rows = append(rows, []any{int64(r.Handle), r.Component, r.Field, int64(h), fmt.Sprintf("refers to %d", h)})
	}
	unloaded, err := unloadedReferrers(tx, h)
	if err != nil {
		return err
	}
	for _, r := range unloaded {
		rows = append(rows, []any{int64(r.Handle), r.Component, r.Field, int64(h), fmt.Sprintf("refers to %d; unloaded", h)})
	}
	return send(out, []string{"handle", "component", "field", "value", "note"}, rows)
}

func compareWithTemplate(s *schema.Schema, e store.Entity) ([][]any, error) {
	handle := int64(e.Handle())
	template, err := s.Resolve(e.Template())
	hasTemplate := err == nil
	rows := [][]any{{handle, "entity", "template", e.Template(), ""}}
	if e.Template() == "" {
		rows[0][3] = nil
	} else if !hasTemplate {
		rows[0][4] = "not declared"
	}
	inherited, err := partDetails(s, comparableParts(s, template, e))
	if err != nil {
		return nil, err
	}

	type place struct{ component, field string }
	originals := map[place]any{}
	for _, d := range inherited {
		originals[place{d.component, d.field.Name}] = d.value
	}
	listed := map[string]bool{}
	for _, d := range entityDetails(s, e) {
		note := ""
		original, given := originals[place{d.component, d.field.Name}]
		switch {
		case given && original != d.value:
			note = "template: " + d.field.Format(original)
		case !given && hasTemplate:
			note = "not in the template"
		}
		listed[d.component] = true
		rows = append(rows, []any{handle, d.component, d.field.Name, d.cell(), note})
	}
	for _, d := range inherited {
		if !listed[d.component] {
			listed[d.component] = true
			rows = append(rows, []any{handle, d.component, "", "", "removed; the template has it"})
		}
	}
	return rows, nil
}

// comparableParts leaves out the transient components if the entity is unloaded, since it gets those when it is loaded.
func comparableParts(s *schema.Schema, template schema.Template, e store.Entity) []schema.Part {
	if door.Open(e).Residence() == residence.Loaded {
		return template.Parts
	}
	return slices.DeleteFunc(slices.Clone(template.Parts), func(part schema.Part) bool {
		c, err := s.Component(part.Component)
		return err == nil && c.Storage == schema.Transient
	})
}
