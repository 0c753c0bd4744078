package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A Fault is one thing wrong with a game's files.
type Fault struct {
	Path         string // within the folder
	Line, Column int    // from 1; 0 if the fault is about the whole file
	Message      string
	Warning      bool  // the files load all the same
	Err          error // what the world said, or one of its sentinels; nil for most
}

// Error returns the fault as path:line:column: message.
func (f Fault) Error() string {
	at := place{f.Path, f.Line, f.Column}
	if f.Warning {
		return fmt.Sprintf("%v: warning: %s", at, f.Message)
	}
	return fmt.Sprintf("%v: %s", at, f.Message)
}

// Unwrap returns Err.
func (f Fault) Unwrap() error { return f.Err }

// Faults is the error for files that do not load. It holds their warnings too, all in the order of their places.
type Faults []Fault

// Error returns the faults, one to a line.
func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns each fault.
func (f Faults) Unwrap() []error {
	errs := make([]error, len(f))
	for i, fault := range f {
		errs[i] = fault
	}
	return errs
}

type place struct {
	path         string
	line, column int
}

func (p place) String() string {
	if p.line == 0 {
		return p.path
	}
	return fmt.Sprintf("%s:%d:%d", p.path, p.line, p.column)
}

func (p place) fault(cause error, format string, args ...any) Fault {
	return Fault{p.path, p.line, p.column, fmt.Sprintf(format, args...), false, cause}
}

// A report collects the faults of one run.
type report struct {
	faults Faults
	seen   map[string]bool // an anchor's fault is met again at each alias
	failed bool
}

func (r *report) fail(at place, format string, args ...any) { r.failWith(at, nil, format, args...) }

func (r *report) failWith(at place, cause error, format string, args ...any) {
	r.add(at.fault(cause, format, args...))
}

func (r *report) warn(at place, format string, args ...any) {
	r.add(Fault{at.path, at.line, at.column, fmt.Sprintf(format, args...), true, nil})
}

func (r *report) failFile(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.failWith(place{path: path}, err, "%v", err)
}

func (r *report) add(f Fault) {
	r.failed = r.failed || !f.Warning
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	// Warnings may fill only half of the list, so that they never crowd out the faults.
	if len(r.faults) < maxFaults/2 || !f.Warning && len(r.faults) < maxFaults {
		if text := f.Error(); !r.seen[text] {
			r.seen[text], r.faults = true, append(r.faults, f)
		}
	}
}

func (r *report) sorted() Faults {
	faults := slices.Clone(r.faults)
	slices.SortStableFunc(faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	if len(faults) == maxFaults {
		faults = append(faults, Fault{Path: ".", Message: fmt.Sprintf("the list stops at %d faults", maxFaults)})
	}
	return faults
}

// unjoin returns the errors that errors.Join put together, at any depth, or else err alone.
func unjoin(err error) (errs []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || err.Error() != errors.Join(joined.Unwrap()...).Error() { // It wraps several, but has words of its own.
		return []error{err}
	}
	for _, err := range joined.Unwrap() {
		errs = append(errs, unjoin(err)...)
	}
	return errs
}
