package loader

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/ecsql/ecsql/loader/internal/source"
)

// A Fault is one thing wrong with a game's files.
type Fault struct {
	Mod          string // whose folder the file is in; empty for the game's own
	Path         string // within the folder
	Line, Column int    // from 1; 0 if the fault is about the whole file
	Message      string
	Warning      bool  // the files load all the same
	Err          error // what the world said, or one of its sentinels; nil for most
}

// Error returns the fault as path:line:column: message, with the name of its mod as the path's first folder.
func (f Fault) Error() string {
	at := f.place()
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

func exportedFault(f source.Fault) Fault {
	return Fault{
		Mod: f.Place.Mod, Path: f.Place.Path, Line: f.Place.Line, Column: f.Place.Column,
		Message: f.Message, Warning: f.Warning, Err: f.Err,
	}
}

func (f Fault) place() source.Place {
	return source.Place{Mod: f.Mod, Path: f.Path, Line: f.Line, Column: f.Column}
}

func (f Fault) addTo(r *source.Report) { r.FailWith(f.place(), f.Err, "%s", f.Message) }

func faultAt(at source.Place, cause error, format string, args ...any) Fault {
	return exportedFault(source.Fault{Place: at, Message: fmt.Sprintf(format, args...), Err: cause})
}

// listed returns the faults of a report, in the order of their places.
func listed(r *source.Report) (faults Faults) {
	for _, f := range r.Sorted() {
		faults = append(faults, exportedFault(f))
	}
	return faults
}

// unjoin returns the errors that errors.Join put together, at any depth, or else err alone. Other errors may wrap
// several too, but have words of their own.
func unjoin(err error) (errs []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || reflect.TypeOf(err) != reflect.TypeOf(errors.Join(errors.ErrUnsupported, errors.ErrUnsupported)) {
		return []error{err}
	}
	for _, err := range joined.Unwrap() {
		errs = append(errs, unjoin(err)...)
	}
	return errs
}
