package loader

import (
	"io/fs"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/schema"
)

// An object is a checked entity of a .gameobjects file. It is kept small, since a game may have millions.
type object struct {
	handle schema.Handle // 0 if the file gives none
	recipe *recipe
	steps  []step
	at     spot
}

// A spot is a place in a third of the memory.
type spot struct{ file, line, column int32 }

// A step is a value for a field or, where field is negative, the start of a part or of one of its rows.
type step struct {
	kind, field int32
	value       any
}

const (
	addPart int32 = -1 - iota
	dropPart
	startRow
)

// An objectSet is the objects of some files.
type objectSet struct {
	*catalog
	paths   []string
	objects []object
	partial bool // a file could not be parsed, so handles may be missing
}

func (s *objectSet) place(at spot) place {
	return place{s.paths[at.file], int(at.line), int(at.column)}
}

// An objectReader checks objects as it reads them, file by file.
type objectReader struct {
	*objectSet
	*report
	handles map[schema.Handle]spot
	taken   map[claim]spot
	refs    []ref
}

// A claim is a value of unique fields, or with no group the one row of a singleton.
type claim struct {
	kind, group int32
	value       string
}

type ref struct {
	to          schema.Handle
	at          spot
	kind, field int32
}

// readObjects reads and checks the files. A ref must lead to one of their objects, or to an entity that is alive.
func readObjects(fsys fs.FS, paths []string, c *catalog, alive func(schema.Handle) bool, progress Progress, r *report) *objectSet {
	o := objectReader{objectSet: &objectSet{catalog: c}, report: r, handles: map[schema.Handle]spot{}, taken: map[claim]spot{}}
	sizes, total := fileSizes(fsys, paths)
	var done int64
	for i, path := range paths {
		o.paths = append(o.paths, path)
		lines := int64(0)
		parsed := readYAML(fsys, path, r, func(f *file, root *yaml.Node) {
			if lines == 0 {
				lines = int64(strings.Count(f.text, "\n")) + 1
			}
			progress.report("reading objects", done+sizes[i]*int64(root.Line-1)/lines, total)
			for _, item := range items(root) {
				o.read(f, item)
			}
		})
		o.partial, done = o.partial || !parsed, done+sizes[i]
	}
	progress.report("reading objects", total, total)
	for _, ref := range o.refs {
		if _, known := o.handles[ref.to]; !known && !o.partial && !alive(ref.to) {
			r.fail(o.place(ref.at), "%s is %d, but nothing has that handle", c.kinds[ref.kind].labels[ref.field], ref.to)
		}
	}
	return o.objectSet
}

func fileSizes(fsys fs.FS, paths []string) (sizes []int64, total int64) {
	sizes = make([]int64, len(paths))
	for i, path := range paths {
		if info, err := fs.Stat(fsys, path); err == nil {
			sizes[i], total = info.Size(), total+info.Size()
		}
	}
	return sizes, total
}

func (o *objectReader) spot(at place) spot {
	return spot{int32(len(o.paths) - 1), int32(at.line), int32(at.column)}
}

func (o *objectReader) read(f *file, n *yaml.Node) {
	r, ok := f.record(n, "an object", "handle", "template", "components")
	if !ok {
		return
	}
	handle := o.readHandle(r)
	entries := r.entries()
	parts := partReader{f, o.catalog, false}.parts(entries)
	name := r.word("template")
	recipe, err := o.recipe(name)
	if err != nil {
		if !o.excused[templateKey(name)] {
			o.fail(r.place("template"), "%v", err)
		}
		return
	}
	o.checkRows(recipe, parts, f.at(n))
	if len(parts) == len(entries) { // A misspelt component may be the required one.
		o.checkRequired(recipe, parts, f.at(n))
	}
	o.objects = append(o.objects, object{handle, recipe, compact(parts), o.spot(r.place("handle"))})
}

func (o *objectReader) readHandle(r record) schema.Handle {
	handle, ok := typed[schema.Handle](r, "handle", schema.TypeRef)
	if !ok {
		return 0
	}
	if first, twice := o.handles[handle]; twice {
		o.fail(r.place("handle"), "handle %d is used twice; the first is at %v", handle, o.place(first))
	} else if handle == 0 {
		o.fail(r.place("handle"), "a handle is from 1 to %d; leave it out to get a new one", schema.MaxHandle)
	} else {
		o.handles[handle] = o.spot(r.place("handle"))
	}
	return handle
}

func compact(parts []part) []step {
	var buffer [32]step
	steps := buffer[:0]
	for _, p := range parts {
		kind, start := int32(p.kind.index), addPart
		if p.drop {
			start = dropPart
		}
		steps = append(steps, step{kind: kind, field: start})
		for _, row := range p.rows {
			if p.kind.Multiple {
				steps = append(steps, step{kind: kind, field: startRow})
			}
			for _, a := range row.fields {
				steps = append(steps, step{kind, int32(a.field), a.value})
			}
		}
	}
	return append([]step(nil), steps...)
}

func (o *objectReader) checkRequired(recipe *recipe, parts []part, at place) {
	has := func(k *kind) bool {
		if p := findPart(parts, k); p != nil {
			return !p.drop
		}
		return len(recipe.rows[k.index]) > 0
	}
	for _, k := range o.kinds {
		for _, required := range k.requires {
			if !has(k) || has(required) {
				continue
			}
			where := at
			for _, p := range parts {
				if p.kind == k || p.kind == required {
					where = p.at
				}
			}
			o.fail(where, "%s requires %s, which the object lacks", k.Name, required.Name)
		}
	}
}

// checkRows checks every row that the entity will have, whether the object or its template gives it.
func (o *objectReader) checkRows(recipe *recipe, parts []part, at place) {
	for _, k := range o.kinds {
		inherited := recipe.rows[k.index]
		switch p := findPart(parts, k); {
		case p == nil || !p.drop && len(p.rows) == 0 && len(inherited) > 0:
			for _, start := range inherited {
				if k.shared || k.Storage != schema.Transient && slices.Contains(start, nil) {
					o.checkRow(k, start, row{at: at}, false)
				}
			}
		case p.drop:
		case len(p.rows) == 0:
			o.checkRow(k, k.defaults, row{at: p.at}, true)
		case !k.Multiple && len(inherited) > 0:
			o.checkRow(k, inherited[0], p.rows[0], true)
		default:
			for _, given := range p.rows {
				o.checkRow(k, k.defaults, given, true)
			}
		}
	}
}

func (o *objectReader) checkRow(k *kind, start []any, given row, own bool) {
	if own || k.Storage != schema.Transient {
		k.checkGiven(start, given, o.report)
	}
	if !k.bounded && !k.shared {
		return
	}
	values := slices.Clone(start)
	for _, a := range given.fields {
		values[a.field] = a.value
	}
	if k.bounded && own {
		o.checkBounds(k, values, given)
	}
	o.checkShared(k, values, given)
}

func (o *objectReader) checkBounds(k *kind, values []any, given row) {
	named := make(schema.Values, len(values))
	for i, value := range values {
		named[k.Fields[i].Name] = value
	}
	if err := k.CheckBounds(named); err != nil {
		for _, fault := range schemaFaults(err) {
			o.fail(given.placeOf(k.field(fault.Field)), "%v", fault)
		}
	}
}

func (o *objectReader) checkShared(k *kind, values []any, given row) {
	if first, twice := o.claim(k, -1, "", given.at, k.Singleton); twice {
		o.fail(given.at, "%s is a singleton, and the object at %v has it too", k.Name, first)
	}
	for i, value := range values {
		if to, ok := value.(schema.Handle); ok && to != 0 {
			o.refs = append(o.refs, ref{to, o.spot(given.placeOf(i)), int32(k.index), int32(i)})
		}
	}
	for i, group := range k.groups {
		var labels, texts []string
		for _, field := range group {
			if value := values[field]; value != nil && value != schema.Handle(0) { // As in SQL, none equals nothing.
				labels, texts = append(labels, k.labels[field]), append(texts, scalarText(k.Fields[field].Format(value), true))
			}
		}
		text, at := strings.Join(texts, ", "), given.placeOf(group[0])
		if first, twice := o.claim(k, i, text, at, len(texts) == len(group)); twice {
			o.fail(at, "%s must be unique, but %.80s is also at %v", strings.Join(labels, " with "), text, first)
		}
	}
}

// claim notes, if it applies, that the row at a place holds something that only one may.
func (o *objectReader) claim(k *kind, group int, value string, at place, applies bool) (first place, twice bool) {
	if !applies {
		return place{}, false
	}
	key := claim{int32(k.index), int32(group), value}
	if first, twice := o.taken[key]; twice {
		return o.place(first), true
	}
	o.taken[key] = o.spot(at)
	return place{}, false
}
