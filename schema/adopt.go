package schema

import (
	"errors"
	"reflect"
	"slices"
)

// Adopt returns a schema that also has those of the given templates whose names it lacks, cut down to fit: what names
// a component, a field or a value that no longer exists is left out, and components that have become required are
// added. It is how a world keeps the templates that its game no longer declares.
func (s *Schema) Adopt(templates ...Template) (*Schema, error) {
	byName := map[string]Template{}
	for _, t := range templates {
		if _, taken := s.templateIndex(t.Name); taken {
			continue
		}
		if err := checkTemplateName(t.Name); err != nil {
			return nil, &Error{Template: t.Name, Key: "name", Err: err}
		}
		byName[t.Name], _ = s.normalizeTemplate(s.reshape(t))
	}
	if len(byName) == 0 {
		return s, nil
	}
	for _, t := range s.templates {
		byName[t.Name] = t
	}
	for {
		next, faults := s.withOnly(byName)
		if len(faults) == 0 {
			return next, nil
		}
		mended := false
		dropped := map[string]int{}                     // the last child of each template to go, from 1
		for _, fault := range slices.Backward(faults) { // A child that goes moves none that is yet to be mended.
			_, declared := s.templateIndex(fault.Template)
			if declared || fault.Key == "children" && dropped[fault.Template] == fault.Child+1 {
				continue
			}
			t := byName[fault.Template]
			mended = next.mend(&t, fault) || mended
			if len(t.Children) < len(byName[t.Name].Children) {
				dropped[t.Name] = fault.Child + 1
			}
			byName[t.Name] = t
		}
		if !mended {
			return nil, join(faults)
		}
	}
}

// reshape follows a component that is no longer multiple, and a field that has become a list or is one no longer.
func (s *Schema) reshape(t Template) Template {
	t = t.clone()
	for p := range t.allParts() {
		c, err := s.Component(p.Component)
		if err != nil {
			continue
		}
		if !c.Multiple {
			p.Values = p.Rows()[0]
			p.Instances = nil
		}
		for _, row := range p.Rows() {
			for name, value := range row {
				if f, err := c.Field(name); err == nil {
					row[name] = f.reshape(value)
				}
			}
		}
	}
	return t
}

func (f Field) reshape(value any) any {
	if value == nil {
		return nil
	}
	was := fieldOfType(reflect.TypeOf(value))
	items := was.Items(value)
	switch {
	case f.Type == TypeList && was.Type != TypeList && was.Type != TypeGo:
		if value == TemplateName("") {
			return []any{}
		}
		return []any{value}
	case f.Type != TypeList && len(items) == 1:
		return items[0]
	}
	return value
}

// mend changes t so that it no longer has the fault, and reports whether it could.
func (s *Schema) mend(t *Template, fault *Error) bool {
	resolved, _ := s.Resolve(t.Name)
	switch {
	case fault.Key == "parent":
		t.setParents(slices.DeleteFunc(slices.Clone(t.AllParents()), func(name string) bool {
			_, found := s.templateIndex(name)
			return !found
		}))
		return errors.Is(fault, ErrUnknown)
	case fault.Key != "children":
		return s.mendParts(&t.Parts, resolved.Parts, fault)
	case t.Children == nil: // Those that it inherits have come to lead back to it.
		t.Children = []Child{}
		return true
	case fault.Child >= len(t.Children):
		return false
	case fault.Component == "":
		t.Children = slices.Delete(slices.Clone(t.Children), fault.Child, fault.Child+1)
		return true
	}
	return s.mendParts(&t.Children[fault.Child].Parts, resolved.Children[fault.Child].Parts, fault)
}

func (s *Schema) mendParts(parts *[]Part, resolved []Part, fault *Error) (mended bool) {
	if fault.Field != "" { // A bad value: go back to what the parent has.
		i := findPart(*parts, fault.Component)
		if i < 0 {
			return false
		}
		for _, row := range (*parts)[i].Rows() {
			mended = mended || len(row) > 0
			if _, given := row[fault.Field]; given {
				delete(row, fault.Field)
			} else {
				clear(row)
			}
		}
		return mended
	}
	c, _ := s.Component(fault.Component)
	for _, required := range c.Required {
		if findPart(resolved, required) < 0 {
			*parts = slices.DeleteFunc(*parts, func(p Part) bool { return p.Component == required })
			*parts = append(*parts, Part{Component: required})
			mended = true
		}
	}
	return mended
}
