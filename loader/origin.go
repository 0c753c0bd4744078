package loader

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
)

// An origin is the export that a file of objects came from. An exported object leaves out the values that its template
// and the defaults gave it, so an import asks the export's own declarations for those, and not the world's.
type origin struct {
	settings settings
	then     *catalog // nil if the export's declarations are missing or faulty
	now      *catalog
	rows     map[inheritance][][]any
}

// An inheritance names the rows that a template gave of a component or, with defaults set, the row without any.
type inheritance struct {
	template string
	kind     *kind
	defaults bool
}

// A misfit stands for an exported value that its field can no longer hold.
type misfit struct{ err error }

// findOrigins returns the origin of each file, or nil for one that no export wrote.
func findOrigins(files []source.File, now *catalog, r *source.Report) []*origin {
	origins := make([]*origin, len(files))
	byFolder := map[string]*origin{}
	for i, file := range files {
		if !strings.HasPrefix(file.FirstLine(), markStart) {
			continue
		}
		root := path.Join(path.Dir(file.Path), "..")
		if byFolder[root] == nil {
			byFolder[root] = readOrigin(file.FS, root, now)
		}
		origins[i] = byFolder[root]
		if origins[i].then == nil {
			r.Warn(file.Place(), "the %s and %s of this file's export are missing or faulty, so the values that its "+
				"objects leave out are those of the world's templates and defaults, which may have changed", componentsName, templatesFolder)
		}
	}
	return origins
}

func readOrigin(fsys fs.FS, root string, now *catalog) *origin {
	o := &origin{now: now, rows: map[inheritance][][]any{}}
	o.settings = readSettings([]source.File{{FS: fsys, Path: path.Join(root, settingsName)}}, &source.Report{})
	files := folder{componentsFile: {{FS: fsys, Path: path.Join(root, componentsName)}}}
	for _, name := range listFiles(fsys, path.Join(root, templatesFolder), &source.Report{}) {
		if roleOf(name) == templateFile {
			files[templateFile] = append(files[templateFile], source.File{FS: fsys, Path: name})
		}
	}
	var r source.Report
	then := readDeclarations(files, nil, goComponents{}, &r)
	if !r.Failed() {
		o.then = then
	}
	return o
}

// restore adds to an object's parts whatever it takes for its entity to be as it was when it was exported.
func (o *origin) restore(now *recipe, parts []part, at source.Place, r *source.Report) []part {
	if o == nil || o.then == nil {
		return parts
	}
	then, err := o.then.recipe(now.name)
	if err != nil {
		return parts
	}
	var gained []*kind
	for _, old := range o.then.kinds {
		k := o.now.kind(old.Name)
		had := len(then.rows[old.index]) > 0
		switch {
		case old.Storage == schema.Transient || k != nil && k.Storage == schema.Transient:
		case k == nil:
			if had {
				r.Warn(wholeFile(at), "template %q gave %s when this was exported; the world has no such component, so it is left out", now.name, old.Name)
			}
		case had || findPart(parts, k) != nil:
			parts = o.restorePart(k, then, now, parts, at, r)
		case len(now.rows[k.index]) > 0:
			gained = append(gained, k)
		}
	}
	return o.now.dropUnlessRequired(gained, now, parts, at)
}

func wholeFile(at source.Place) source.Place { return source.Place{Mod: at.Mod, Path: at.Path} }

func (o *origin) restorePart(k *kind, then, now *recipe, parts []part, at source.Place, r *source.Report) []part {
	old := o.then.kind(k.Name)
	inherited := o.translate(inheritance{template: then.name, kind: k}, then.rows[old.index], at, r)
	defaults := o.translate(inheritance{kind: k, defaults: true}, [][]any{old.defaults}, at, r)
	p := findPart(parts, k)
	if p != nil && p.drop {
		return parts
	}
	silent := p == nil || len(p.rows) == 0
	if silent && len(inherited) > 0 && slices.EqualFunc(inherited, now.rows[k.index], goWithoutSaying) {
		return parts
	}
	if p == nil {
		parts = append(parts, part{kind: k, at: at})
		p = &parts[len(parts)-1]
	}
	if silent {
		p.rows = slices.Repeat([]row{{at: p.at}}, max(1, len(inherited)))
	}
	if len(p.rows) > 1 && !k.Multiple {
		r.Fail(p.at, "%s had %d instances when this was exported, but is no longer multiple", k.Name, len(p.rows))
	}
	start := k.defaults
	if !k.Multiple && len(now.rows[k.index]) > 0 {
		start = now.rows[k.index][0]
	}
	for i := range p.rows {
		was := defaults[0]
		if len(inherited) > 0 && (silent || !old.Multiple) {
			was = inherited[min(i, len(inherited)-1)]
		}
		k.fill(&p.rows[i], was, start, r)
	}
	return parts
}

// fill gives the fields that a row leaves out the values that they had, where it would not start with those.
func (k *kind) fill(given *row, was, start []any, r *source.Report) {
	for i, value := range was {
		if given.find(i) >= 0 || goesWithoutSaying(value, start[i]) {
			continue
		}
		if bad, ok := value.(misfit); ok {
			r.Fail(given.at, "%s cannot keep the value that it was exported with: %v; give it one here", k.labels[i], bad.err)
			value = nil
		}
		given.fields = append(given.fields, assignment{field: i, at: given.at, value: value})
	}
}

// goesWithoutSaying is false of a ref even where it is unchanged, since an import may have to rewrite it.
func goesWithoutSaying(was, now any) bool {
	to, _ := was.(schema.Handle)
	return was == nil || was == now && to == 0
}

func goWithoutSaying(was, now []any) bool { return slices.EqualFunc(was, now, goesWithoutSaying) }

// translate returns rows of the export's component as rows of the world's, with nil for the fields that are new.
func (o *origin) translate(key inheritance, rows [][]any, at source.Place, r *source.Report) [][]any {
	translated, done := o.rows[key]
	if done {
		return translated
	}
	k, old := key.kind, o.then.kind(key.kind.Name)
	for _, row := range rows {
		values := make([]any, len(k.Fields))
		for j, value := range row {
			switch i := k.field(old.Fields[j].Name); {
			case value == nil:
			case i < 0:
				r.Warn(wholeFile(at), "the world has no field %s, so the values that it was exported with are left out", old.labels[j])
			default:
				values[i] = retyped(value, old.Fields[j], k.Fields[i])
			}
		}
		translated = append(translated, values)
	}
	o.rows[key] = translated
	return translated
}

// retyped reads a value as if the export had written it out.
func retyped(value any, from, to schema.Field) any {
	value, err := to.Parse(from.Format(value))
	if err != nil {
		return misfit{err}
	}
	return value
}

// dropUnlessRequired takes from an object the components that its template has gained, but for those that its other
// components now require.
func (c *catalog) dropUnlessRequired(gained []*kind, now *recipe, parts []part, at source.Place) []part {
	required := func(wanted *kind) bool {
		return slices.ContainsFunc(c.kinds, func(k *kind) bool {
			return slices.Contains(k.requires, wanted) && now.has(k, parts) && !slices.Contains(gained, k)
		})
	}
	for i := slices.IndexFunc(gained, required); i >= 0; i = slices.IndexFunc(gained, required) {
		gained = slices.Delete(gained, i, i+1)
	}
	for _, k := range gained {
		parts = append(parts, part{kind: k, at: at, drop: true})
	}
	return parts
}

// hadNoChildren reports whether an exported object had no need to say that its template's children are not wanted.
func (o *origin) hadNoChildren(template string) bool {
	if o == nil {
		return false
	}
	if o.then == nil || !o.then.hasTemplate(template) {
		return true
	}
	then, _ := o.then.recipe(template)
	return !then.hasChildren
}
