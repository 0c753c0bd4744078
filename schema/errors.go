package schema

import (
	"errors"
	"fmt"
)

// ErrInvalid is wrapped by every [Error].
var ErrInvalid = errors.New("invalid declaration")

// ErrUnknown is wrapped by the error for a component, a field or a template that is not declared.
var ErrUnknown = errors.New("not declared")

// An Error is one fault in a declaration. Where there are several, they are returned through [errors.Join].
// The names let a tool point at the place; the message is complete without them.
type Error struct {
	Template  string // empty unless the fault is in a template
	Component string
	Field     string
	Key       string // the part at fault, as YAML spells it ("name", "type", "min", "parent"), or empty for the whole
	Instance  int    // of a multiple component, from 0
	Child     int    // of the template, from 0, if Key is "children"
	Err       error
}

func (e *Error) Error() string {
	if e.Template != "" {
		return fmt.Sprintf("template %q: %v", e.Template, e.Err)
	}
	return e.Err.Error()
}

// Unwrap returns ErrInvalid and the cause.
func (e *Error) Unwrap() []error { return []error{ErrInvalid, e.Err} }

func (c Component) errorf(field, key, format string, args ...any) *Error {
	return &Error{Component: c.Name, Field: field, Key: key, Err: fmt.Errorf(format, args...)}
}

func join(faults []*Error) error {
	errs := make([]error, len(faults))
	for i, fault := range faults {
		errs[i] = fault
	}
	return errors.Join(errs...)
}

type unknown string

func (u unknown) Error() string { return string(u) }
func (unknown) Unwrap() error   { return ErrUnknown }
