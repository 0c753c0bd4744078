package watch

import (
	"maps"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
)

func changedComponents(before, after *schema.Schema) []string {
	return changed(before.Components(), after.Components(), func(c schema.Component) string { return c.Name })
}

// changedTemplates leaves out those that are gone, since a world keeps them.
func changedTemplates(before, after *schema.Schema) []string {
	name := func(t schema.Template) string { return t.Name }
	kept := byName(after.Templates(), name)
	return slices.DeleteFunc(changed(before.Templates(), after.Templates(), name), func(template string) bool {
		_, ok := kept[template]
		return !ok
	})
}

func changedScripts(before, after []loader.Script) []string {
	return changed(before, after, func(s loader.Script) string { return s.Name })
}

// changed returns, in order, the names of what was added, removed or is no longer equal.
func changed[T any](before, after []T, name func(T) string) []string {
	unmatched := byName(before, name)
	for _, item := range after {
		if old, ok := unmatched[name(item)]; ok && reflect.DeepEqual(old, item) {
			delete(unmatched, name(item))
		} else {
			unmatched[name(item)] = item
		}
	}
	return slices.Sorted(maps.Keys(unmatched))
}

func byName[T any](items []T, name func(T) string) map[string]T {
	named := make(map[string]T, len(items))
	for _, item := range items {
		named[name(item)] = item
	}
	return named
}

// newWarnings leaves out the warnings that were given before, also where their line has moved.
func newWarnings(before, after []loader.Fault) []loader.Fault {
	type gist struct{ mod, path, message string }
	known := map[gist]bool{}
	for _, f := range before {
		known[gist{f.Mod, f.Path, f.Message}] = true
	}
	return slices.DeleteFunc(slices.Clone(after), func(f loader.Fault) bool { return known[gist{f.Mod, f.Path, f.Message}] })
}
