package format

import (
	"errors"
	"fmt"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
)

// Package store documents these.
var (
	ErrNotWorld    = errors.New("not an ecsql world")
	ErrNewerFormat = errors.New("world was written by a newer ecsql")
	ErrDamaged     = errors.New("world is damaged")
	ErrModified    = errors.New("another program changed the world's file")
)

// A Damage is what was found in a damaged file. It wraps [ErrDamaged].
type Damage struct{ Fault error }

func (d *Damage) Error() string   { return ErrDamaged.Error() + ": " + d.Fault.Error() }
func (d *Damage) Unwrap() []error { return []error{ErrDamaged, d.Fault} }

// Damaged returns a [*Damage].
func Damaged(format string, args ...any) error { return &Damage{fmt.Errorf(format, args...)} }

// Classify names the cause of what SQLite reports about a file.
func Classify(err error) error {
	if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotWorld) {
		return err
	}
	switch sqlite.Code(err) {
	case lib.SQLITE_NOTADB:
		return sentinel.Errorf(ErrNotWorld, "it is not a SQLite database, so not an ecsql world")
	case lib.SQLITE_CORRUPT:
		return Damaged("it is cut short or overwritten: %w", err)
	}
	return err
}

// Unusable reports whether err says that a file holds no world that this release can read.
func Unusable(err error) bool {
	return errors.Is(err, ErrNotWorld) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat)
}
