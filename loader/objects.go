package loader

import (
	"io/fs"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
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
	files   []source.File
	origins []*origin // of each file in an import
	objects []object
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
	handles map[schema.Handle]spot
	taken   map[claim]spot
	refs    []ref
}

type ref struct {
	to          schema.Handle
	at          spot
	kind, field int32
}

// readObjects reads and checks the files. The refs that lead out of them are left to the caller.
func readObjects(files []source.File, origins []*origin, c *catalog, progress Progress, r *source.Report) *objectSet {
	o := objectReader{objectSet: &objectSet{catalog: c, origins: origins}, Report: r, handles: map[schema.Handle]spot{}, taken: map[claim]spot{}}
	sizes, total := fileSizes(files)
	var done int64
	whole := true
	for i, file := range files {
		o.files = append(o.files, file)
		parsed := yamltext.Read(file, r, func(f *yamltext.File, root *yamltext.Node) {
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

func (o *objectReader) read(f *yamltext.File, n *yamltext.Node) {
	r, ok := f.Record(n, "an object", "handle", "template", "components")
	if !ok {
		return
	}
	handle := o.readHandle(r)
	entries := readEntries(r)
	parts := partReader{f, o.catalog, false}.parts(entries)
	name := r.Word("template")
	recipe, err := o.recipe(name)
	if err != nil {
		if !o.excused[templateKey(name)] {
			o.Fail(r.Place("template"), "%v", err)
		}
		return
	}
	allKnown := len(parts) == len(entries)
	parts = o.origin(o.spot(f.At(n))).restore(recipe, parts, f.At(n), o.Report)
	o.checkRows(recipe, parts, f.At(n))
	if allKnown { // A misspelt component may be the required one.
		o.checkRequired(recipe, parts, f.At(n))
	}
	o.objects = append(o.objects, object{handle, recipe, compact(parts), o.spot(r.Place("handle"))})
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
