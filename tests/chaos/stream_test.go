//go:build unix

package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// This file is what the tests do to NATS behind the banks' backs.

const (
	northStream  = "ecsql-zone-north"
	northObjects = "OBJ_" + northStream
	northPatches = "ecsql.zone.north.patch"
	northBackups = "ecsql.zone.north.backup"
)

// insist repeats a request until it succeeds, since JetStream drops those that come while it elects a server.
func (s *site) insist(request func(context.Context) error) {
	s.Helper()
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(s.Context(), 5*time.Second)
		err := request(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Since(start) > longEnough() {
			s.Fatal(err)
		}
	}
}

func (s *site) stream(name string) (stream jetstream.Stream) {
	s.Helper()
	s.insist(func(ctx context.Context) (err error) {
		stream, err = s.js.Stream(ctx, name)
		return err
	})
	return stream
}

// lastSequence returns that of north's newest message with a subject.
func (s *site) lastSequence(subject string) uint64 {
	s.Helper()
	stream := s.stream(northStream)
	var last *jetstream.RawStreamMsg
	s.insist(func(ctx context.Context) (err error) {
		last, err = stream.GetLastMsgForSubject(ctx, subject)
		return err
	})
	return last.Sequence
}

// limitStream sets how many bytes north's stream may hold, or -1.
func (s *site) limitStream(bytes int64) {
	s.Helper()
	config := s.stream(northStream).CachedInfo().Config
	config.MaxBytes = bytes
	s.insist(func(ctx context.Context) error {
		_, err := s.js.UpdateStream(ctx, config)
		return err
	})
}

func (s *site) deleteMessage(sequence uint64) {
	s.Helper()
	stream := s.stream(northStream)
	s.insist(func(ctx context.Context) error {
		if _, err := stream.GetMsg(ctx, sequence); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return stream.DeleteMsg(ctx, sequence)
	})
}

// rewriteStream publishes north's anew, with each message as change leaves it, and without those that it declines.
func (s *site) rewriteStream(change func(sequence uint64, m *nats.Msg) (keep bool)) {
	s.Helper()
	last := s.lastSequence("ecsql.zone.north.*")
	stream := s.stream(northStream)
	config := stream.CachedInfo().Config
	config.FirstSeq = stream.CachedInfo().State.FirstSeq
	var messages []*nats.Msg
	for sequence := config.FirstSeq; sequence <= last; sequence++ {
		var raw *jetstream.RawStreamMsg
		s.insist(func(ctx context.Context) (err error) {
			raw, err = stream.GetMsg(ctx, sequence)
			return err
		})
		raw.Header.Del(jetstream.ExpectedLastSeqHeader)
		if m := (&nats.Msg{Subject: raw.Subject, Header: raw.Header, Data: raw.Data}); change(sequence, m) {
			messages = append(messages, m)
		}
	}
	s.replaceStream(config)
	for i, m := range messages {
		s.insist(func(ctx context.Context) error {
			_, err := s.js.PublishMsg(ctx, m, jetstream.WithMsgID(fmt.Sprint(i)))
			return err
		})
	}
}

func (s *site) replaceStream(config jetstream.StreamConfig) {
	s.Helper()
	s.insist(func(ctx context.Context) error {
		err := s.js.DeleteStream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		return err
	})
	s.insist(func(ctx context.Context) error {
		_, err := s.js.CreateStream(ctx, config)
		return err
	})
}
