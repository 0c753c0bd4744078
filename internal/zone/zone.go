// Package zone is what packages store and cluster both know of a zone's world.
package zone

import "context"

// TermKey is the entry of the ledger that says under which leader the world's version was committed. A commit outside
// the cluster removes it.
const TermKey = "term"

// HandleLimitKey is the entry for the first handle, in decimal, that the world may not give out.
const HandleLimitKey = "handle-limit"

// SentKey is the entry for the number of crossings that the zone has sent.
const SentKey = "sent"

// The entries of crossings that have left and are not known to have arrived start with one of these.
const (
	OutboxPrefix = "outbox/" // on their way
	HeldPrefix   = "held/"   // refused, and unable to come back yet
)

// A Stream is where a leader's commits go, as its world sees that.
type Stream struct {
	// Admit returns once an Update may start.
	Admit func(context.Context) error
	// Confirm returns once the stream holds a version.
	Confirm func(ctx context.Context, version int64) error
}
