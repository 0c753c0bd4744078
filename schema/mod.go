package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/door"
)

// A Mod is an addition to a game. Its components name it in [Component.Mod], and the values that it adds to enums in
// [Field.ModValues]. They need none of the game's migrations.
type Mod struct {
	Name string `json:"name"`
	// Absent is for a mod that a save has had, and is now played without. Its components and values stay, as ordinary
	// data, but the components require nothing.
	Absent bool `json:"absent,omitempty"`
}

// Mods returns the mods, by name. In the schema of a world they are all that it has had.
func (s *Schema) Mods() []Mod { return slices.Clone(s.mods) }

// WithMods returns a schema that has the given mods too; they replace those of the same name. A mod that a component
// or a value names is there already, as present.
func (in insideSchema) WithMods(mods ...Mod) (*Schema, error) {
	s := in.Of
	absent := s.absence()
	for _, m := range mods {
		if err := checkModName(m.Name); err != nil {
			return nil, &Error{Key: "mod", Err: err}
		}
		absent[m.Name] = m.Absent
	}
	next := *s
	next.mods = nil
	for _, name := range sortedKeys(absent) {
		next.mods = append(next.mods, Mod{Name: name, Absent: absent[name]})
	}
	next.components = slices.Clone(s.components)
	for i, c := range next.components {
		if absent[c.Mod] {
			next.components[i].Required = nil
		}
	}
	return &next, nil
}

// absence says of each mod whether it is absent.
func (s *Schema) absence() map[string]bool {
	absent := map[string]bool{}
	for _, m := range s.mods {
		absent[m.Name] = m.Absent
	}
	return absent
}

// AdoptSave returns the declarations under which a game plays a save that has the given ones. It keeps the save's
// templates as [Schema.Adopt] does. The mods that only the save has become absent, and keep those of their components
// and values whose names the game has not taken.
func (in insideSchema) AdoptSave(saved *Schema) (*Schema, error) {
	s := in.Of
	known := s.absence()
	missing := map[string]bool{}
	mods := s.Mods()
	for _, m := range saved.mods {
		if _, ok := known[m.Name]; !ok {
			missing[m.Name] = true
			mods = append(mods, Mod{Name: m.Name, Absent: true})
		}
	}
	if len(missing) == 0 {
		return s.Adopt(saved.templates...)
	}
	next, err := New(s.componentsWith(saved, missing)...)
	if err == nil {
		next, err = door.Open(next).WithMods(mods...)
	}
	if err == nil {
		next, err = next.WithTemplates(s.templates...)
	}
	if err != nil {
		return nil, err
	}
	return next.Adopt(saved.templates...)
}

// componentsWith returns the components with what the missing mods have added to those of a save.
func (s *Schema) componentsWith(saved *Schema, missing map[string]bool) (components []Component) {
	for _, c := range s.components {
		c = c.clone()
		old, _ := saved.Component(c.Name)
		for i := range c.Fields {
			if was, err := old.Field(c.Fields[i].Name); err == nil {
				c.Fields[i].keepValues(was, missing)
			}
		}
		components = append(components, c)
	}
	for _, c := range saved.components {
		if !missing[c.Mod] {
			continue
		}
		if _, err := s.Component(c.Name); err != nil {
			c.Required = nil
			components = append(components, c)
		}
	}
	return components
}

func (f *Field) keepValues(was Field, missing map[string]bool) {
	for _, value := range was.Values {
		mod := was.ModValues[value]
		if !missing[mod] || f.Item().Type != TypeEnum || slices.Contains(f.Values, value) {
			continue
		}
		if f.ModValues == nil {
			f.ModValues = map[string]string{}
		}
		f.Values = append(f.Values, value)
		f.ModValues[value] = mod
	}
}

// modsOf returns the mods that the components name.
func modsOf(components []Component) (mods []Mod) {
	named := map[string]bool{}
	for _, c := range components {
		named[c.Mod] = true
		for _, f := range c.Fields {
			for _, mod := range f.ModValues {
				named[mod] = true
			}
		}
	}
	delete(named, "")
	for _, name := range sortedKeys(named) {
		mods = append(mods, Mod{Name: name})
	}
	return mods
}

func checkModName(name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%.60q cannot name a mod: it must be one line of at most %d bytes", name, maxName)
	}
	return nil
}

// normalizeModValues puts the values of mods last, so that the game's own keep their numbers.
func normalizeModValues(f *Field) error {
	if len(f.ModValues) == 0 {
		f.ModValues = nil
		return nil
	}
	unlisted := maps.Clone(f.ModValues)
	for _, value := range f.Values {
		delete(unlisted, value)
	}
	for _, value := range sortedKeys(f.ModValues) {
		if err := checkModName(f.ModValues[value]); err != nil {
			return err
		} else if mod, ok := unlisted[value]; ok {
			return fmt.Errorf("the mod %q adds %q, which is not among the values", mod, value)
		}
	}
	if len(f.ModValues) == len(f.Values) {
		return errors.New("an enum needs a value that no mod has added")
	}
	rank := func(value string) int { return min(1, len(f.ModValues[value])) }
	slices.SortStableFunc(f.Values, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return nil
}
