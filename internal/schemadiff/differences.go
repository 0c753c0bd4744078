package schemadiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
)

// A Level says what it takes to make a change.
type Level int

// The levels, each more demanding than the last.
const (
	Free     Level = iota // nothing that is saved changes
	Additive              // a game without migrations gets it at Open
	Planned               // it takes a migration
	Lossy                 // it takes a migration that may drop data
)

// A Difference is one change, in words.
type Difference struct {
	Level Level
	Text  string
	mod   bool // it is about a mod's component or value
}

// Differences are the changes of a plan.
type Differences []Difference

// From returns the words of those that are at least of the level.
func (d Differences) From(level Level) (texts []string) {
	for _, difference := range d {
		if difference.Level >= level {
			texts = append(texts, difference.Text)
		}
	}
	return texts
}

// OfMods reports whether all those that are at least of the level are about what mods add.
func (d Differences) OfMods(level Level) bool {
	return !slices.ContainsFunc(d, func(one Difference) bool { return one.Level >= level && !one.mod })
}

// Lines returns texts as an indented list that reads on from a colon.
func Lines(texts []string) string { return "\n  " + strings.Join(texts, "\n  ") }

// notes collects the differences of one component, none of which counts for more than its ceiling.
type notes struct {
	list    *Differences
	ceiling Level
	mod     bool
}

func (n notes) add(differs bool, level Level, format string, args ...any) {
	if differs {
		*n.list = append(*n.list, Difference{min(level, n.ceiling), fmt.Sprintf(format, args...), n.mod})
	}
}

// Differences lists all that the plan changes.
func (p *Plan) Differences() (list Differences) {
	about := func(c schema.Component) notes {
		if saved(c) {
			return notes{&list, Lossy, c.Mod != ""}
		}
		return notes{&list, Free, c.Mod != ""}
	}
	absent := p.absentMods()
	for _, old := range slices.Sorted(maps.Keys(p.templates)) {
		notes{&list, Planned, false}.add(true, Planned, "the template %q is renamed to %q", old, p.templates[old])
	}
	for _, c := range p.added {
		about(c).add(true, Additive, "%s is new", c.Name)
	}
	for _, k := range p.kept {
		moved := k.old.Storage != k.new.Storage
		notes{&list, Lossy, k.old.Mod != ""}.add(moved, k.moveLevel(), "%s moves from %s to %s storage", k.new.Name, k.old.Storage, k.new.Storage)
		n := about(k.old)
		p.compareComponent(n, k, absent[k.old.Mod])
		for _, f := range k.dropped {
			heirs := k.heirs(f)
			n.add(heirs == nil, Lossy, "%s.%s (%s) is dropped", k.new.Name, f.Name, f.TypeName())
			n.add(heirs != nil, Planned, "%s.%s (%s) moves into %s", k.new.Name, f.Name, f.TypeName(), listed(heirs))
		}
		for _, f := range k.fields {
			k.compareField(n, f)
		}
	}
	for _, c := range p.dropped {
		about(c).add(true, Lossy, "%s is dropped", c.Name)
	}
	return list
}

func (k pair) moveLevel() Level {
	if !saved(k.old) {
		return Additive
	}
	if !saved(k.new) {
		return Lossy
	}
	return Planned
}

func (p *Plan) compareComponent(n notes, k pair, modAbsent bool) {
	old, next := k.old, k.new
	name := next.Name
	n.add(old.Name != name, Planned, "%s is renamed to %s", old.Name, name)
	n.add(old.Description != next.Description || old.Class != next.Class, Free, "%s has a new description or class", name)
	n.add(old.Multiple != next.Multiple, Planned, "%s is %s multiple", name, now(next.Multiple))
	n.add(old.Singleton != next.Singleton, Planned, "%s is %s a singleton", name, now(next.Singleton))
	n.add(old.InGo != next.InGo, Free, "%s is %s declared in Go", name, now(next.InGo))
	if modAbsent { // What is suspended takes no change, and what is resumed is filled in.
		n.add(len(next.Required) > 0, Additive, "%s requires %s again, as the mod %q is back", name, listed(next.Required), old.Mod)
	} else {
		n.add(len(old.Required) != len(next.Required) || !slices.Equal(p.componentNames(old.Required), next.Required), Planned,
			"%s now requires %s; it required %s", name, listed(next.Required), listed(old.Required))
	}
	n.add(!slices.EqualFunc(k.renamedGroups(old.Unique), next.Unique, slices.Equal), Planned,
		"the fields of %s that are unique together are %v, not %v", name, next.Unique, old.Unique)
	n.add(!slices.EqualFunc(k.renamedGroups(old.Indexes), next.Indexes, slices.Equal), Planned,
		"the fields of %s that are indexed together are %v, not %v", name, next.Indexes, old.Indexes)

	var before, after []string
	for _, f := range old.Fields {
		if name := k.fieldName(f.Name); name != "" {
			before = append(before, name)
		}
	}
	for _, f := range k.fields {
		if f.old != nil {
			after = append(after, f.new.Name)
		}
	}
	n.add(!slices.Equal(before, after), Additive, "the fields of %s are in a new order", name)
}

func (k pair) compareField(n notes, f fieldPair) {
	old, next := f.old, f.new
	name := k.new.Name + "." + next.Name
	if old == nil {
		n.add(true, Additive, "%s (%s) is new", name, next.TypeName())
		return
	}
	n.add(old.Name != next.Name, Planned, "%s.%s is renamed to %s", k.new.Name, old.Name, next.Name)
	n.add(old.Description != next.Description, Free, "%s has a new description", name)
	n.add(old.TypeName() != next.TypeName() && !f.rounds(), Planned, "%s changes from %s to %s", name, old.TypeName(), next.TypeName())
	n.add(f.rounds(), Lossy, "%s changes from %s to %s, which rounds its values", name, old.TypeName(), next.TypeName())
	n.add(old.Clamp != next.Clamp, Free, "%s is %s clamped", name, now(next.Clamp))
	n.add(old.Index != next.Index, Planned, "%s is %s indexed", name, now(next.Index))
	n.add(old.Unique != next.Unique, Planned, "%s is %s unique", name, now(next.Unique))
	for _, b := range k.bounds(f) {
		level := Planned
		if b.admitsAll() {
			level = Additive
		}
		n.add(b.old != b.new, level, "the %s of %s changes from %s to %s", b.key, name, cmp.Or(b.was, "none"), cmp.Or(b.new, "none"))
	}
	if old.TypeName() == next.TypeName() {
		compareSettings(n, name, f)
	}
	if old.Item().Type == next.Item().Type {
		compareValues(n, name, f)
	}
}

func compareSettings(n notes, name string, f fieldPair) {
	old, next := f.old, f.new
	n.add(old.OnDelete != next.OnDelete, Planned, "on_delete of %s changes from %s to %s", name, old.OnDelete, next.OnDelete)
	before, after := old.Format(old.Initial()), next.Format(next.Initial())
	if old.Default == nil && next.Default == nil {
		n.add(follow(f.values, before) != after, Additive, "%s starts as its first value, which is now %.60q and was %.60q", name, after, before)
	} else {
		n.add(before != after, Additive, "the default of %s changes from %.60q to %.60q", name, before, after)
	}
}

func compareValues(n notes, name string, f fieldPair) {
	count := len(*n.list)
	gained := map[string]bool{}
	for _, value := range f.new.Values {
		gained[value] = true
	}
	for _, value := range f.lostValues() {
		about := n
		about.mod = n.mod || f.old.ModValues[value] != ""
		about.add(true, Planned, "%s loses the value %q", name, value)
	}
	for _, value := range f.old.Values {
		next := follow(f.values, value)
		n.add(next != value, Planned, "the value %q of %s is renamed to %q", value, name, next)
		delete(gained, next)
	}
	for _, value := range f.new.Values {
		n.add(gained[value], Additive, "%s gains the value %q", name, value)
	}
	n.add(len(*n.list) == count && !slices.Equal(f.old.Values, f.new.Values), Additive, "the values of %s are in a new order", name)
}

// lostValues returns those of the old enum's values that the new one has no place for.
func (f fieldPair) lostValues() []string {
	kept := map[string]bool{}
	for _, value := range f.new.Values {
		kept[value] = true
	}
	return slices.DeleteFunc(slices.Clone(f.old.Values), func(value string) bool { return kept[follow(f.values, value)] })
}

func now(is bool) string {
	if is {
		return "now"
	}
	return "no longer"
}

func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "nothing") }

// A bound is a field's min or max, before and after.
type bound struct {
	key, word, operator string // how a value that breaks it is told, and found
	sign                int    // of that comparison
	was                 string // as it was declared
	old, new            string // the old one follows a sibling's rename
}

func (k pair) bounds(f fieldPair) []bound {
	both := []bound{
		{key: "min", word: "below", operator: "<", sign: -1, new: f.new.Min},
		{key: "max", word: "above", operator: ">", sign: 1, new: f.new.Max},
	}
	if f.old == nil {
		return both
	}
	for i, was := range []string{f.old.Min, f.old.Max} {
		both[i].was, both[i].old = was, was
		if _, err := k.old.Field(was); err == nil {
			both[i].old = cmp.Or(k.fieldName(was), "a dropped field")
		}
	}
	return both
}

// admitsAll reports whether every value within the old bound is within the new one.
func (b bound) admitsAll() bool {
	if b.new == "" || b.new == b.old {
		return true
	}
	oldClass, old, oldOK := number(b.old)
	newClass, next, newOK := number(b.new)
	return oldOK && newOK && cell.Compare(oldClass, old, newClass, next) != b.sign
}

func number(text string) (cell.Class, cell.Cell, bool) {
	switch n := cell.Number(text).(type) {
	case int64:
		return cell.Integer, cell.OfInt(n), true
	case float64:
		return cell.Real, cell.OfFloat(n), true
	}
	return 0, cell.Cell{}, false
}
