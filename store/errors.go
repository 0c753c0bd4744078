package store

import (
	"errors"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/live"
	"github.com/ecsql/ecsql/store/internal/state"
)

// These are wrapped by errors about a world's file. A missing file or folder is [io/fs.ErrNotExist].
var (
	// ErrLocked is returned when the world is already open for writing, in this process or another.
	ErrLocked = lock.ErrLocked
	// ErrNotWorld is returned for a file that is empty, is not a SQLite database, or is another program's.
	ErrNotWorld = format.ErrNotWorld
	// ErrNewerFormat is returned for a file that needs a later release.
	ErrNewerFormat = format.ErrNewerFormat
	// ErrDamaged is returned for a file that is cut short or overwritten, or has a row that breaks a rule.
	ErrDamaged = format.ErrDamaged
	// ErrModified is returned by a save after another program has committed to the file, and by [World.Refresh] after
	// an upgrade.
	ErrModified = format.ErrModified
)

// These are wrapped by errors about a call. A name that is not declared is [schema.ErrUnknown].
var (
	// ErrClosed is returned by a world after Close.
	ErrClosed = reader.ErrClosed
	// ErrReadOnly is returned for a write in a View, or to a world that was opened read-only.
	ErrReadOnly = state.ErrReadOnly
	// ErrMisuse is returned for what can never work, such as an Update inside an Update or a Tx used after its end.
	ErrMisuse = state.ErrMisuse
	// ErrUnsteady is returned for random() or a function of the clock in the SQL of a tick. It wraps ErrMisuse.
	ErrUnsteady = live.ErrUnsteady
	// ErrLayout is returned by Bind for a struct that does not match its declaration.
	ErrLayout = errors.New("struct does not match its declaration")
	// ErrNoEntity is returned for setting a component of an entity that is not alive.
	ErrNoEntity = state.ErrNoEntity
	// ErrUnloaded is returned for a write to an entity that is unloaded.
	ErrUnloaded = state.ErrUnloaded
	// ErrExists is returned for spawning a handle that is alive, and for an INSERT of a row that is there.
	ErrExists = state.ErrExists
)

// These are the rules. A commit that breaks one returns a [*RuleError] that wraps it.
var (
	// ErrValue is for a value that its type cannot hold, such as NaN, text that is not UTF-8, or 1.5 for an int.
	ErrValue = state.ErrValue
	// ErrBounds is for a value below its min or above its max.
	ErrBounds = state.ErrBounds
	// ErrUnique is for two rows that agree in a unique field, or in fields that are unique together.
	ErrUnique = state.ErrUnique
	// ErrRequired is for an entity that lacks a component that another of its components requires.
	ErrRequired = state.ErrRequired
	// ErrSingleton is for a second entity with a singleton component.
	ErrSingleton = state.ErrSingleton
	// ErrRef is for a ref to an entity that is not alive, which includes despawning the target of a restrict ref.
	ErrRef = state.ErrRef
)

// A RuleError is a broken rule. It has these fields:
//
//	Handle    Handle // the entity
//	Component string
//	Field     string // empty if the rule is about the whole component
//	Rule      error  // ErrBounds, ErrUnique…
type RuleError = state.RuleError

func misuse(format string, args ...any) error { return sentinel.Errorf(ErrMisuse, format, args...) }
