// Package source reads a game's files as text, and collects the faults that are found in them, each with its place.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
)

// MaxFaults is how many faults one run lists.
const MaxFaults = 10_000

// A Place is a spot in a file, or a whole file if Line is 0.
type Place struct {
	Mod, Path    string // Mod is empty for the game's own folder
	Line, Column int
	Cell         string // in a sheet, as a spreadsheet names it
}

func (p Place) String() string {
	name := p.Path
	if p.Mod != "" {
		name = path.Join(p.Mod, p.Path)
	}
	if p.Line == 0 {
		return name
	}
	return fmt.Sprintf("%s:%d:%d", name, p.Line, p.Column)
}

// A Fault is one thing wrong at a place.
type Fault struct {
	Place   Place
	Message string
	Warning bool
	Err     error
}

// A Report collects the faults of one run. The zero value is empty.
type Report struct {
	// Sampling lets a reader stop after the start of what is costly to parse, and Sampled says that one did.
	Sampling, Sampled bool

	faults   []Fault
	seen     map[Fault]bool // an anchor's fault is met again at each alias
	failures int
}

// Collect returns the report of read. It first lets read take samples, since the start of a file may have faults enough
// to fill the list. If it took any and the list is not full, read runs again, on everything.
func Collect(read func(*Report)) *Report {
	r := &Report{Sampling: true}
	read(r)
	if r.Sampled && !r.Full() {
		r = &Report{}
		read(r)
	}
	return r
}

// Fail adds a fault.
func (r *Report) Fail(at Place, format string, args ...any) { r.FailWith(at, nil, format, args...) }

// FailWith adds a fault that wraps cause.
func (r *Report) FailWith(at Place, cause error, format string, args ...any) {
	r.failures++
	if !r.Full() {
		r.add(Fault{Place: at, Message: fmt.Sprintf(format, args...), Err: cause})
	}
}

// FailFile adds an error of the file system, without the path that it repeats.
func (r *Report) FailFile(at Place, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.FailWith(at, err, "%v", err)
}

// Warn adds a warning. Warnings may fill only half of the list, so that they never crowd out the faults.
func (r *Report) Warn(at Place, format string, args ...any) {
	if len(r.faults) < MaxFaults/2 {
		r.add(Fault{Place: at, Message: fmt.Sprintf(format, args...), Warning: true})
	}
}

func (r *Report) add(f Fault) {
	if f.Place.Cell != "" {
		f.Message = "cell " + f.Place.Cell + ": " + f.Message
	}
	key := Fault{Place: f.Place, Message: f.Message, Warning: f.Warning}
	if r.seen[key] {
		return
	}
	if r.seen == nil {
		r.seen = map[Fault]bool{}
	}
	r.seen[key] = true
	r.faults = append(r.faults, f)
}

// Failed reports whether there is a fault that is not a warning.
func (r *Report) Failed() bool { return r.failures > 0 }

// Len returns the number of faults and warnings.
func (r *Report) Len() int { return len(r.faults) }

// Full reports whether the list is at its limit. Reading stops there, since nothing more would be told.
func (r *Report) Full() bool { return len(r.faults) >= MaxFaults }

// WantsHints reports whether a fault is still worth a "did you mean", which searches all the names that there are.
func (r *Report) WantsHints() bool { return r.failures < 100 }

// Sorted returns the faults in the order of their places.
func (r *Report) Sorted() []Fault {
	faults := slices.Clone(r.faults)
	slices.SortStableFunc(faults, func(a, b Fault) int {
		return cmp.Or(
			cmp.Compare(a.Place.Mod, b.Place.Mod),
			cmp.Compare(a.Place.Path, b.Place.Path),
			cmp.Compare(a.Place.Line, b.Place.Line),
			cmp.Compare(a.Place.Column, b.Place.Column),
		)
	})
	if r.Full() {
		faults = append(faults, Fault{Place: Place{Path: "."}, Message: fmt.Sprintf("the list stops at %d faults", MaxFaults)})
	}
	return faults
}
