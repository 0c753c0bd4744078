package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ecsql/ecsql/internal/sentinel"
)

// A writer adds the messages of one term to the stream. Each expects the sequence of the one before.
type writer struct {
	link *link
	term string

	mu       sync.Mutex // held until a message is stored
	at       position
	version  int64
	lastTime time.Time
	written  int64 // bytes
}

func newWriter(l *link, at position) *writer { return &writer{link: l, term: rand.Text(), at: at} }

// append returns once the stream has a message, which also renews the lease. It returns [ErrDeposed] if the stream has
// another in its place.
func (w *writer) append(ctx context.Context, m message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	m.Previous = w.at
	m.Term = w.term
	m.Version = max(m.Version, w.version)
	msg, err := m.seal(w.link.zone)
	if err != nil {
		return err
	}
	if err := w.link.insist(ctx, func() error { return w.publish(ctx, m, msg) }); err != nil {
		return err
	}
	w.at = m.at
	w.version = m.Version
	w.lastTime = time.Now()
	w.written += m.size()
	return nil
}

// publish reads the stream after any failure, since a message whose acknowledgement was lost may have been stored.
func (w *writer) publish(ctx context.Context, m message, msg *nats.Msg) error {
	publishing, cancel := w.link.patiently(ctx)
	defer cancel()
	_, failure := w.link.js.PublishMsg(publishing, msg, jetstream.WithExpectLastSequence(m.Previous.Sequence), jetstream.WithRetryAttempts(0))
	if failure == nil {
		return nil
	}
	stored, err := w.link.fetch(ctx, m.Previous)
	switch {
	case err == nil && stored.Term == m.Term && stored.at == m.at:
		return nil
	case err == nil || errors.Is(err, errBehind):
		return ErrDeposed
	case !errors.Is(err, errQuiet):
		return err
	}
	return refusedWrite("the stream "+streamName(w.link.zone), failure)
}

// refusedWrite tells a lack of room from other failures.
func refusedWrite(what string, err error) error {
	const accountLimit, noResources, serverLimit, storeFailed = 10002, 10023, 10047, 10077
	if answer, ok := errors.AsType[*jetstream.APIError](err); ok {
		switch answer.ErrorCode {
		case accountLimit, noResources, serverLimit, storeFailed:
			return sentinel.Errorf(ErrUnreachable, "%s is full (%s); give it more room, and the zone goes on", what, answer.Description)
		}
	}
	return unreachable("writing to "+what, err)
}

// renew publishes a lease and nothing else. One of zero lets a standby take over at once.
func (w *writer) renew(ctx context.Context, lease time.Duration) error {
	return w.append(ctx, message{kind: leaseKind, header: header{Lease: lease}})
}

// keepLease renews the lease whenever nothing else has, until the context ends. The writes have a context of their own,
// so that none is left undecided.
func (w *writer) keepLease(ctx, writes context.Context) error {
	interval := w.link.lease / 4
	for {
		_, _, last := w.progress()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Until(last.Add(interval))):
		}
		if _, _, newest := w.progress(); newest.Equal(last) {
			if err := w.renew(writes, w.link.lease); err != nil {
				return err
			}
		}
	}
}

func (w *writer) progress() (at position, bytes int64, last time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.at, w.written, w.lastTime
}

// appendPatch publishes the shipment that leads to a version, in as many parts as it takes.
func (w *writer) appendPatch(ctx context.Context, shipment []byte, version int64) error {
	size := w.link.partSize()
	parts := (len(shipment) + size - 1) / size
	for part := 1; part <= parts; part++ {
		m := message{kind: patchKind, header: header{Lease: w.link.lease, Part: part, Parts: parts}}
		m.data = shipment[(part-1)*size : min(part*size, len(shipment))]
		if part == parts {
			m.Version = version
		}
		if err := w.append(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// partSize is the most data that goes into one message.
func (l *link) partSize() int { return int(min(l.conn.MaxPayload()/2, 512<<10)) }
