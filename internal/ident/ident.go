// Package ident says when two names of components, fields or templates are the same.
package ident

import "strings"

// Fold returns the form in which names are compared: without case and underscores.
func Fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}
