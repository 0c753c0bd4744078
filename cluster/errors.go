package cluster

import (
	"errors"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

var (
	// ErrUnreachable is returned when NATS or its JetStream does not answer at the start. Later, [Run] waits for it.
	ErrUnreachable = errors.New("NATS cannot be reached")
	// ErrNoZone is returned for a zone that does not exist, when there is no world to found it with.
	ErrNoZone = errors.New("zone does not exist")
	// ErrDamaged is returned for a gap or a wrong checksum in a zone's stream or its backup. The process's file is left as
	// it is, since it may be the best copy.
	ErrDamaged = errors.New("zone's stream is damaged")
	// ErrSchema is returned to a process whose declarations or migrations are not those of the zone's leader.
	ErrSchema = errors.New("zone has another schema")
	// ErrDeposed is returned by the world of a leader that no longer is one. It also matches [store.ErrReadOnly].
	ErrDeposed = sentinel.Errorf(store.ErrReadOnly, "this process no longer leads the zone")
)

var (
	errQuiet  = errors.New("the stream has no further message")
	errBehind = errors.New("the patches that follow have been replaced by a backup")
)

func misuse(format string, args ...any) error {
	return sentinel.Errorf(store.ErrMisuse, format, args...)
}

func damaged(format string, args ...any) error { return sentinel.Errorf(ErrDamaged, format, args...) }

// unreachable marks an error of NATS, which a later attempt may not meet.
func unreachable(doing string, err error) error {
	return sentinel.Errorf(ErrUnreachable, "NATS failed while %s: %w", doing, err)
}
