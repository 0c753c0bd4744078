//go:build unix

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"syscall"

	"github.com/nats-io/nats.go/jetstream"
)

func pausedLeader(s *site) {
	s.openForBusiness()
	w := s.watchTerms()
	s.catchUp(w)
	old, next := s.roles(0)
	for old == nil || next == nil { // A busy machine may be between two leaders.
		s.awaitRoles()
		old, next = s.roles(0)
	}

	old.signal(syscall.SIGSTOP)
	s.awaitRole(next, "leader")
	const late = 20
	for n := range late {
		old.order(order{Transfer: fmt.Sprint("late-", n)})
	}
	old.signal(syscall.SIGCONT)
	s.awaitRole(old, "standby")
	s.awaitProgress()

	for n := range late {
		if id := fmt.Sprint("late-", n); s.awaitOutcome(id) == "" {
			s.Errorf("the old leader answered %s with success", id)
		}
	}
	terms := s.catchUp(w)
	for i, term := range terms {
		if term == "" || slices.Contains(terms[:i], term) {
			s.Errorf("the stream's messages have the terms %q in turn, so a leader has added one after its successor", terms)
		}
	}
	s.audit()
}

// A termWatch notes which leaders write to north's stream.
type termWatch struct {
	mu       sync.Mutex
	terms    []string // one for each run of messages
	sequence uint64   // of the last
}

func (s *site) watchTerms() *termWatch {
	w := new(termWatch)
	stream := s.stream(northStream)
	s.insist(func(ctx context.Context) error {
		consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverLastPolicy, HeadersOnly: true})
		if err != nil {
			return err
		}
		watching, err := consumer.Consume(w.note)
		if err == nil {
			s.Cleanup(watching.Stop)
		}
		return err
	})
	return w
}

// note takes "" for the term of a message that has none.
func (w *termWatch) note(m jetstream.Msg) {
	var header struct{ Term string }
	_ = json.Unmarshal([]byte(m.Headers().Get("Ecsql")), &header)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.terms = slices.Compact(append(w.terms, header.Term))
	if place, err := m.Metadata(); err == nil {
		w.sequence = place.Sequence.Stream
	}
}

// catchUp returns the terms up to the stream's newest patch, at least.
func (s *site) catchUp(w *termWatch) (terms []string) {
	s.Helper()
	last := s.lastSequence(northPatches)
	s.eventually("the test has seen the stream's newest patch", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		terms = slices.Clone(w.terms)
		return w.sequence >= last
	})
	return terms
}
