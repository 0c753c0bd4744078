// Package sentinel makes errors that have words of their own and still match a named one.
package sentinel

import "fmt"

// Errorf returns an error that wraps a sentinel without repeating its words.
func Errorf(sentinel error, format string, args ...any) error {
	return &worded{fmt.Errorf(format, args...), sentinel}
}

type worded struct{ error, sentinel error }

func (w *worded) Error() string   { return w.error.Error() }
func (w *worded) Unwrap() []error { return []error{w.sentinel, w.error} }
