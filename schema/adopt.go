package schema

import (
	"errors"
	"slices"
)

// Adopt returns a schema that also has those of the given templates whose names it lacks, cut down to fit: what names
// a component, a field or a value that no longer exists is left out, and components that have become required are
// added. It is how a world keeps the templates that its game no longer declares.
func (s *Schema) Adopt(templates ...Template) (*Schema, error) {
	adopted := map[string]*Template{}
	for _, t := range templates {
		if _, taken := s.templateIndex(t.Name); !taken {
			sound, _ := s.normalizeTemplate(s.reshape(t))
			adopted[t.Name] = &sound
		}
	}
	for {
		next := &Schema{components: s.components, templates: slices.Clone(s.templates)}
		for _, name := range sortedKeys(adopted) {
			if err := checkTemplateName(name); err != nil {
				return nil, &Error{Template: name, Key: "name", Err: err}
			}
			at, _ := next.templateIndex(name)
			next.templates = slices.Insert(next.templates, at, *adopted[name])
		}
		faults := next.resolveAll()
		if len(faults) == 0 {
			return next, nil
		}
		mended := false
		for _, fault := range faults {
			if t := adopted[fault.Template]; t != nil && next.mend(t, fault) {
				mended = true
			}
		}
		if !mended {
			return nil, join(faults)
		}
	}
}

// reshape keeps the first instance of a component that is no longer multiple.
func (s *Schema) reshape(t Template) Template {
	t.Parts = slices.Clone(t.Parts)
	for i, p := range t.Parts {
		if c, err := s.Component(p.Component); err == nil && !c.Multiple {
			t.Parts[i].Values, t.Parts[i].Instances = p.Rows()[0], nil
		}
	}
	return t
}

// mend changes t so that it no longer has the fault, and reports whether it could.
func (s *Schema) mend(t *Template, fault *Error) (mended bool) {
	if fault.Key == "parent" {
		if !errors.Is(fault, ErrUnknown) {
			return false
		}
		t.Parent = ""
		return true
	}
	if fault.Field != "" { // Out of bounds: go back to what the parent has.
		i := t.part(fault.Component)
		if i < 0 {
			return false
		}
		for _, row := range t.Parts[i].Rows() {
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
	resolved, _ := s.Resolve(t.Name)
	for _, required := range c.Required {
		if resolved.part(required) < 0 {
			t.Parts = slices.DeleteFunc(t.Parts, func(p Part) bool { return p.Component == required })
			t.Parts, mended = append(t.Parts, Part{Component: required}), true
		}
	}
	return mended
}
