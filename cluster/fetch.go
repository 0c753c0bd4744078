package cluster

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// Only a stream's leader answers a request for a message, where any replica may answer one for the stream's state from
// what it has. So whatever decides on a gap, a takeover or the newest state asks for messages.

// newest returns the last message of a kind, or for "*" of any. It returns nil if there is none.
func (l *link) newest(ctx context.Context, k kind) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := l.patiently(ctx)
	defer cancel()
	raw, err := l.stream.GetLastMsgForSubject(ctx, subjectPrefix(l.zone)+string(k))
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return nil, nil
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, missing("the stream %s is gone", streamName(l.zone))
	case err != nil:
		return nil, unreachable("reading the stream "+streamName(l.zone), err)
	}
	return raw, nil
}

// lastSequence returns that of the newest message, or 0.
func (l *link) lastSequence(ctx context.Context) (uint64, error) {
	raw, err := l.newest(ctx, "*")
	if raw == nil {
		return 0, err
	}
	return raw.Sequence, nil
}

func (l *link) awaitLastSequence(ctx context.Context) (last uint64, err error) {
	err = l.insist(ctx, func() (err error) {
		last, err = l.lastSequence(ctx)
		return err
	})
	return last, err
}

// fetch returns the message after a position. Without one it returns errQuiet or errBehind, or finds something missing.
func (l *link) fetch(ctx context.Context, after position) (message, error) {
	last, err := l.lastSequence(ctx)
	switch {
	case err != nil:
		return message{}, err
	case last == after.Sequence:
		return message{}, errQuiet
	case last < after.Sequence:
		return message{}, missing("the stream has a gap at its end: it had message %d, and now ends at %d", after.Sequence, last)
	}
	asking, cancel := l.patiently(ctx)
	defer cancel()
	raw, err := l.stream.GetMsg(asking, after.Sequence+1)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return message{}, l.explainAbsence(ctx, after.Sequence+1)
	}
	if err != nil {
		return message{}, unreachable("reading the stream "+streamName(l.zone), err)
	}
	return unseal(raw.Sequence, raw.Subject, raw.Header, raw.Data)
}

func (l *link) explainAbsence(ctx context.Context, sequence uint64) error {
	b, err := l.newestBackup(ctx)
	switch {
	case err != nil:
		return err
	case b != nil && sequence <= b.oldest().At.Sequence:
		return errBehind
	}
	return missing("the stream has a gap: message %d is missing", sequence)
}
