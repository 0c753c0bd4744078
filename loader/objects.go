package loader

import (
	"io/fs"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// An object is a checked entity of a .gameobjects file. It is kept small, since a game may have millions.
type object struct {
	handle   schema.Handle // 0 if the file gives none
	recipe   *recipe
	steps    []step
	at       spot
	children bool // it gets those of its template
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
	files   []source.File
	origins []*origin // of each file in an import
	objects []object
	names   map[objectName]named
	outward []ref // those that lead to none of the objects
}

func (s *objectSet) place(at spot) source.Place {
	return s.files[at.file].Line(int(at.line), int(at.column))
}

// origin returns the export that an imported object came from, or nil.
func (s *objectSet) origin(at spot) *origin {
	if s.origins == nil {
		return nil
	}
	return s.origins[at.file]
}

func (s *objectSet) failRef(ref ref, advice string, r *source.Report) {
	r.Fail(s.place(ref.at), "%s is %d, but nothing has that handle%s", s.kinds[ref.kind].labels[ref.field], ref.to, advice)
}

// An objectReader checks objects as it reads them, file by file.
type objectReader struct {
	*objectSet
	*source.Report
	handles  map[schema.Handle]spot
	taken    map[claim]spot
	refs     []ref
	exported bool      // an export wrote the file that is being read
	nameUses []nameUse // of names that had not been met
}

type ref struct {
	to          schema.Handle
	at          spot
	kind, field int32
}

// readObjects reads and checks the files. The refs that lead out of them are left to the caller.
func readObjects(files []source.File, origins []*origin, c *catalog, progress Progress, r *source.Report) *objectSet {
	o := objectReader{objectSet: &objectSet{catalog: c, origins: origins, names: map[objectName]named{}}, Report: r, handles: map[schema.Handle]spot{}, taken: map[claim]spot{}}
	sizes, total := fileSizes(files)
	var done int64
	whole := true
	for i, file := range files {
		o.files = append(o.files, file)
		parsed := yamltext.Read(file, r, func(f *yamltext.File, root *yamltext.Node) {
			o.exported = f.StartsWith(markStart)
			progress.report("reading objects", done+int64(float64(sizes[i])*f.Share(root)), total)
			for _, item := range yamltext.Items(root) {
				if r.Full() {
					return
				}
				o.read(f, item)
			}
		})
		whole = whole && parsed
		done += sizes[i]
	}
	progress.report("reading objects", total, total)
	for _, ref := range o.refs {
		if _, known := o.handles[ref.to]; !known && whole { // It may be in a file that could not be parsed.
			o.outward = append(o.outward, ref)
		}
	}
	if whole {
		o.checkNames()
	}
	return o.objectSet
}

func fileSizes(files []source.File) (sizes []int64, total int64) {
	sizes = make([]int64, len(files))
	for i, file := range files {
		if info, err := fs.Stat(file.FS, file.Path); err == nil {
			sizes[i] = info.Size()
			total += info.Size()
		}
	}
	return sizes, total
}

func (o *objectReader) spot(at source.Place) spot {
	return spot{int32(len(o.files) - 1), int32(at.Line), int32(at.Column)}
}

func (o *objectReader) noteRef(use ref) {
	if use.to != 0 {
		o.refs = append(o.refs, use)
	}
}

func (o *objectReader) read(f *yamltext.File, n *yamltext.Node) {
	r, ok := f.Record(n, "an object", "handle", "name", "template", "components", "children")
	if !ok {
		return
	}
	at := f.At(n)
	handle := o.readHandle(r)
	o.readName(r)
	entries := readEntries(r)
	parts := partReader{File: f, catalog: o.catalog}.parts(entries)
	recipe := o.readRecipe(r)
	if recipe == nil {
		return
	}
	allKnown := len(parts) == len(entries)
	origin := o.origin(o.spot(at))
	parts = origin.restore(recipe, parts, at, o.Report)
	o.checkRows(recipe, parts, at)
	if allKnown { // A misspelt component may be the required one.
		o.checkRequired(recipe, parts, at)
	}
	o.objects = append(o.objects, object{
		handle:   handle,
		recipe:   recipe,
		steps:    compact(parts),
		at:       o.spot(r.Place("handle")),
		children: wantsChildren(r) && recipe.hasChildren && !origin.hadNoChildren(recipe.name),
	})
}

// readRecipe returns what the object's template gives, or nil after a fault.
func (o *objectReader) readRecipe(r yamltext.Record) *recipe {
	name := r.Word("template")
	if name != "" && !o.checkTemplate(name, "", r.Place("template"), o.Report) {
		return nil
	}
	recipe, _ := o.recipe(name)
	if recipe.abstract && !o.exported { // An entity's template may have become abstract since it was spawned.
		o.Fail(r.Place("template"), "template %q is abstract, so it can only be a parent", name)
		return nil
	}
	return recipe
}

func wantsChildren(r yamltext.Record) bool {
	p, found := r.Find("children")
	if !found || yamltext.IsNull(p.Value) {
		return true
	}
	if !yamltext.IsNone(p.Value) && len(yamltext.Items(p.Value)) > 0 {
		r.Fail(r.At(p.Key), `an object can only say "children: none"; list children in its template, or write them as objects that name it`)
	}
	return false
}

func (o *objectReader) readHandle(r yamltext.Record) schema.Handle {
	handle, ok := typed[schema.Handle](r, "handle", schema.TypeRef)
	if !ok {
		return 0
	}
	if first, twice := o.handles[handle]; twice {
		o.Fail(r.Place("handle"), "handle %d is used twice; the first is at %v", handle, o.place(first))
	} else if handle == 0 {
		o.Fail(r.Place("handle"), "a handle is from 1 to %d; leave it out to get a new one", schema.MaxHandle)
	} else {
		o.handles[handle] = o.spot(r.Place("handle"))
	}
	return handle
}

func compact(parts []part) []step {
	var buffer [32]step
	steps := buffer[:0]
	for _, p := range parts {
		kind := int32(p.kind.index)
		start := addPart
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
