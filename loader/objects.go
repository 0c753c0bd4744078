package loader

import (
	"io/fs"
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
	outward []ref // those that lead to none of the objects
}

func (s *objectSet) place(at spot) place {
	return place{s.paths[at.file], int(at.line), int(at.column)}
}

func (s *objectSet) failRef(ref ref, advice string, r *report) {
	r.fail(s.place(ref.at), "%s is %d, but nothing has that handle%s", s.kinds[ref.kind].labels[ref.field], ref.to, advice)
}

// An objectReader checks objects as it reads them, file by file.
type objectReader struct {
	*objectSet
	*report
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
func readObjects(fsys fs.FS, paths []string, c *catalog, progress Progress, r *report) *objectSet {
	o := objectReader{objectSet: &objectSet{catalog: c}, report: r, handles: map[schema.Handle]spot{}, taken: map[claim]spot{}}
	sizes, total := fileSizes(fsys, paths)
	var done int64
	whole := true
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
		whole, done = whole && parsed, done+sizes[i]
	}
	progress.report("reading objects", total, total)
	for _, ref := range o.refs {
		if _, known := o.handles[ref.to]; !known && whole { // It may be in a file that could not be parsed.
			o.outward = append(o.outward, ref)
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
