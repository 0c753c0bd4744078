package state

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
)

// Package store documents these.
var (
	ErrNoEntity = errors.New("no such entity")
	ErrUnloaded = errors.New("entity is unloaded")
	ErrExists   = errors.New("already exists")
	ErrMisuse   = errors.New("not allowed here")
	ErrReadOnly = errors.New("read-only")

	ErrValue     = errors.New("value does not fit its field")
	ErrBounds    = errors.New("value out of bounds")
	ErrUnique    = errors.New("value is not unique")
	ErrRequired  = errors.New("required component is missing")
	ErrSingleton = errors.New("singleton has several rows")
	ErrRef       = errors.New("ref to no live entity")
)

// A RuleError is a broken rule. Package store documents it.
type RuleError struct {
	Handle    schema.Handle
	Component string
	Field     string
	Rule      error
	message   string
}

func (e *RuleError) Error() string { return fmt.Sprintf("entity %d: %s", e.Handle, e.message) }

// Unwrap returns the rule.
func (e *RuleError) Unwrap() error { return e.Rule }

// Fault returns the error for a rule that an entity's component breaks. The field may be empty.
func (t *Table) Fault(rule error, h schema.Handle, field, format string, args ...any) error {
	return &RuleError{h, t.Name, field, rule, fmt.Sprintf(format, args...)}
}

// NotWritable returns the error for a write to an entity that is not loaded.
func (s *Snapshot) NotWritable(h schema.Handle, t *Table) error {
	unloaded, err := s.IsUnloaded(h)
	if err != nil {
		return err
	}
	if unloaded {
		return sentinel.Errorf(ErrUnloaded, "entity %d is unloaded, so its %s cannot be written; load it first", h, t.Name)
	}
	return NoEntity(h, t)
}

// NoEntity returns the error for a write to an entity that is not alive.
func NoEntity(h schema.Handle, t *Table) error {
	return sentinel.Errorf(ErrNoEntity, "entity %d is not alive, so its %s cannot be set", h, t.Name)
}
