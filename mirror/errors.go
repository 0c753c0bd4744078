package mirror

import (
	"context"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// An Error is what a client is told of a command that failed, or of a connection that ended.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// A Code says what kind of [Error] it is.
type Code string

// The codes. After any but Unknown, a command has not taken effect.
const (
	Refused     Code = "refused"     // by the game, in its own words
	Failed      Code = "failed"      // for a reason that only the server's log has
	Invalid     Code = "invalid"     // a command that the client was not given, a bad argument, or a bad message
	Limited     Code = "limited"     // a limit was reached; try again later
	Unavailable Code = "unavailable" // there is no connection, or the game is not running; try again later
	Unknown     Code = "unknown"     // the command may have taken effect, and is not sent again
)

// Refuse returns an error whose words are passed on to the client. Return it from a command or from Options.Admit, or
// fail the transaction of Viewer.Sees with it to send the client away.
func Refuse(format string, args ...any) error { return errorf(Refused, format, args...) }

func errorf(code Code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// passing reports whether a client that was sent away with the error should connect again.
func (e *Error) passing() bool { return e.Code == Limited || e.Code == Unavailable }

var (
	errRewound = errorf(Unavailable, "the world was rewound")
	errClosing = errorf(Unavailable, "the server is closing")
	errStopped = errorf(Unavailable, "the game is not running")
	errSilent  = errorf(Unavailable, "the client has stopped answering")
)

// disclose returns what a client may be told of an error.
func disclose(err error) *Error {
	// A tick's error is about some subsystem, and may be meant for somebody else.
	if _, ofTick := errors.AsType[*subsystems.TickError](err); ofTick {
		return errorf(Unavailable, "the tick was undone")
	}
	if told, ok := errors.AsType[*Error](err); ok {
		return told
	}
	switch {
	case errors.Is(err, subsystems.ErrUnconfirmed):
		return errorf(Unknown, "the command may have taken effect")
	case errors.Is(err, subsystems.ErrArgument):
		return errorf(Invalid, "the argument does not fit the command")
	case errors.Is(err, subsystems.ErrNoCommand):
		return errorf(Invalid, "the game has no such command")
	case errors.Is(err, subsystems.ErrQueueFull):
		return errorf(Limited, "the game has too many commands waiting")
	case errors.Is(err, subsystems.ErrEpoch):
		return errRewound
	case errors.Is(err, subsystems.ErrStopped), errors.Is(err, store.ErrClosed),
		errors.Is(err, store.ErrReadOnly), // as is the world of a leader that has been deposed
		errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return errStopped
	}
	return errorf(Failed, "it failed, and the server's log says why")
}
