// Package remote is both ends of the shell on a running game: a [Server], which the explorer mounts, and a [Client].
//
// Every request is one POST of JSON, and its answer is a stream of frames in gob, which keeps each value's type and
// bytes. A transaction is never open from one request to the next, so no tick waits for a person or for the network.
package remote

import (
	"errors"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

const (
	// route is the last part of the server's path.
	route = "shell"
	// answerType names the protocol. A change that an older end would misread needs a new one.
	answerType = "application/vnd.ecsql.shell.1"

	maxRequestBytes = 64 << 20
	// maxHeldBytes limits the rows that a transaction which writes may read, since they are sent only after its end.
	maxHeldBytes = 64 << 20
)

type operation string

const (
	opInfo   operation = "info"
	opNames  operation = "names"
	opRun    operation = "run"
	opCall   operation = "call"
	opCancel operation = "cancel"
)

type request struct {
	Operation operation `json:"operation"`
	ID        string    `json:"id,omitempty"` // by which a write or a call can be cancelled

	Steps    []step `json:"steps,omitempty"`
	Rollback bool   `json:"rollback,omitempty"`

	Command  string       `json:"command,omitempty"`
	By       store.Handle `json:"by,omitempty"`
	Argument string       `json:"argument,omitempty"`
}

type step struct {
	Action console.Action `json:"action"`
	Text   []byte         `json:"text"` // As a string, JSON would replace what is not UTF-8.
}

type frameKind uint8

const (
	startFrame frameKind = iota + 1 // of a step's rows
	rowFrame
	doneFrame // of a step
	lastFrame // of the answer, which without it was cut short
)

type frame struct {
	Kind    frameKind
	Columns []string
	Values  []any
	Outcome *console.Outcome

	// The last frame has what the operation asked for, or a failure.
	Info    *Info
	Names   *complete.Names
	Result  []byte
	Failure *failure
}

// Info describes the world that a server has.
type Info struct {
	Title    string
	Census   string   // its tick and its entities, in words
	Refusal  string   // why it takes no writes; empty if it does
	Commands []string // the loop's named commands
}

// An Error is a failure in the game. Nothing of its transaction was kept, unless it wraps [ErrUnknownOutcome].
type Error struct {
	Step    int // the index of the step that failed; -1 if none did, as when the commit breaks a rule
	message string
	cause   error
}

func (e *Error) Error() string { return e.message }

// Unwrap returns the *[store.SQLError] of a statement, ErrUnknownOutcome, or nil.
func (e *Error) Unwrap() error { return e.cause }

// A failure is an Error on the wire.
type failure struct {
	Step         int
	Message      string
	Unconfirmed  bool   // a command may have taken effect all the same
	Cause        string // of an SQLError
	Line, Column int
}

func failureOf(step int, err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Step: step, Message: err.Error(), Unconfirmed: errors.Is(err, subsystems.ErrUnconfirmed)}
	if e, ok := errors.AsType[*store.SQLError](err); ok {
		f.Cause = e.Err.Error()
		f.Line, f.Column = e.Line, e.Column
	}
	return f
}

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	e := &Error{Step: f.Step, message: f.Message}
	if f.Unconfirmed {
		e.cause = ErrUnknownOutcome
	} else if f.Cause != "" {
		e.cause = &store.SQLError{Line: f.Line, Column: f.Column, Err: errors.New(f.Cause)}
	}
	return e
}
