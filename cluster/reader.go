package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A reader gives a stream's messages in order, each chained to the one before. A consumer brings them quickly. Whenever
// that is silent or skips one, the reader asks the stream itself.
type reader struct {
	link     *link
	at       position
	consumer jetstream.MessagesContext // nil if there is none
	doubt    doubt
}

// next returns the following message, or errQuiet if the stream had none after some waiting.
func (r *reader) next(ctx context.Context, wait time.Duration) (message, error) {
	m, err := message{}, errQuiet
	if !r.doubt.lasts() { // Each new consumer would only skip what is missing.
		m, err = r.consume(ctx, wait)
	}
	if errors.Is(err, errQuiet) {
		m, err = r.link.fetch(ctx, r.at)
		if !errors.Is(err, errQuiet) {
			r.close()
		}
	}
	if err := r.doubt.weigh(r.link, err); err != nil {
		return m, err
	}
	if m.Previous != r.at {
		return m, damaged("message %d of the stream has a wrong checksum for the one before, so one of them was replaced", m.at.Sequence)
	}
	r.at = m.at
	return m, nil
}

// consume returns errQuiet unless the consumer brings the very next message.
func (r *reader) consume(ctx context.Context, wait time.Duration) (message, error) {
	if r.consumer == nil && r.subscribe(ctx) != nil {
		r.link.rest(ctx)
		return message{}, errQuiet
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	msg, err := r.consumer.Next(jetstream.NextContext(waiting))
	if err != nil && waiting.Err() != nil {
		return message{}, errQuiet
	}
	var place *jetstream.MsgMetadata
	if err == nil {
		place, err = msg.Metadata()
	}
	if err != nil || place.Sequence.Stream != r.at.Sequence+1 {
		r.close()
		return message{}, errQuiet
	}
	return unseal(place.Sequence.Stream, msg.Subject(), msg.Headers(), msg.Data())
}

func (r *reader) subscribe(ctx context.Context) error {
	ctx, cancel := r.link.patiently(ctx)
	defer cancel()
	consumer, err := r.link.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.at.Sequence + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	r.consumer, err = consumer.Messages(jetstream.PullMaxBytes(8 << 20))
	return err
}

func (r *reader) close() {
	if r.consumer != nil {
		r.consumer.Stop()
		r.consumer = nil
	}
}

// readUpTo passes the messages up to a sequence to fn, until that fails.
func (r *reader) readUpTo(ctx context.Context, last uint64, fn func(message) error) error {
	for r.at.Sequence < last {
		var m message
		err := r.link.insist(ctx, func() (err error) {
			m, err = r.next(ctx, r.link.patience())
			if errors.Is(err, errQuiet) {
				return missing("the stream has a gap at its end: it had message %d, and now ends at %d", last, r.at.Sequence)
			}
			return err
		})
		if err == nil {
			err = fn(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
