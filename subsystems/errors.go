package subsystems

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

var (
	// ErrOwned is the fault of a write to, or a claim on, a component that another subsystem owns.
	ErrOwned = errors.New("component is owned by another subsystem")
	// ErrNoHandler is the fault of sending a request of a type that no [Handler] of the loop takes.
	ErrNoHandler = errors.New("request has no handler")
	// ErrEndlessChain is the fault of a tick in which handlers send more requests than Options.MaxChain.
	ErrEndlessChain = errors.New("endless chain of requests")
	// ErrStopped answers a command that was not run because the loop has stopped.
	ErrStopped = errors.New("the loop has stopped")
	// ErrNoCommand answers a call to a command that the loop does not have.
	ErrNoCommand = errors.New("no such command")
	// ErrArgument answers a call whose argument is not JSON that fits the command's type.
	ErrArgument = errors.New("argument does not fit the command")
	// ErrQueueFull answers a call, at once, when Options.MaxQueue others are waiting.
	ErrQueueFull = errors.New("the queue of commands is full")
	// ErrEpoch answers a call from [Loop.PostInEpoch] whose turn came after a rewind.
	ErrEpoch = errors.New("the world was rewound before the command's turn")
	// ErrUnconfirmed answers a call that may have taken effect: its context was done after it had begun, or it is
	// durable and its save failed. Look at the world before you call it again.
	ErrUnconfirmed = errors.New("the command may have taken effect")
	// ErrPanic answers a command that panicked, or whose tick did.
	ErrPanic = errors.New("panic")
)

// A TickError is a tick that failed and was undone.
type TickError struct {
	Tick int64
	// Subsystems holds the one that failed. For a rule that was found broken at the commit, it holds all that may
	// have broken it. It is empty if no subsystem is to blame, as when the disk is full.
	Subsystems []string
	Err        error
}

// Error names the tick, the subsystems and the cause.
func (e *TickError) Error() string {
	quoted := make([]string, len(e.Subsystems))
	for i, name := range e.Subsystems {
		quoted[i] = strconv.Quote(name)
	}
	who := ""
	if len(quoted) > 0 {
		who = "subsystem " + strings.Join(quoted, " or ") + ": "
	}
	return fmt.Sprintf("tick %d: %s%v; the tick was undone", e.Tick, who, e.Err)
}

// Unwrap returns the cause.
func (e *TickError) Unwrap() error { return e.Err }

func inSubsystem(name string, err error) error { return fmt.Errorf("subsystem %q: %w", name, err) }

func misuse(format string, args ...any) error {
	return sentinel.Errorf(store.ErrMisuse, format, args...)
}
