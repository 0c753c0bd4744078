package schemadiff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/schema"
)

// A Rename gives a new name to a component, a field or a value of an enum.
type Rename struct {
	Path []string `json:"path"` // the old names of the component, and then of the field and the value if it is about one
	To   string   `json:"to"`
}

// ParseRenames reads renames as a person types them: hp=health, health.hp=current or mood.kind.cross=angry.
// A component or a field on the way to what is renamed may go by its old name or its new one.
func ParseRenames(texts []string, from, to *schema.Schema) ([]Rename, error) {
	var renames []Rename
	for depth := 1; depth <= 3; depth++ {
		for _, text := range texts {
			left, right, _ := strings.Cut(text, "=")
			path := strings.SplitN(strings.TrimSpace(left), ".", 3)
			if len(path) != depth {
				continue
			}
			r, err := resolve(path, strings.TrimSpace(right), Compare(from, to, renames))
			if err == nil {
				err = r.checkAgainst(renames)
			}
			if err != nil {
				return nil, fmt.Errorf("rename %q: %w", text, err)
			}
			renames = append(renames, r)
		}
	}
	return renames, nil
}

func resolve(path []string, to string, p *Plan) (Rename, error) {
	switch {
	case path[0] == "" || to == "":
		return Rename{}, errors.New("write it as OLD=NEW for a component, or COMPONENT.OLD=NEW for a field")
	case p.from == nil:
		return Rename{}, errors.New("the first migration is the baseline, so it has nothing to rename")
	case len(path) == 1:
		old, oldErr := p.from.Component(path[0])
		next, newErr := p.to.Component(to)
		for _, k := range p.kept {
			if f, err := k.old.Field(path[0]); oldErr != nil && err == nil {
				return Rename{}, fmt.Errorf("%s is a field, so name its component too: %s.%[1]s=%[3]s", f.Name, k.new.Name, to)
			}
		}
		if oldErr == nil && newErr == nil && (old.Name == "position") != (next.Name == "position") {
			return Rename{}, errors.New("position is built in, and keeps its name")
		}
		return Rename{[]string{old.Name}, next.Name}, sided(oldErr, newErr)
	}
	i := either(p.kept, path[0], func(k pair) (string, string) { return k.old.Name, k.new.Name })
	if i < 0 {
		_, oldErr := p.from.Component(path[0])
		_, newErr := p.to.Component(path[0])
		return Rename{}, errors.Join(sided(oldErr, newErr), fmt.Errorf("%s must be there before and after, or be renamed too", path[0]))
	}
	if len(path) == 2 {
		return p.kept[i].resolveField(path[1], to)
	}
	return p.kept[i].resolveValue(path[1], path[2], to)
}

func (k pair) resolveField(name, to string) (Rename, error) {
	if component, field, dotted := strings.Cut(to, "."); dotted {
		if ident.Fold(component) != ident.Fold(k.new.Name) {
			return Rename{}, errors.New("a rename cannot move a field to another component; add an INSERT or UPDATE to the migration")
		}
		to = field
	}
	old, oldErr := k.old.Field(name)
	next, newErr := k.new.Field(to)
	return Rename{[]string{k.old.Name, old.Name}, next.Name}, sided(oldErr, newErr)
}

func (k pair) resolveValue(field, value, to string) (Rename, error) {
	kept := slices.DeleteFunc(slices.Clone(k.fields), func(f fieldPair) bool { return f.old == nil })
	i := either(kept, field, func(f fieldPair) (string, string) { return f.old.Name, f.new.Name })
	if i < 0 || kept[i].old.Item().Type != schema.TypeEnum || kept[i].new.Item().Type != schema.TypeEnum {
		return Rename{}, fmt.Errorf("%s.%s must be an enum before and after", k.new.Name, field)
	}
	_, oldErr := kept[i].old.Item().Parse(value)
	_, newErr := kept[i].new.Item().Parse(to)
	return Rename{[]string{k.old.Name, kept[i].old.Name, value}, to}, sided(oldErr, newErr)
}

func sided(before, after error) error {
	if before != nil {
		return fmt.Errorf("after the last migration, %w", before)
	}
	if after != nil {
		return fmt.Errorf("in the declarations, %w", after)
	}
	return nil
}

// either finds an item by its old name, or else by its new one.
func either[T any](items []T, name string, names func(T) (string, string)) int {
	found := -1
	for i, item := range items {
		if old, next := names(item); ident.Fold(old) == ident.Fold(name) {
			return i
		} else if ident.Fold(next) == ident.Fold(name) {
			found = i
		}
	}
	return found
}

// checkAgainst refuses a second use of a name, except that several values of an enum may become one.
func (r Rename) checkAgainst(others []Rename) error {
	last := len(r.Path) - 1
	for old, next := range renamed(others, r.Path[:last]...) {
		if old == r.Path[last] {
			return fmt.Errorf("%s is renamed twice", old)
		}
		if next == r.To && last < 2 {
			return fmt.Errorf("two things cannot both become %s", next)
		}
	}
	return nil
}

// renamed returns the new names, by their old ones, of what lies directly within the path.
func renamed(renames []Rename, within ...string) map[string]string {
	names := map[string]string{}
	for _, r := range renames {
		if len(r.Path) == len(within)+1 && slices.Equal(r.Path[:len(within)], within) {
			names[r.Path[len(within)]] = r.To
		}
	}
	return names
}

func follow(names map[string]string, name string) string {
	if next, ok := names[name]; ok {
		return next
	}
	return name
}

// match returns the old item that each new one continues, or nil, and the old ones that are left over.
func match[T any](olds, news []T, name func(T) string, names map[string]string) (sources []*T, left []T) {
	byNewName := map[string]*T{}
	for i := range olds {
		next, explicit := names[name(olds[i])]
		if !explicit {
			next = name(olds[i])
		}
		if explicit || byNewName[ident.Fold(next)] == nil {
			byNewName[ident.Fold(next)] = &olds[i]
		}
	}
	continued := map[*T]bool{}
	for _, item := range news {
		source := byNewName[ident.Fold(name(item))]
		sources = append(sources, source)
		continued[source] = true
	}
	for i := range olds {
		if !continued[&olds[i]] {
			left = append(left, olds[i])
		}
	}
	return sources, left
}

func (k pair) renames() (renames []Rename) {
	if k.old.Name != k.new.Name {
		renames = append(renames, Rename{[]string{k.old.Name}, k.new.Name})
	}
	for _, f := range k.fields {
		if f.old != nil && f.old.Name != f.new.Name {
			renames = append(renames, Rename{[]string{k.old.Name, f.old.Name}, f.new.Name})
		}
		for _, value := range slices.Sorted(maps.Keys(f.values)) {
			renames = append(renames, Rename{[]string{k.old.Name, f.old.Name, value}, f.values[value]})
		}
	}
	return renames
}
