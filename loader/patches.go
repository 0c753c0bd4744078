package loader

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// mergeDrafts returns one draft for each name, with the patches of it applied. The drafts come folder by folder, and
// a patch reaches the templates of its own folder and of those before it.
func mergeDrafts(drafts []*draft, c *catalog, r *source.Report) (merged []*draft) {
	byName, lower := map[string]*draft{}, map[string]*draft{}
	for _, d := range drafts {
		at := d.place("name")
		first := byName[d.Name]
		switch {
		case d.patch && first != nil:
			first.apply(d, r)
		case d.patch && (c.lostTemplates || c.excused[templateKey(d.Name)]):
		case d.patch:
			hint := ""
			if r.WantsHints() {
				hint = suggest.Hint(d.Name, slices.Sorted(maps.Keys(byName)))
			}
			r.Fail(d.place("patch"), "this is a patch, but neither the game nor an earlier mod has a template %q%s", d.Name, hint)
		case first != nil && first.at.Mod != at.Mod:
			r.Fail(at, "template %q is declared twice; the first is at %v; to change that one, add \"patch: true\"", d.Name, first.place("name"))
		case first != nil:
			r.Fail(at, "template %q is declared twice; the first is at %v", d.Name, first.place("name"))
		default:
			if twin := lower[strings.ToLower(d.Name)]; twin != nil {
				r.Warn(at, "template %q differs only in case from %q at %v", d.Name, twin.Name, twin.place("name"))
			}
			byName[d.Name] = d
			lower[strings.ToLower(d.Name)] = d
			merged = append(merged, d)
		}
	}
	return merged
}

// apply changes what a patch mentions, and nothing else.
func (d *draft) apply(patch *draft, r *source.Report) {
	for key, at := range patch.keys {
		switch key {
		case "description":
			d.Description = patch.Description
		case "parent":
			d.Parents = patch.Parents
		case "abstract":
			d.Abstract = patch.Abstract
		case "children":
			d.children = patch.children
		default:
			continue
		}
		d.keys[key] = at
	}
	for _, p := range patch.parts {
		switch old := findPart(d.parts, p.kind); {
		case old == nil:
			d.parts = append(d.parts, p)
		case p.drop || old.drop || len(p.rows) > 0 && (p.kind.Multiple || len(old.rows) == 0):
			p.unset = p.unset || old.unset && !p.kind.Multiple
			*old = p
		case len(p.rows) > 0:
			p.kind.warnOfLostZ(old.rows[0].over(make([]any, len(p.kind.Fields))), p.rows[0], r)
			kept := slices.DeleteFunc(old.rows[0].fields, func(a assignment) bool { return p.rows[0].find(a.field) >= 0 })
			old.rows[0].fields = append(kept, p.rows[0].fields...)
			old.at = p.at
		}
	}
}

// patchEnums takes the patches out of the declarations, and adds their values to the enums that they name.
func patchEnums(declarations []*declaration, layerOf map[string]int, excused map[string]bool, r *source.Report) (rest []*declaration) {
	byName := map[string]*declaration{}
	for _, d := range declarations {
		if d.patch {
			continue
		}
		rest = append(rest, d)
		byName[ident.Fold(d.Name)] = cmp.Or(byName[ident.Fold(d.Name)], d)
	}
	for _, patch := range declarations {
		switch target := byName[ident.Fold(patch.Name)]; {
		case !patch.patch || excused[ident.Fold(patch.Name)]:
		case target == nil || layerOf[target.at.Mod] > layerOf[patch.at.Mod]:
			r.Fail(patch.record.Place("patch"), "this is a patch, but neither the game nor an earlier mod has a component %q", patch.Name)
		default:
			for _, f := range patch.Fields {
				target.addValues(f, patch, r)
			}
		}
	}
	return rest
}

func (d *declaration) addValues(added schema.Field, patch *declaration, r *source.Report) {
	i := slices.IndexFunc(d.Fields, func(f schema.Field) bool { return ident.Fold(f.Name) == ident.Fold(added.Name) })
	if i < 0 || len(d.Fields[i].Values) == 0 {
		r.Fail(patch.fields[ident.Fold(added.Name)].Place("name"),
			"%s has no enum %q, and a patch can only add values to one; put new fields in a component of the mod's own", d.Name, added.Name)
		return
	}
	f := &d.Fields[i]
	for _, value := range added.Values {
		if slices.Contains(f.Values, value) {
			continue
		}
		f.Values = append(f.Values, value)
		if patch.at.Mod == d.at.Mod {
			continue
		}
		if f.ModValues == nil {
			f.ModValues = map[string]string{}
		}
		f.ModValues[value] = patch.at.Mod
	}
}

// readEnumPatch reads a component that says "patch: true".
func readEnumPatch(d *declaration) {
	for _, p := range d.record.Keys {
		if !slices.Contains([]string{"name", "patch", "fields"}, p.Name) {
			d.record.Fail(d.record.At(p.Key), "a patch of a component can only add values to its enums, not change its %s", p.Name)
		}
	}
	p, ok := d.record.Given("fields")
	if !ok {
		return
	}
	for _, item := range yamltext.Items(p.Value) {
		r, ok := d.record.Record(item, "a patch of an enum", "name", "values")
		if !ok {
			continue
		}
		f := schema.Field{Name: strings.TrimSpace(r.Text("name")), Values: readValues(r)}
		d.fields[ident.Fold(f.Name)] = r
		d.Fields = append(d.Fields, f)
	}
}
