package loader

import (
	"io/fs"

	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// An objectSet is the objects of some files.
type objectSet struct {
	*catalog
	files   []source.File
	origins []*origin // of each file in an import
	objects []object  // but for those of the stream
	stream  *stream   // nil in an import, which is one transaction
	names   map[objectName]named
	outward []ref // those that lead to none of the objects
}

type ref struct {
	to          schema.Handle
	at          spot
	kind, field int32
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
	nameUses []nameUse // of names that had not been met

	// These are about the object that is being read.
	file               int
	unloaded, streamed bool
}

// read reads and checks the files. The refs that lead out of them are left to the caller.
func (s *objectSet) read(progress Progress, r *source.Report) {
	s.names = map[objectName]named{}
	o := objectReader{objectSet: s, Report: r, handles: map[schema.Handle]spot{}, taken: map[claim]spot{}}
	sizes, total := fileSizes(s.files)
	var done int64
	whole := true
	for i, file := range s.files {
		o.file = i
		parsed := yamltext.Read(file, r, func(f *yamltext.File, root *yamltext.Node) {
			progress.report("reading objects", done+int64(float64(sizes[i])*f.Share(root)), total)
			o.readList(f, root)
		})
		whole = whole && parsed
		done += sizes[i]
	}
	progress.report("reading objects", total, total)
	if !whole { // What a ref leads to may be in a file that could not be parsed.
		return
	}
	for _, ref := range o.refs {
		if !o.hasHandle(ref.to) {
			s.outward = append(s.outward, ref)
		}
	}
	o.checkNames()
	if !s.stream.isEmpty() {
		o.checkStreamedRefs()
	}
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

func (o *objectReader) spot(at source.Place) spot { return spotIn(o.file, at) }

func (o *objectReader) readList(f *yamltext.File, list *yamltext.Node) {
	for _, item := range yamltext.Items(list) {
		if o.Full() {
			return
		}
		if typed, ok := o.parse(f, item, o.file); ok {
			o.add(typed)
		}
	}
}

func (o *objectReader) add(typed typedObject) {
	o.unloaded = typed.residence != residence.Loaded
	o.streamed = o.stream != nil && typed.streams()
	o.takeHandle(typed.object)
	o.readName(typed.record)
	if typed.recipe == nil {
		return
	}
	o.checkRows(typed.recipe, typed.parts, typed.start)
	if !typed.misspelt { // It may be the required one.
		o.checkRequired(typed.recipe, typed.parts, typed.start)
	}
	if o.streamed {
		o.stream.add(typed.object)
	} else {
		o.objects = append(o.objects, typed.compact())
	}
}

func (o *objectReader) takeHandle(taker object) {
	switch first, twice := o.handles[taker.handle]; {
	case taker.handle == 0:
	case twice:
		o.Fail(o.place(taker.at), "handle %d is used twice; the first is at %v", taker.handle, o.place(first))
	case o.stream.has(taker.handle):
		o.Fail(o.place(taker.at), "handle %d is used twice; the first is an unloaded object's", taker.handle)
	case o.streamed:
		o.stream.handles.add(taker.handle)
	default:
		o.handles[taker.handle] = taker.at
	}
}

func (o *objectReader) hasHandle(h schema.Handle) bool {
	_, kept := o.handles[h]
	return kept || o.stream.has(h)
}

func (o *objectReader) noteRef(use ref) {
	switch {
	case use.to == 0:
	case o.streamed:
		o.stream.targets.add(use.to)
	default:
		o.refs = append(o.refs, use)
	}
}
