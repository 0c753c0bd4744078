package migrations

import (
	"errors"

	"github.com/ecsql/ecsql/internal/migrate"
)

// These are wrapped by the errors of this package and of store.Open. After any of them a save is as it was.
var (
	// ErrBadFile is for a file that is misnamed or could be misread, for two migrations of one version, and for a generated
	// one that was written to follow another than it does.
	ErrBadFile = migrate.ErrBadFile
	// ErrNewerSave is for a save that has had migrations beyond the game's last.
	ErrNewerSave = migrate.ErrNewerSave
	// ErrEdited is for a migration that was changed or removed after a save had it, or was put before one that it had.
	ErrEdited = migrate.ErrEdited
	// ErrMismatch is for declarations that differ from a save in ways that no migration covers. It lists them.
	ErrMismatch = migrate.ErrMismatch
	// ErrFailed is for a migration that fails, or whose result breaks a rule.
	ErrFailed = migrate.ErrFailed
)

// These are returned by [New], which then writes nothing.
var (
	// ErrNoChange is for declarations that are what the last migration leads to.
	ErrNoChange = errors.New("the declarations are what the last migration leads to")
	// ErrDrop is for changes that lose data, without [Options.AllowDrop]. It lists them.
	ErrDrop = errors.New("these changes would lose data")
)
