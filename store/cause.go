package store

import (
	"cmp"
	"encoding/json"
)

// A CauseKind says what sort of thing made a change.
type CauseKind string

// The kinds of cause.
const (
	ByUpdate  CauseKind = "update"  // an Update, outside any tick
	ByTick    CauseKind = "tick"    // a tick's subsystems
	ByCommand CauseKind = "command" // a named command, which a replay can run again
	BySubmit  CauseKind = "submit"  // a function that was handed to a loop
	ByRewind  CauseKind = "rewind"
	BySample  CauseKind = "sample" // in the file's history, what subsystems did to hot values since the last sample
)

// A Cause is what made some of a commit's changes.
type Cause struct {
	Kind     CauseKind
	Name     string          // of a command, or a label such as "shell"
	Actor    Handle          // on whose behalf it ran, or 0
	Argument json.RawMessage // of a command
	Durable  bool            // somebody is told that it is saved, so no Rewind may undo it
}

// String returns the name, or else the kind. It is the cause that ecs_history shows.
func (c Cause) String() string {
	if c.Name != "" {
		return c.Name
	}
	return string(c.Kind)
}

// TryAs is a [Tx.Try] whose writes have a cause of their own, which history records and followers are told if it
// succeeds. The kind is ByUpdate if it is left out, and may also be ByCommand or BySubmit. Inside another Try or a loop,
// history leaves its writes to the enclosing cause.
func (tx *Tx) TryAs(cause Cause, fn func(*Tx) error) error {
	cause.Kind = cmp.Or(cause.Kind, ByUpdate)
	if cause.Kind != ByUpdate && cause.Kind != ByCommand && cause.Kind != BySubmit {
		tx.Fail(misuse("TryAs takes the kinds %s, %s and %s, and not %q", ByUpdate, ByCommand, BySubmit, cause.Kind))
	}
	if tx.writing("TryAs") == nil {
		return tx.Err()
	}
	a := tx.account
	apart := a.level != 0 && a.level == tx.draft.Level() && tx.Err() == nil
	if apart {
		apart = tx.endStep(a.cause, false)
	}
	if err := tx.Try(fn); err != nil {
		return err
	}
	n := len(a.causes)
	a.causes = append(a.causes, cause)
	tx.OnRollback(func() { a.causes = a.causes[:n] })
	if apart {
		tx.endStep(cause, true)
	}
	return tx.Err()
}
