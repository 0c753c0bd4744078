package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
)

// document is a schema as JSON. Every value in it is a string, as Field.Format prints it, so that none is rounded.
type document struct {
	Components []Component `json:"components"`
	Templates  []Template  `json:"templates,omitempty"`
	Mods       []Mod       `json:"mods,omitempty"`
}

// MarshalJSON returns the declarations as a world's file and a migration hold them, without the fields of TypeGo.
// Equal declarations give the same bytes.
func (s *Schema) MarshalJSON() ([]byte, error) {
	doc := document{Mods: s.mods}
	for _, c := range s.components {
		c = c.clone()
		c.Fields = slices.DeleteFunc(c.Fields, func(f Field) bool { return f.Type == TypeGo })
		for i, f := range c.Fields {
			if f.Default != nil {
				c.Fields[i].Default = f.Format(f.Default)
			}
		}
		doc.Components = append(doc.Components, c)
	}
	for _, t := range s.templates {
		printed, err := s.mapValues(t, func(f Field, v any) (any, error) { return f.Format(v), nil })
		if err != nil {
			return nil, err
		}
		doc.Templates = append(doc.Templates, printed)
	}
	return json.Marshal(doc)
}

// UnmarshalJSON reads what MarshalJSON wrote into a zero Schema, and checks it as New does.
func (s *Schema) UnmarshalJSON(data []byte) (err error) {
	var doc document
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&doc); err != nil {
		return err
	}
	for _, c := range doc.Components {
		for i, f := range c.Fields {
			if f.Default == nil {
				continue
			}
			c.Fields[i].Default, err = parseJSON(f, f.Default)
			if err != nil {
				return c.errorf(f.Name, "default", "%s.%s: %w", c.Name, f.Name, err)
			}
		}
	}
	read, err := New(doc.Components...)
	if err == nil {
		read, err = door.Open(read).WithMods(doc.Mods...)
	}
	if err != nil {
		return err
	}
	for i, t := range doc.Templates {
		doc.Templates[i], err = read.mapValues(t, parseJSON)
		if err != nil {
			return &Error{Template: t.Name, Err: err}
		}
	}
	read, err = read.WithTemplates(doc.Templates...)
	if err == nil {
		*s = *read
	}
	return err
}

func parseJSON(f Field, v any) (any, error) {
	text, ok := v.(string)
	if !ok {
		return nil, fmt.Errorf("the value %v is not written as a string", v)
	}
	return f.Parse(text)
}

// mapValues returns a copy of t with fn applied to each value.
func (s *Schema) mapValues(t Template, fn func(Field, any) (any, error)) (Template, error) {
	t = t.clone()
	for p := range t.allParts() {
		c, err := s.Component(p.Component)
		if err != nil {
			return t, err
		}
		for _, row := range p.Rows() {
			for _, name := range sortedKeys(row) {
				f, err := c.Field(name)
				if err == nil {
					row[name], err = fn(f, row[name])
				}
				if err != nil {
					return t, err
				}
			}
		}
	}
	return t, nil
}
