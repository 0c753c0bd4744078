package loader

import (
	"iter"
	"strings"

	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A stream is what is kept of a game's unloaded objects, which may be more than memory holds. They are checked and
// forgotten, and read again to be spawned. The world checks that their unique values are.
type stream struct {
	files   []int // positions of the files that have some
	handles handleSet
	targets handleSet // of their refs
	count   int64
	highest schema.Handle
}

func newStream() *stream { return &stream{handles: handleSet{}, targets: handleSet{}} }

func (s *stream) isEmpty() bool { return s == nil || s.count == 0 }

func (s *stream) has(h schema.Handle) bool { return s != nil && s.handles.has(h) }

func (s *stream) add(o object) {
	if len(s.files) == 0 || s.files[len(s.files)-1] != int(o.at.file) {
		s.files = append(s.files, int(o.at.file))
	}
	s.count++
	s.highest = max(s.highest, o.handle)
}

// The values of an object's key "unloaded" are true, false and this.
const unloadedAlong = "along"

func readResidence(r yamltext.Record) residence.Kind {
	switch {
	case strings.EqualFold(r.Word("unloaded"), unloadedAlong):
		return residence.UnloadedAlong
	case isSet(r, "unloaded"):
		return residence.UnloadedAlone
	}
	return residence.Loaded
}

// reread reads the objects of the stream again. If their files no longer load, it ends with the faults.
func (s *objectSet) reread() iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		var r source.Report
		for _, i := range s.stream.files {
			stopped := false
			yamltext.Read(s.files[i], &r, func(f *yamltext.File, root *yamltext.Node) {
				for _, item := range yamltext.Items(root) {
					typed, ok := s.parse(f, item, i)
					if r.Failed() || ok && typed.streams() && !yield(typed.compact(), nil) {
						stopped = true
						f.Stop()
						return
					}
				}
			})
			if r.Failed() {
				yield(object{}, listed(&r))
				return
			}
			if stopped {
				return
			}
		}
	}
}

// checkStreamedRefs reads the stream again only if some ref of it leads nowhere, to say which.
func (o *objectReader) checkStreamedRefs() {
	if o.stream.targets.every(o.hasHandle) {
		return
	}
	for streamed, err := range o.reread() {
		if err != nil || o.Full() {
			return
		}
		for _, step := range streamed.steps {
			if to, ok := step.value.(schema.Handle); ok && to != 0 && !o.hasHandle(to) {
				o.failRef(ref{to: to, at: streamed.at, kind: step.kind, field: step.field}, "", o.Report)
			}
		}
	}
}
